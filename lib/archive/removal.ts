import { FondsError } from '../errors.js';
import { and, facetIs } from '../ports/query.js';
import type { RowKey } from '../ports/row-store.js';
import type { Archive } from './archive.js';
import { type Collection, collectionKey, findCollection, noSuchCollection, type Removal } from './collections.js';
import { storedOf } from './documents.js';
import { servingGeneration } from './generations.js';
import { type ContainerRemoval, findHolding, hiddenContainers, isReady, removalKey } from './holdings.js';
import { type Item, mark } from './item.js';
import { readManifest } from './manifest.js';
import { findOriginal } from './revisits.js';
import { settingsOf } from './settings.js';

/** Removals by the time when they are due to be cleared. */
export const DUE_REMOVALS = 'removals-due';

export interface DueRemoval {
  collection: string;
  container?: string;
  purgeAfter: string;
}

export const dueKey = ({ purgeAfter, collection, container = '' }: DueRemoval): RowKey => ({
  partition: DUE_REMOVALS,
  sort: `${purgeAfter} ${collection} ${container}`,
});

async function newRemoval(archive: Archive, by: string, now: boolean): Promise<Removal> {
  const days = now ? 0 : (await settingsOf(archive)).graceDays;
  return { at: new Date().toISOString(), by, purgeAfter: new Date(Date.now() + days * 86_400_000).toISOString() };
}

const dueWrites = (collection: string, container: string | undefined, before?: Removal, after?: Removal) =>
  [before, after].flatMap((removal) => {
    const due = removal && { collection, container, purgeAfter: removal.purgeAfter };
    return due ? [{ ...dueKey(due), value: removal === after ? due : null }] : [];
  });

/** The revisits that are linked to any of these captures. */
export async function* revisitsOf(archive: Archive, collection: string, originals: Item[]): AsyncGenerator<Item> {
  const generation = await servingGeneration(archive);
  const query = and([
    facetIs('collection', collection),
    facetIs('kind', 'revisit'),
    { op: 'mark', values: originals.map(({ id }) => mark.inherited(mark.id(id))) },
  ]);
  let cursor: string | undefined;
  do {
    const page = await archive.host.search.search(generation, { query, order: 'oldest', limit: 500, cursor });
    for (const { document } of page.hits) yield storedOf(document).item;
    cursor = page.next;
  } while (cursor);
}

/** The revisits elsewhere in the collection that would have no original without this container. */
export async function* orphanedBy(archive: Archive, collection: string, container: string): AsyncGenerator<Item> {
  const gone = [container, ...(await hiddenContainers(archive, collection))];
  for await (const items of readManifest(archive.objects, collection, container)) {
    for await (const revisit of revisitsOf(archive, collection, items)) {
      if (
        !gone.includes(revisit.container) &&
        !(await findOriginal(archive.rows, revisit, async (other) => !gone.includes(other.container)))
      )
        yield revisit;
    }
  }
}

export interface RemovalOptions {
  /** Without a grace period. */
  now?: boolean;
  /** Even if revisits lose their originals. */
  orphanRevisits?: boolean;
}

/** Hides a container at once. It is cleared after the grace period. */
export async function removeContainer(
  archive: Archive,
  actor: string,
  collection: string,
  container: string,
  options: RemovalOptions,
): Promise<Removal> {
  const holding = await findHolding(archive, collection, container);
  if (!holding) throw new FondsError('not-found', 'There is no such container.', 'container');
  const key = removalKey(collection, container);
  let orphans = 0;
  let example = '';
  for await (const { url } of isReady(holding) && !(await archive.ledger.get(key))
    ? orphanedBy(archive, collection, container)
    : [])
    if (orphans++ === 0) example = url;
  if (orphans > 0 && !options.orphanRevisits) {
    throw new FondsError(
      'conflict',
      `${orphans} revisits in other containers, such as one of ${example}, have their only original in this one. Confirm that they are to lose it.`,
      'orphanRevisits',
    );
  }
  const removal = await newRemoval(archive, actor, options.now ?? false);
  await archive.ledger.append(actor, async (sequence) => {
    const earlier = await archive.ledger.get<ContainerRemoval>(key);
    if (earlier?.purging) return undefined;
    const value: ContainerRemoval = { ...removal, container, sequence: earlier?.sequence ?? sequence };
    const detail = { container, name: holding.name, purgeAfter: removal.purgeAfter, orphans };
    return {
      action: 'container.remove',
      collection,
      detail,
      writes: [{ ...key, value }, ...dueWrites(collection, container, earlier, removal)],
    };
  });
  return removal;
}

const tooLate = () => new FondsError('conflict', 'It is already being cleared, and cannot be restored.');

/** False if it was not removed. */
export async function restoreContainer(
  archive: Archive,
  actor: string,
  collection: string,
  container: string,
): Promise<boolean> {
  const key = removalKey(collection, container);
  if (!(await archive.ledger.get(key))) return false;
  await archive.ledger.append(actor, async () => {
    const removal = await archive.ledger.get<ContainerRemoval>(key);
    if (removal?.purging) throw tooLate();
    return (
      removal && {
        action: 'container.restore',
        collection,
        detail: { container },
        writes: [{ ...key, value: null }, ...dueWrites(collection, container, removal)],
      }
    );
  });
  return true;
}

async function setRemoval(archive: Archive, actor: string, name: string, removal: Removal | undefined): Promise<void> {
  await archive.ledger.append(actor, async () => {
    const collection = await findCollection(archive, name);
    if (!collection) throw noSuchCollection();
    if (collection.removed?.purging) throw tooLate();
    const value: Collection = { ...collection, removed: removal };
    const writes = [{ ...collectionKey(name), value }, ...dueWrites(name, undefined, collection.removed, removal)];
    return {
      action: removal ? 'collection.remove' : 'collection.restore',
      collection: name,
      detail: { purgeAfter: removal?.purgeAfter },
      writes,
    };
  });
}

export async function removeCollection(archive: Archive, actor: string, name: string, now = false): Promise<Removal> {
  const removal = await newRemoval(archive, actor, now);
  await setRemoval(archive, actor, name, removal);
  return removal;
}

export const restoreCollection = (archive: Archive, actor: string, name: string): Promise<void> =>
  setRemoval(archive, actor, name, undefined);
