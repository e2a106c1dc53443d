import { LRUCache } from 'lru-cache';
import type { Archive } from '../archive/archive.js';
import { type ReadyHolding, visibleHoldings } from '../archive/holdings.js';
import { contentOfRecord } from '../archive/ingest/capture.js';
import type { Item } from '../archive/item.js';
import { openContainer } from '../archive/item-reader.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import type { ByteSource } from '../formats/bytes.js';
import { HEAD_LIMIT } from '../formats/fields.js';
import { readRecordAt } from '../formats/records/reader.js';
import { collect } from '../formats/streams.js';

// A front end such as pywb takes a file name from the index, and asks for a range of that file. Names need not be
// unique in a collection, so a name stands for the first container that had it; any other is `{id}/{name}`.

/** Past this many containers it would take too long to learn their names, and all go by their ids. */
const NAMED_LIMIT = 5000;

type Names = { idOfName: Map<string, string>; ids: Set<string> };
const known = new WeakMap<Archive, LRUCache<string, Names>>();

/** Read again only if they do not `suffice`. */
async function namesIn(view: View, suffice: (names: Names) => boolean | Promise<boolean>): Promise<Names['idOfName']> {
  const cache = known.get(view.archive) ?? new LRUCache<string, Names>({ max: 50 });
  known.set(view.archive, cache);
  const key = `${view.name} ${view.collection.sequence}`;
  let names = cache.get(key);
  if (!names || (names.ids.size <= NAMED_LIMIT && !(await suffice(names)))) {
    const holdings = await collect(visibleHoldings(view.archive, view.name), NAMED_LIMIT + 1);
    const newestFirst = holdings.sort((a, b) => Date.parse(b.added) - Date.parse(a.added));
    names = {
      idOfName: new Map(holdings.length > NAMED_LIMIT ? [] : newestFirst.map(({ name, id }) => [name, id])),
      ids: new Set(holdings.map(({ id }) => id)),
    };
    cache.set(key, names);
  }
  return names.idOfName;
}

/** The name of the file that a capture's offset counts in. */
export async function fileNameOf(view: View, { collection, container, copy }: Item): Promise<string> {
  const { name = '' } = (await view.holding(collection, container)) ?? {};
  const plain = name.replace(/[^\w.+-]/g, '_');
  const mayGoByName = !copy && plain === name && collection === view.name;
  if (mayGoByName && (await namesIn(view, ({ ids }) => ids.has(container))).get(name) === container) return name;
  return `${container}${copy ? `.${copy}` : ''}/${plain}`;
}

async function findFile(view: View, name: string): Promise<[ReadyHolding | undefined, copy?: string]> {
  const [, id, copy] = /^([\da-f]{64})(?:\.((?:copy|entry\d{1,9})(?:-\d{1,15})?))?\//.exec(name) ?? [];
  if (id) {
    const holdings = await Promise.all(view.sources.map(({ collection }) => view.holding(collection.name, id)));
    return [holdings.find(Boolean), copy];
  }
  const named = async (idOfName: Names['idOfName']) => {
    const container = idOfName.get(name);
    return container ? view.holding(view.name, container) : undefined;
  };
  return [await named(await namesIn(view, async ({ idOfName }) => Boolean(await named(idOfName))))];
}

/**
 * A file, and how far it may be read from `start`. If any of it is closed to the view, that is to the end of the
 * capture that begins there.
 */
export async function openFile(view: View, name: string, start?: number): Promise<{ file: ByteSource; end: number }> {
  const missing = () => new FondsError('not-found', 'There is no such file or record.');
  const [holding, copy] = await findFile(view, name);
  const file =
    holding &&
    (await openContainer(view.archive.objects, holding, copy).catch((error) =>
      copy ? undefined : Promise.reject(error),
    ));
  if (!holding || !file) throw missing();
  if (view.isWhole || (start === undefined && (await view.showsWhole(holding)))) return { file, end: file.size };
  if (start === undefined || start >= file.size) throw missing();
  const record = await readRecordAt(file, start, Math.min(HEAD_LIMIT, file.size - start));
  const id =
    record?.offset === start && contentOfRecord({ ...record, copy }, holding.collection, holding.id, () => {})?.item.id;
  const item = id
    ? await view.item(id).catch((error) => (error instanceof FondsError ? undefined : Promise.reject(error)))
    : undefined;
  if (!item) throw missing();
  return { file, end: item.offset + item.length };
}
