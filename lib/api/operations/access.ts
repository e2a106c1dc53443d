import * as z from 'zod';
import { type Grant, grantsPartition, setGrant } from '../../archive/grants.js';
import {
  addRestriction,
  liftRestriction,
  type Restriction,
  restrictionsPartition,
} from '../../archive/restrictions.js';
import { openView, type View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import {
  after,
  type Call,
  collection,
  cursor,
  done,
  input,
  limit,
  operation,
  page,
  pageOf,
  user,
} from '../operation.js';

const GrantSchema = z.object({ user: z.string(), role: z.enum(['reader', 'curator']) }).meta({ id: 'Grant' });

const date = z.string().trim().min(1).max(40).optional();
const terms = {
  reason: z.string().trim().min(1).max(2000),
  until: date.describe('An embargo: it lifts itself at the start of this date, in UTC'),
};
const scope = {
  urlPrefix: z
    .string()
    .trim()
    .min(1)
    .max(1500)
    .optional()
    .describe('A URL and all below it, on path boundaries. `*.example.org` takes in subdomains.'),
  item: z.string().min(1).max(128).optional(),
  package: z.string().min(1).max(500).optional(),
  digest: z.string().min(1).max(200).optional(),
  from: date.describe('Captured on or after this date'),
  to: date.describe('Captured on or before this date'),
};

const RestrictionSchema = z
  .object({
    id: z.int(),
    collection: z.string().optional(),
    ...scope,
    ...terms,
    author: z.string(),
    created: z.string(),
  })
  .meta({ id: 'Restriction' });

const AuditSchema = z
  .object({
    sequence: z.int(),
    time: z.string(),
    actor: z.string(),
    action: z.string(),
    collection: z.string().optional(),
    detail: z.record(z.string(), z.unknown()).optional(),
  })
  .meta({ id: 'AuditEntry' });

const numberCursor = z
  .string()
  .regex(/^\d{1,12}$/)
  .optional()
  .describe('The `next` of the page before');
const paging = { cursor: numberCursor, limit: limit() };
type Paging = { cursor?: string; limit: number };

const restrictionsOf = ({ archive }: Call<'anyone'>, name: string | undefined, query: Paging) =>
  pageOf(
    archive.ledger.list<Restriction>(restrictionsPartition(name), after(query.cursor?.padStart(12, '0'))),
    query.limit,
    ({ id }) => String(id),
  );

const auditOf = ({ archive }: Call<'anyone'>, view: View | undefined, query: Paging) =>
  pageOf(
    archive.ledger.audit(view?.name, query.cursor ? Number(query.cursor) : undefined, view?.collection.sequence),
    query.limit,
    ({ sequence }) => String(sequence),
  );

export const accessOperations = {
  listGrants: operation({
    method: 'GET',
    path: '/collections/{collection}/grants',
    summary: 'List who has been given a role',
    rule: 'owner',
    input: input({ collection, cursor, limit: limit() }),
    output: page(GrantSchema),
    run: ({ archive, view }, query) =>
      pageOf(
        archive.ledger.list<Grant>(grantsPartition(view.name), after(query.cursor)),
        query.limit,
        (grant) => grant.user,
      ),
  }),

  setGrant: operation({
    method: 'PUT',
    path: '/collections/{collection}/grants/{user}',
    summary: 'Make a user a reader or a curator',
    rule: 'owner',
    input: input({ collection, user, role: GrantSchema.shape.role }),
    output: GrantSchema,
    async run({ archive, actor, view }, grant) {
      await setGrant(archive, actor, view.name, grant.user, grant.role);
      return { user: grant.user, role: grant.role };
    },
  }),

  revokeGrant: operation({
    method: 'DELETE',
    path: '/collections/{collection}/grants/{user}',
    summary: "Take a user's role away",
    rule: 'owner',
    input: input({ collection, user }),
    output: done,
    run: ({ archive, actor, view }, grant) => setGrant(archive, actor, view.name, grant.user).then(() => ({})),
  }),

  listRestrictions: operation({
    method: 'GET',
    path: '/collections/{collection}/restrictions',
    summary: "List a collection's restrictions",
    rule: 'curator',
    input: input({ collection, ...paging }),
    output: page(RestrictionSchema),
    run: (call, query) => restrictionsOf(call, call.view.name, query),
  }),

  addRestriction: operation({
    method: 'POST',
    path: '/collections/{collection}/restrictions',
    summary:
      'Close the items that meet all the conditions given. With only `until`, the whole collection is under embargo.',
    rule: 'curator',
    input: input({ collection, ...scope, ...terms }),
    output: RestrictionSchema,
    async run({ archive, actor, principal }, details) {
      if (!details.until && !Object.keys(scope).some((name) => details[name as keyof typeof scope])) {
        throw new FondsError(
          'invalid',
          'Say what to close: a URL prefix, an item, a package, a digest, a period, or everything until a date.',
          'urlPrefix',
        );
      }
      // A mistyped id would close nothing, and nobody would notice.
      if (details.item)
        await (await openView(archive, principal, details.collection, { restricted: true })).item(details.item);
      return addRestriction(archive, actor, details);
    },
  }),

  liftRestriction: operation({
    method: 'DELETE',
    path: '/collections/{collection}/restrictions/{id}',
    summary: 'Lift a restriction',
    rule: 'curator',
    input: input({ collection, id: z.int().min(1) }),
    output: done,
    run: ({ archive, actor, view }, { id }) => liftRestriction(archive, actor, view.name, id).then(() => ({})),
  }),

  listGlobalRestrictions: operation({
    method: 'GET',
    path: '/restrictions',
    summary: 'List the restrictions that hold in every collection',
    rule: 'admin',
    input: input(paging),
    output: page(RestrictionSchema),
    run: (call, query) => restrictionsOf(call, undefined, query),
  }),

  addGlobalRestriction: operation({
    method: 'POST',
    path: '/restrictions',
    summary:
      'Close the content that has a digest, in every collection. The SHA-1 of the decoded body finds it however it was stored.',
    rule: 'admin',
    input: input({ digest: scope.digest.unwrap(), ...terms }),
    output: RestrictionSchema,
    run: ({ archive, actor }, details) => addRestriction(archive, actor, details),
  }),

  liftGlobalRestriction: operation({
    method: 'DELETE',
    path: '/restrictions/{id}',
    summary: 'Lift a restriction that holds in every collection',
    rule: 'admin',
    input: input({ id: z.int().min(1) }),
    output: done,
    run: ({ archive, actor }, { id }) => liftRestriction(archive, actor, undefined, id).then(() => ({})),
  }),

  collectionAudit: operation({
    method: 'GET',
    path: '/collections/{collection}/audit',
    summary: "Read a collection's log of changes to access and of removals, newest first",
    rule: 'owner',
    input: input({ collection, ...paging }),
    output: page(AuditSchema),
    run: (call, query) => auditOf(call, call.view, query),
  }),

  audit: operation({
    method: 'GET',
    path: '/audit',
    summary: 'Read the whole log of changes to access and of removals, newest first',
    rule: 'admin',
    input: input(paging),
    output: page(AuditSchema),
    run: (call, query) => auditOf(call, undefined, query),
  }),
};
