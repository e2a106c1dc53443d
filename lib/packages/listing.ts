import type { Item } from '../archive/item.js';
import type { View } from '../archive/view.js';
import { isEverything } from '../ports/query.js';
import { blocksOf, listKey, readBlock } from './lists.js';
import type { Name } from './names.js';
import type { Entry } from './payload.js';
import type { StoredPackage } from './records.js';

/** A file of a stored package, or without an item a folder. */
export interface Listed extends Name, Pick<Entry, 'representation' | 'size' | 'format'> {
  item?: Item;
}

export interface ListingOptions {
  representation: string;
  /** Gives only what lies directly in this folder, with each folder in it once. It is empty or ends in a slash. */
  folder?: string;
  /** The path of the last entry already seen. */
  after?: string;
}

/** The least path after a file, or after all that is in a folder: `0` follows `/`. */
const following = (path: string) => (path.endsWith('/') ? `${path.slice(0, -1)}0` : `${path}\0`);

/** The files and empty folders of a representation that a view shows, in order of path. */
export async function* listFiles(
  view: View,
  { aip, collection }: StoredPackage,
  { representation, folder, after }: ListingOptions,
): AsyncGenerator<Listed> {
  const { objects } = view.archive;
  const prefix = listKey({ representation, path: folder ?? '' });
  const showsFolders = view.sources.some(
    (source) => source.collection.name === collection && isEverything(source.selected),
  );
  let from = after ? listKey({ representation, path: following(after) }) : prefix;
  const blocks = await blocksOf(objects, aip.listing);
  for (const [index, block] of blocks.entries()) {
    if (block.first >= following(prefix)) return;
    const next = blocks[index + 1];
    if (next && next.first <= from) continue;
    const entries = (await readBlock<Listed>(objects, block)).filter((entry) => {
      const key = listKey(entry);
      return key >= from && key.startsWith(prefix);
    });
    const shown = new Set(await view.filter(entries.flatMap(({ item }) => item ?? [])));
    for (const entry of entries) {
      if (listKey(entry) < from || !(entry.item ? shown.has(entry.item) : showsFolders)) continue;
      const end = folder === undefined ? 0 : entry.path.indexOf('/', folder.length) + 1;
      if (end === 0) {
        if (entry.path !== folder) yield entry;
        continue;
      }
      const path = entry.path.slice(0, end);
      from = listKey({ representation, path: following(path) });
      yield { representation, path, size: 0 };
    }
  }
}
