import { gunzipSync, gzipSync } from 'node:zlib';
import { missingObject, type ObjectStore } from '../ports/object-store.js';
import { NOTHING, type Query } from '../ports/query.js';
import { mark } from './item.js';

// A sub-collection that no query can express lists its items by id. Each list is written once, under a key of its own.

/** Every search of such a sub-collection carries its whole list. */
export const PINNED_LIMIT = 200_000;

export const pinnedPrefix = (collection: string): string => `archive/selections/${collection}/`;

export async function writePinned(objects: ObjectStore, key: string, ids: string[]): Promise<void> {
  await objects.put(key, gzipSync(JSON.stringify(ids)), { ifAbsent: true });
}

const recent = new Map<string, Query>();

/** The query for the items of a list. Without a key, the list is still being made. */
export async function pinnedQuery(objects: ObjectStore, key: string | undefined): Promise<Query> {
  if (!key) return NOTHING;
  let query = recent.get(key);
  if (!query) {
    const bytes = await objects.get(key);
    if (!bytes) throw missingObject(key);
    const ids = JSON.parse(gunzipSync(bytes).toString()) as string[];
    query = ids.length > 0 ? { op: 'mark', values: ids.map(mark.id) } : NOTHING;
    if (recent.size >= 8) recent.clear();
    recent.set(key, query);
  }
  return query;
}
