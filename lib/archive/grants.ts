import type { RowKey } from '../ports/row-store.js';
import type { Archive } from './archive.js';
import type { Collection } from './collections.js';
import { type Principal, requireUser } from './users.js';

/** Each role can do all that those before it can. */
export const ROLES = ['reader', 'curator', 'owner'] as const;
export type Role = (typeof ROLES)[number];

export interface Grant {
  user: string;
  role: 'reader' | 'curator';
}

export const grantsPartition = (collection: string): string => `grants|${collection}`;
const grantKey = (collection: string, user: string): RowKey => ({ partition: grantsPartition(collection), sort: user });

export const hasRole = (role: Role | undefined, needed: Role): boolean =>
  role !== undefined && ROLES.indexOf(role) >= ROLES.indexOf(needed);

export async function roleOf(
  archive: Archive,
  { user, admin }: Principal,
  collection: Collection,
): Promise<Role | undefined> {
  if (admin || collection.owner === user) return 'owner';
  const grant = user === undefined ? undefined : await archive.ledger.get<Grant>(grantKey(collection.name, user));
  return grant?.role ?? (collection.public ? 'reader' : undefined);
}

/** With no role, takes the grant away. */
export async function setGrant(
  archive: Archive,
  actor: string,
  collection: string,
  user: string,
  role?: Grant['role'],
): Promise<void> {
  await requireUser(archive, user);
  await archive.ledger.append(actor, async () => ({
    action: role ? 'grant.set' : 'grant.revoke',
    collection,
    detail: { user, role },
    writes: [{ ...grantKey(collection, user), value: role ? ({ user, role } satisfies Grant) : null }],
  }));
}
