import { FondsError } from '../errors.js';
import type { Query } from '../ports/query.js';
import type { RowKey } from '../ports/row-store.js';
import type { Archive } from './archive.js';

export interface Removal {
  at: string;
  by: string;
  /** Until then it can be restored. */
  purgeAfter: string;
  /** Clearing has begun, and it can no longer be restored. */
  purging?: boolean;
}

export interface Collection {
  name: string;
  owner: string;
  created: string;
  /** The ledger entry that made it. A name can be used again once its collection has been cleared. */
  sequence: number;
  title?: string;
  description?: string;
  public: boolean;
  fullText: boolean;
  /** Makes it a sub-collection, which holds no containers: the items of other collections that match a query. */
  selection?: {
    from: { name: string; sequence: number }[];
    query: Query;
    /** Only the listed items, which a job picks among those that match. */
    pinned?: { key?: string };
  };
  /** Settings that features keep with a collection, each under its own name. */
  settings?: Record<string, unknown>;
  removed?: Removal;
}

export const COLLECTIONS = 'collections';
export const collectionKey = (name: string): RowKey => ({ partition: COLLECTIONS, sort: name });

/** A name is also a host name label, for the replay of private collections. */
export const isCollectionName = (name: string): boolean => /^[a-z\d](?:[a-z\d_-]{0,61}[a-z\d])?$/.test(name);

export const noSuchCollection = (): FondsError =>
  new FondsError('not-found', 'There is no such collection.', 'collection');

/** Whatever its state, and whoever asks. Anything that serves a user goes through `openView`. */
export async function findCollection(archive: Archive, name: string): Promise<Collection | undefined> {
  return isCollectionName(name) ? archive.ledger.get<Collection>(collectionKey(name)) : undefined;
}

export type CollectionDetails = Partial<
  Pick<Collection, 'title' | 'description' | 'public' | 'fullText' | 'selection' | 'settings' | 'owner'>
>;

const given = <T extends object>(values: T) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as T;

export async function createCollection(
  archive: Archive,
  owner: string,
  name: string,
  details: CollectionDetails = {},
): Promise<Collection> {
  if (!isCollectionName(name)) {
    throw new FondsError(
      'invalid',
      'A collection name has 1 to 63 letters, digits, hyphens or underscores, and begins and ends with a letter or digit.',
      'name',
    );
  }
  await archive.ledger.append(owner, async (sequence) => {
    if (await findCollection(archive, name)) throw new FondsError('conflict', `The name ${name} is taken.`, 'name');
    const value: Collection = {
      name,
      owner,
      created: new Date().toISOString(),
      sequence,
      public: false,
      fullText: true,
      ...given(details),
    };
    return {
      action: 'collection.create',
      collection: name,
      detail: { public: value.public },
      writes: [{ ...collectionKey(name), value }],
    };
  });
  return (await findCollection(archive, name)) as Collection;
}

/** `settings` are merged by name. */
export async function updateCollection(
  archive: Archive,
  actor: string,
  name: string,
  details: CollectionDetails,
): Promise<Collection> {
  const changes = given(details);
  await archive.ledger.append(actor, async () => {
    const collection = await findCollection(archive, name);
    if (!collection || collection.removed) throw noSuchCollection();
    const value = {
      ...collection,
      ...changes,
      settings: changes.settings ? { ...collection.settings, ...changes.settings } : collection.settings,
    };
    return {
      action: 'collection.update',
      collection: name,
      detail: { ...changes },
      writes: [{ ...collectionKey(name), value }],
    };
  });
  return (await findCollection(archive, name)) as Collection;
}
