import { addFields } from '../archive/added-fields.js';
import type { Archive } from '../archive/archive.js';
import { findCollection } from '../archive/collections.js';
import { storedOf } from '../archive/documents.js';
import { servingGeneration } from '../archive/generations.js';
import { mark } from '../archive/item.js';
import { and, facetIs, not } from '../ports/query.js';
import { purgeModels } from './categories/models.js';
import { MINED_BY } from './fields.js';

/** A revisit that has lost its original has no text, and must not keep the names that were found in it. */
async function clearOrphans(archive: Archive, collection: string): Promise<void> {
  const query = and([
    facetIs('collection', collection),
    facetIs('kind', 'revisit'),
    not({ op: 'mark', values: [mark.originContainer('')], prefix: true }),
  ]);
  const generation = await servingGeneration(archive);
  const additions: Parameters<typeof addFields>[1][number][] = [];
  let cursor: string | undefined;
  do {
    const { hits, next } = await archive.host.search.search(generation, { query, order: 'oldest', limit: 500, cursor });
    for (const { document } of hits) {
      const { item, fields = {} } = storedOf(document);
      const mined = Object.keys(fields).filter((name) => fields[name]?.source.startsWith(MINED_BY));
      if (mined.length > 0)
        additions.push({ item, source: 'fonds', fields: Object.fromEntries(mined.map((name) => [name, []])) });
    }
    cursor = next;
  } while (cursor);
  // Only now, since a change could move a hit to a later page.
  await addFields(archive, additions);
}

/** Clears what mining made of a container or a collection, beyond the fields of its own items. */
export async function purgeMined(archive: Archive, collection: string, container?: string): Promise<void> {
  await purgeModels(archive, collection, container);
  const record = await findCollection(archive, collection);
  if (container && !record?.removed?.purging) await clearOrphans(archive, collection);
}
