import * as z from 'zod';
import type { Archive } from '../../archive/archive.js';
import {
  COLLECTIONS,
  type Collection,
  createCollection,
  findCollection,
  noSuchCollection,
  updateCollection,
} from '../../archive/collections.js';
import { ROLES, type Role, roleOf } from '../../archive/grants.js';
import { visibleHoldings } from '../../archive/holdings.js';
import { removeCollection, restoreCollection } from '../../archive/removal.js';
import { search } from '../../archive/search.js';
import { submitPurge } from '../../archive/upkeep.js';
import { type Principal, requireUser } from '../../archive/users.js';
import { type View, viewOf } from '../../archive/view.js';
import { EVERYTHING } from '../../ports/query.js';
import { after, collection, cursor, input, limit, operation, page, pageOf, restricted, user } from '../operation.js';

export const CollectionSchema = z
  .object({
    name: z.string(),
    title: z.string().optional(),
    description: z.string().optional(),
    owner: z.string().optional().describe('Shown to those who are signed in'),
    created: z.string(),
    public: z.boolean(),
    fullText: z.boolean(),
    isSubCollection: z.boolean(),
    role: z.enum(ROLES).describe("The caller's role"),
    purgeAfter: z.string().optional().describe('It has been removed, and can be restored until then'),
  })
  .meta({ id: 'Collection' });

export function describeCollection(
  record: Collection,
  role: Role,
  principal: Principal,
): z.output<typeof CollectionSchema> {
  const { name, title, description, created, fullText } = record;
  const owner = principal.user && record.owner;
  return {
    name,
    title,
    description,
    owner,
    created,
    public: record.public,
    fullText,
    isSubCollection: Boolean(record.selection),
    role,
    purgeAfter: record.removed?.purgeAfter,
  };
}

/** The collections in which a principal has a role, by name. */
export async function* collectionsOf(
  archive: Archive,
  principal: Principal,
  afterName?: string,
): AsyncGenerator<[Collection, Role]> {
  for await (const record of archive.ledger.list<Collection>(COLLECTIONS, after(afterName))) {
    const role = await roleOf(archive, principal, record);
    if (role) yield [record, role];
  }
}

/** Views of all that a principal can read. Each item is in one at most, or in several that agree. */
export async function allViews(archive: Archive, principal: Principal): Promise<View[]> {
  const views: View[] = [];
  for await (const [record] of collectionsOf(archive, principal))
    if (!record.removed) views.push(await viewOf(archive, principal, record));
  return views;
}

/** Totals that count only what the view shows. Stored sizes would betray what it hides. */
async function totalsOf(view: View) {
  if (!view.isWhole) {
    const end = (order: 'oldest' | 'newest') => search(view.archive, [view], { query: EVERYTHING, order, limit: 1 });
    const [oldest, newest] = await Promise.all([end('oldest'), end('newest')]);
    const dateOf = ({ hits: [hit] }: typeof oldest) =>
      hit && new Date(hit.document.time).toISOString().replace('.000', '');
    return { items: oldest.total, first: dateOf(oldest), last: dateOf(newest) };
  }
  const totals = {
    items: 0,
    containers: 0,
    bytes: 0,
    first: undefined as string | undefined,
    last: undefined as string | undefined,
  };
  for (const source of view.sources) {
    for await (const {
      size,
      statistics: { items, first, last },
    } of visibleHoldings(view.archive, source.collection.name)) {
      totals.items += items;
      totals.containers++;
      totals.bytes += size;
      if (first && (!totals.first || first < totals.first)) totals.first = first;
      if (last && (!totals.last || last > totals.last)) totals.last = last;
    }
  }
  return totals;
}

const details = {
  title: z.string().max(300).optional(),
  description: z.string().max(10_000).optional(),
  public: z.boolean().optional().describe('Anyone can read it, without signing in'),
  fullText: z
    .boolean()
    .optional()
    .describe('Index the text of what is ingested from now on, not only its title and metadata'),
};

