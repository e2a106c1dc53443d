import { FondsError } from '../errors.js';
import type { RowKey } from '../ports/row-store.js';
import type { Archive } from './archive.js';

export interface User {
  id: string;
  name?: string;
  admin: boolean;
  /** A disabled user cannot sign in, and their tokens and links stop working. */
  disabled: boolean;
  created: string;
}

/** Who is asking. */
export interface Principal {
  /** Absent for an anonymous visitor. */
  user?: string;
  admin: boolean;
  /** Works on the store directly, with the rights of the machine's account, and so may name its files. */
  local?: boolean;
}

export const ANONYMOUS: Principal = { admin: false };

/** Whoever can open the store without a server, and Fonds itself. No user can have this id. */
export const OPERATOR = { user: '(operator)', admin: true, local: true } satisfies Principal;

export const USERS = 'users';
export const userKey = (id: string): RowKey => ({ partition: USERS, sort: id });

export const isUserId = (id: string): boolean => /^[\p{Ll}\p{Lo}\d][\p{Ll}\p{Lo}\d._@+'-]{0,199}$/u.test(id);

export async function findUser(archive: Archive, id: string): Promise<User | undefined> {
  return isUserId(id) ? archive.ledger.get<User>(userKey(id)) : undefined;
}

export async function requireUser(archive: Archive, id: string, field = 'user'): Promise<User> {
  const user = await findUser(archive, id);
  if (!user) throw new FondsError('not-found', 'There is no such user.', field);
  return user;
}

/** What a user may do now. Undefined if they are unknown or disabled. */
export async function principalOf(archive: Archive, id: string): Promise<Principal | undefined> {
  if (id === OPERATOR.user) return OPERATOR;
  const user = await findUser(archive, id);
  return user && !user.disabled ? { user: id, admin: user.admin } : undefined;
}

/** Creates or changes a user. */
export async function saveUser(
  archive: Archive,
  actor: string,
  id: string,
  details: Partial<Pick<User, 'name' | 'admin' | 'disabled'>>,
): Promise<User> {
  if (!isUserId(id))
    throw new FondsError('invalid', 'A user id is a name or an e-mail address, without spaces.', 'user');
  await archive.ledger.append(actor, async () => {
    const user = (await findUser(archive, id)) ?? {
      id,
      admin: false,
      disabled: false,
      created: new Date().toISOString(),
    };
    const value: User = {
      ...user,
      name: details.name ?? user.name,
      admin: details.admin ?? user.admin,
      disabled: details.disabled ?? user.disabled,
    };
    if (id === actor && user.admin && (!value.admin || value.disabled)) {
      throw new FondsError(
        'conflict',
        'Administrators cannot take away their own rights; another administrator can.',
        'user',
      );
    }
    return {
      action: 'user.save',
      detail: { user: id, admin: value.admin, disabled: value.disabled },
      writes: [{ ...userKey(id), value }],
    };
  });
  return requireUser(archive, id);
}
