import { timestampOf } from '../formats/dates.js';
import { algorithmOf, EMPTY_DIGESTS } from '../formats/digest.js';
import { UNKNOWN_TYPE } from '../formats/http.js';
import { surt } from '../formats/surt.js';
import type { RowStore } from '../ports/row-store.js';
import { capturesNear } from './captures.js';
import { digestsOf, type Item } from './item.js';
import { capturesFrom, itemRow, itemsOfRecord, itemsWithDigest, recordHash, segmentsOf } from './item-rows.js';

/** Whether an item's container is ready and has not been removed. */
export type IsPresent = (item: Item) => Promise<unknown>;

/** How many captures of a URL are looked at before the digest index is asked instead. */
const NEARBY = 200;
const CHAIN_LIMIT = 5;

export const matchingDigest = ({ revisit, digest }: Item): string | undefined =>
  digest && !revisit?.notModified && !EMPTY_DIGESTS.has(digest) ? digest : undefined;

async function* candidates(rows: RowStore, item: Item, depth: number): AsyncGenerator<Item> {
  const { collection, revisit = {} } = item;
  const digest = matchingDigest(item);
  const hasDigest = (other: Item) => digest !== undefined && digestsOf(other).includes(digest);
  // Digests by different algorithms neither confirm nor rule out.
  const mayBeSame = (other: Item) =>
    hasDigest(other) || !digest || !other.digest || algorithmOf(other.digest) !== algorithmOf(digest);
  async function* near(key: string, date: string, fits: (other: Item) => boolean) {
    let seen = 0;
    for await (const other of capturesNear(rows, [collection], key, timestampOf(date))) {
      if (other.id !== item.id && fits(other)) yield other;
      if (++seen === NEARBY) return;
    }
  }
  async function* followed(others: AsyncIterable<Item>) {
    for await (const other of others) {
      if (!other.revisit) yield other;
      else if (depth < CHAIN_LIMIT && other.id !== item.id) yield* candidates(rows, other, depth + 1);
    }
  }

  const known = item.origin && (await itemRow(rows, collection, item.origin.id));
  if (known && !revisit.notModified) yield known;
  if (revisit.url) {
    const date = revisit.date ?? item.date;
    const isNamed = (other: Item) =>
      revisit.date !== undefined && timestampOf(other.date) === timestampOf(date) && mayBeSame(other);
    yield* followed(near(surt(revisit.url), date, (other) => isNamed(other) || (!other.revisit && hasDigest(other))));
  }
  if (revisit.record) yield* followed(itemsOfRecord(rows, collection, recordHash(revisit.record)));
  if (digest) {
    yield* near(item.key, item.date, (other) => !other.revisit && hasDigest(other));
    yield* itemsWithDigest(rows, collection, digest);
  } else if (revisit.notModified) {
    for await (const other of capturesFrom(rows, collection, item.key, `${timestampOf(item.date)}~`, true)) {
      if (!other.revisit && other.status === 200) yield other;
    }
  }
}

/** The capture whose body a revisit repeats, by the order of preference in docs/formats.md. */
export async function findOriginal(rows: RowStore, revisit: Item, isPresent: IsPresent): Promise<Item | undefined> {
  for await (const candidate of candidates(rows, revisit, 0)) if (await isPresent(candidate)) return candidate;
  return undefined;
}

/** A revisit of a redirect, or of an empty body, is complete in itself. */
export const needsOriginal = (item: Item): boolean =>
  item.revisit !== undefined &&
  !item.redirect &&
  (item.revisit.notModified === true || !item.status || !EMPTY_DIGESTS.has(item.digest ?? ''));

export const hasOwnHead = ({ status }: Item): boolean => status !== undefined && status !== 304;

/** A revisit with what it shares with its original. */
export function linked(revisit: Item, original: Item): Item {
  const { size, detected, title, language, truncated } = original;
  const ownHead = hasOwnHead(revisit) && !revisit.revisit?.notModified;
  return {
    ...revisit,
    status: ownHead ? revisit.status : original.status,
    mime: ownHead && revisit.mime !== UNKNOWN_TYPE ? revisit.mime : original.mime,
    size,
    detected,
    title,
    language,
    truncated,
    origin: {
      id: original.id,
      key: original.key,
      digests: digestsOf(original),
      container: original.container,
      package: original.package,
      within: original.within,
    },
  };
}

/** The later pieces of a segmented capture, as far as they follow on without a gap. */
export async function findSegments(
  rows: RowStore,
  first: Item,
  isPresent: IsPresent,
): Promise<{ pieces: Item[]; complete: boolean }> {
  const pieces: Item[] = [];
  for await (const piece of segmentsOf(rows, first.collection, first.segment?.of ?? '-')) {
    if (piece.segment?.number === pieces.length + 2 && (await isPresent(piece))) pieces.push(piece);
  }
  return { pieces, complete: pieces.at(-1)?.segment?.isLast ?? false };
}