/** A removed collection is open only to its owner, and only for removal and restoring. */
async function ownCollection(archive: Archive, principal: Principal, name: string): Promise<View> {
  const record = await findCollection(archive, name);
  if (!record || (record.removed && (await roleOf(archive, principal, record)) !== 'owner')) throw noSuchCollection();
  return viewOf(archive, principal, record, { role: 'owner' });
}

export const RemovalSchema = z.object({
  purgeAfter: z.string(),
  job: z.string().optional().describe('The job that clears it, if that is to be at once'),
});

export const collectionOperations = {
  listCollections: operation({
    method: 'GET',
    path: '/collections',
    summary: 'List the collections that the caller can read',
    rule: 'anyone',
    input: input({
      cursor,
      limit: limit(),
      removed: z.boolean().optional().describe("List instead the caller's own that are removed and can be restored"),
    }),
    output: page(CollectionSchema),
    run({ archive, principal }, query) {
      async function* listed() {
        for await (const [record, role] of collectionsOf(archive, principal, query.cursor)) {
          if (query.removed ? record.removed && role === 'owner' : !record.removed)
            yield describeCollection(record, role, principal);
        }
      }
      return pageOf(listed(), query.limit, ({ name }) => name);
    },
  }),

  createCollection: operation({
    method: 'POST',
    path: '/collections',
    summary: 'Create a collection, private unless stated',
    rule: 'user',
    input: input({ name: collection, ...details }),
    output: CollectionSchema,
    run: async ({ archive, actor, principal }, { name, ...rest }) =>
      describeCollection(await createCollection(archive, actor, name, rest), 'owner', principal),
  }),

  getCollection: operation({
    method: 'GET',
    path: '/collections/{collection}',
    summary: 'Describe a collection, with its totals',
    rule: 'reader',
    input: input({ collection, restricted }),
    output: CollectionSchema.extend({
      items: z.int(),
      containers: z.int().optional().describe('Absent, as is `bytes`, if the caller does not see every item'),
      bytes: z.int().optional(),
      first: z.string().optional(),
      last: z.string().optional(),
    }),
    run: async ({ view, principal }) => ({
      ...describeCollection(view.collection, view.role, principal),
      ...(await totalsOf(view)),
    }),
  }),

  updateCollection: operation({
    method: 'PATCH',
    path: '/collections/{collection}',
    summary: 'Change a collection, or hand it to another owner',
    rule: 'owner',
    input: input({ collection, ...details, owner: user.optional() }),
    output: CollectionSchema,
    async run({ archive, actor, principal }, { collection: name, ...changes }) {
      if (changes.owner) await requireUser(archive, changes.owner, 'owner');
      return describeCollection(await updateCollection(archive, actor, name, changes), 'owner', principal);
    },
  }),

  removeCollection: operation({
    method: 'DELETE',
    path: '/collections/{collection}',
    summary: 'Hide a collection at once, and clear it after the grace period. For its owner.',
    rule: 'user',
    input: input({ collection, now: z.boolean().optional().describe('Clear it at once. This cannot be undone.') }),
    output: RemovalSchema,
    async run({ archive, actor, principal, attached }, { collection: name, now }) {
      await ownCollection(archive, principal, name);
      const { purgeAfter } = await removeCollection(archive, actor, name, now);
      return {
        purgeAfter,
        job: now ? (await submitPurge(archive, { collection: name, purgeAfter }, actor, attached)).id : undefined,
      };
    },
  }),

  restoreCollection: operation({
    method: 'POST',
    path: '/collections/{collection}/restore',
    summary: 'Undo the removal of a collection. For its owner.',
    rule: 'user',
    input: input({ collection }),
    output: CollectionSchema,
    async run({ archive, actor, principal }, { collection: name }) {
      const view = await ownCollection(archive, principal, name);
      if (view.collection.removed) await restoreCollection(archive, actor, name);
      return describeCollection({ ...view.collection, removed: undefined }, 'owner', principal);
    },
  }),
};
