import { setTimeout as sleep } from 'node:timers/promises';
import { FondsError } from '../errors.js';
import { collect } from '../formats/streams.js';
import { putJson } from '../ports/object-store.js';
import { type RowKey, updateRow } from '../ports/row-store.js';
import type { Archive } from './archive.js';
import type { Removal } from './collections.js';
import type { Statistics } from './manifest.js';

/** That a collection holds a container. This is the truth that `fonds rebuild` starts from. */
export interface HoldingRecord {
  collection: string;
  /** The SHA-256 of the container. */
  id: string;
  /** The name of the file that it came as. */
  name: string;
  size: number;
  added: string;
  /** Where the file lies, if the store has no copy of it. */
  inPlace?: string;
  /** The package that it is a version of. */
  package?: string;
}

export interface Holding extends HoldingRecord {
  /** Absent while the container is pending, and so hidden. */
  statistics?: Statistics;
  /** The generations of the search index that have all of its items. */
  indexedIn: string[];
}

export type ReadyHolding = Holding & { statistics: Statistics };

export const HOLDING_RECORDS = 'archive/holdings/';
export const holdingRecordKey = (collection: string, id: string): string =>
  `${HOLDING_RECORDS}${collection}/${id}.json`;
export const holdingsPartition = (collection: string): string => `containers|${collection}`;
export const holdingKey = (collection: string, id: string): RowKey => ({
  partition: holdingsPartition(collection),
  sort: id,
});
/** Lists the containers that may be pending, so that a search need not look at all the others. */
export const pendingKey = (collection: string, id: string): RowKey => ({
  partition: `pending|${collection}`,
  sort: id,
});
export const removalKey = (collection: string, id: string): RowKey => ({
  partition: `removed|${collection}`,
  sort: id,
});
/** Set while a container's objects are being deleted. */
export const deletionKey = (id: string): RowKey => ({ partition: 'deleting', sort: id });

export interface ContainerRemoval extends Removal {
  container: string;
  sequence: number;
}

export const isReady = (holding: Holding | undefined): holding is ReadyHolding => holding?.statistics !== undefined;

export async function findHolding(archive: Archive, collection: string, id: string): Promise<Holding | undefined> {
  return (await archive.rows.get<Holding>(holdingKey(collection, id)))?.value;
}

export const removalsIn = (archive: Archive, collection: string): Promise<ContainerRemoval[]> =>
  collect(archive.ledger.list<ContainerRemoval>(removalKey(collection, '-').partition));

/** The containers that are ready and not removed, in order of id. */
export async function* visibleHoldings(
  archive: Archive,
  collection: string,
  after?: string,
): AsyncGenerator<ReadyHolding> {
  const removed = new Set((await removalsIn(archive, collection)).map(({ container }) => container));
  for await (const { value } of archive.rows.scan<Holding>(holdingsPartition(collection), {
    from: after && `${after}!`,
  })) {
    if (isReady(value) && !removed.has(value.id)) yield value;
  }
}

/** The containers that may have rows and documents, but must not be seen. */
export async function hiddenContainers(archive: Archive, collection: string): Promise<string[]> {
  const hidden = (await removalsIn(archive, collection)).map(({ container }) => container);
  for await (const { sort } of archive.rows.scan(pendingKey(collection, '-').partition)) {
    if (!isReady(await findHolding(archive, collection, sort))) hidden.push(sort);
  }
  return hidden;
}

/** Lists a container as pending, unless it is ready. Call this before storing its bytes or writing any of its rows. */
export async function beginHolding(archive: Archive, record: HoldingRecord): Promise<void> {
  const { rows } = archive;
  const { collection, id } = record;
  if ((await archive.ledger.get<Removal>(removalKey(collection, id)))?.purging) {
    throw new FondsError(
      'conflict',
      'This file is being cleared from the collection. Ingest it again when that is done.',
    );
  }
  if (!isReady(await findHolding(archive, collection, id))) await rows.put(pendingKey(collection, id), true);
  await rows.put(holdingKey(collection, id), { ...record, indexedIn: [] } satisfies Holding, { ifVersion: null });
  // A purge sets its mark and then looks for holders; we are a holder and now look for its mark. One sees the other.
  for (let waits = 0; await rows.get(deletionKey(id)); waits++) {
    if (waits === 60)
      throw new FondsError('conflict', 'This file is being cleared from the store. Ingest it again when that is done.');
    await sleep(500);
  }
}

/** Makes a container visible. Its bytes, manifest, summary and rows must all be stored. */
export async function commitHolding(
  archive: Archive,
  record: HoldingRecord,
  statistics: Statistics,
  indexedIn: string[],
): Promise<void> {
  const { collection, id } = record;
  await putJson(archive.objects, holdingRecordKey(collection, id), record);
  await updateRow<Holding>(archive.rows, holdingKey(collection, id), (now) => ({
    ...record,
    statistics,
    indexedIn: [...new Set([...(now?.indexedIn ?? []), ...indexedIn])],
  }));
  await archive.rows.delete(pendingKey(collection, id));
}
