import { timestampOf } from '../formats/dates.js';
import { EMPTY_DIGESTS, shortHash } from '../formats/digest.js';
import { surtHost } from '../formats/surt.js';
import { type RowKey, type RowStore, withPrefix } from '../ports/row-store.js';
import type { Item } from './item.js';

// Every key here is a function of the item alone. Changing one changes the store's format.

export const SPREAD = [...'0123456789abcdef'];
const KEY_ROOM = 900;

/** The first two labels of a key's host (`com,example`), or the scheme of a URL that has none (`dns:`). */
export function siteOf(key: string): string {
  const host = surtHost(key);
  return (host ? host.split(',', 2).join(',') : key.slice(0, key.indexOf(':') + 1)).slice(0, 200) || '-';
}

export const sitesPartition = (collection: string): string => `sites|${collection}`;
export const sitePartitions = (collection: string, site: string): string[] =>
  SPREAD.map((digit) => `captures|${collection}|${site}|${digit}`);

/** All captures of one URL lie together, in order of time; a large site spreads over sixteen partitions. */
export const capturePartition = (collection: string, key: string): string =>
  `captures|${collection}|${siteOf(key)}|${shortHash(key, 1)}`;

/** A key as it begins a sort key. `#` occurs in no key. */
export const shortKey = (key: string): string =>
  key.length > KEY_ROOM ? `${key.slice(0, KEY_ROOM)}#${shortHash(key, 32)}` : key;
export const shortPrefix = (prefix: string): string => prefix.slice(0, KEY_ROOM);

export const captureSort = ({ key, date, id }: Item): string =>
  `${shortKey(key)} ${timestampOf(date)}${date.slice(19, -1)} ${id}`;

/** The ids of captures begin with this hash of their record id, so a record can be found by it. */
export const recordHash = (recordId: string): string => shortHash(recordId.replace(/^<|>$/g, ''), 16);

const itemPartition = (collection: string, id: string) => `items|${collection}|${id.slice(0, 2)}`;
const digestPartition = (collection: string, digest: string) => `digests|${collection}|${digest.slice(-2)}`;
const segmentPartition = (collection: string, of: string) => `segments|${collection}|${of}`;

/** The rows that make an item findable. */
export function rowsOf(item: Item): (RowKey & { value: unknown })[] {
  const { collection, id, digest, segment } = item;
  if (item.kind === 'segment' && segment) {
    return [
      {
        partition: segmentPartition(collection, segment.of),
        sort: `${String(segment.number).padStart(9, '0')} ${id}`,
        value: item,
      },
    ];
  }
  const rows: (RowKey & { value: unknown })[] = [{ partition: itemPartition(collection, id), sort: id, value: item }];
  if (item.kind !== 'capture') return rows;
  rows.push({ partition: capturePartition(collection, item.key), sort: captureSort(item), value: item });
  if (digest && !item.revisit && !EMPTY_DIGESTS.has(digest))
    rows.push({ partition: digestPartition(collection, digest), sort: `${digest} ${id}`, value: id });
  return rows;
}

export async function writeItemRows(rows: RowStore, items: readonly Item[]): Promise<void> {
  const sites = new Map<string, RowKey & { value: string }>();
  for (const { kind, collection, key } of items) {
    const site = siteOf(key);
    if (kind === 'capture') sites.set(site, { partition: sitesPartition(collection), sort: site, value: site });
  }
  await rows.batch([...sites.values(), ...items.flatMap(rowsOf)]);
}

// These find rows whatever their container's state. Callers pass them through a `View`.

export const itemRow = async (rows: RowStore, collection: string, id: string): Promise<Item | undefined> =>
  (await rows.get<Item>({ partition: itemPartition(collection, id), sort: id }))?.value;

export async function* itemsOfRecord(rows: RowStore, collection: string, hash: string): AsyncGenerator<Item> {
  for await (const { value } of rows.scan<Item>(itemPartition(collection, hash), withPrefix(hash))) yield value;
}

export async function* itemsWithDigest(rows: RowStore, collection: string, digest: string): AsyncGenerator<Item> {
  for await (const { value } of rows.scan<string>(digestPartition(collection, digest), withPrefix(`${digest} `))) {
    const item = await itemRow(rows, collection, value);
    if (item) yield item;
  }
}

export async function* segmentsOf(rows: RowStore, collection: string, of: string): AsyncGenerator<Item> {
  for await (const { value } of rows.scan<Item>(segmentPartition(collection, of))) yield value;
}

/** The captures of one key from a timestamp on, or those before it, newest first. */
export async function* capturesFrom(
  rows: RowStore,
  collection: string,
  key: string,
  timestamp: string,
  earlier: boolean,
): AsyncGenerator<Item> {
  const start = `${shortKey(key)} `;
  const range = earlier
    ? { from: start, to: start + timestamp, reverse: true }
    : { from: start + timestamp, to: `${start}~` };
  for await (const { value } of rows.scan<Item>(capturePartition(collection, key), range)) yield value;
}
