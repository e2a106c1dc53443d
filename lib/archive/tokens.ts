import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { FondsError } from '../errors.js';
import { collect } from '../formats/streams.js';
import type { Archive } from './archive.js';
import type { Change } from './ledger.js';
import { findUser, isUserId, type Principal, principalOf, requireUser, USERS, type User, userKey } from './users.js';

export interface TokenInfo {
  id: string;
  user: string;
  name: string;
  created: string;
  expires?: string;
}

/** A secret has 256 random bits, so a plain hash of it cannot be reversed by guessing. */
type StoredToken = TokenInfo & { hash: string };

const TOKEN = /^fonds_([\da-f]{16})_[\w-]{43}$/;
const tokenKey = (id: string) => ({ partition: 'tokens', sort: id });
const listKey = ({ user, id }: TokenInfo) => ({ partition: `tokens-of|${user}`, sort: id });
const hashOf = (secret: string) => hash('sha256', secret);
const isSecret = (secret: string, hashed: string) => timingSafeEqual(Buffer.from(hashOf(secret)), Buffer.from(hashed));

export const isFondsToken = (text: string): boolean => text.startsWith('fonds_');

function newToken(
  user: string,
  name: string,
  days?: number,
): { info: TokenInfo; token: string; writes: Change['writes'] } {
  const id = randomBytes(8).toString('hex');
  const token = `fonds_${id}_${randomBytes(32).toString('base64url')}`;
  const expires = days === undefined ? undefined : new Date(Date.now() + days * 86_400_000).toISOString();
  const info: TokenInfo = { id, user, name, created: new Date().toISOString(), expires };
  const stored: StoredToken = { ...info, hash: hashOf(token) };
  return {
    info,
    token,
    writes: [
      { ...tokenKey(id), value: stored },
      { ...listKey(info), value: info },
    ],
  };
}

/** The token itself is given here once, and never stored. */
export async function createToken(
  archive: Archive,
  actor: string,
  user: string,
  name: string,
  days?: number,
): Promise<TokenInfo & { token: string }> {
  await requireUser(archive, user);
  const { info, token, writes } = newToken(user, name, days);
  await archive.ledger.append(actor, async () => ({ action: 'token.create', detail: { ...info }, writes }));
  return { ...info, token };
}

export const listTokens = (archive: Archive, user: string): Promise<TokenInfo[]> =>
  collect(archive.ledger.list<TokenInfo>(`tokens-of|${user}`));

export async function revokeToken(archive: Archive, principal: Principal, id: string): Promise<void> {
  await archive.ledger.append(principal.user ?? '', async () => {
    const token = /^[\da-f]{16}$/.test(id) ? await archive.ledger.get<StoredToken>(tokenKey(id)) : undefined;
    if (!token || (token.user !== principal.user && !principal.admin))
      throw new FondsError('not-found', 'There is no such token.', 'token');
    return {
      action: 'token.revoke',
      detail: { id, user: token.user },
      writes: [tokenKey(id), listKey(token)].map((key) => ({ ...key, value: null })),
    };
  });
}

export async function principalOfToken(archive: Archive, token: string): Promise<Principal | undefined> {
  const id = TOKEN.exec(token)?.[1];
  const stored = id && (await archive.ledger.get<StoredToken>(tokenKey(id)));
  if (!stored || !isSecret(token, stored.hash) || (stored.expires && Date.parse(stored.expires) <= Date.now()))
    return undefined;
  return principalOf(archive, stored.user);
}

const SETUP = { partition: 'setup', sort: 'code' };

async function hasAdministrator(archive: Archive): Promise<boolean> {
  for await (const { admin, disabled } of archive.ledger.list<User>(USERS)) if (admin && !disabled) return true;
  return false;
}

/** A code that makes the first administrator; undefined if there is one. It replaces any earlier code. */
export async function newSetupCode(archive: Archive): Promise<string | undefined> {
  if (await hasAdministrator(archive)) return undefined;
  const code = randomBytes(32).toString('base64url');
  await archive.rows.put(SETUP, hashOf(code));
  return code;
}

export async function useSetupCode(archive: Archive, code: string, id: string): Promise<TokenInfo & { token: string }> {
  if (!isUserId(id))
    throw new FondsError('invalid', 'A user id is a name or an e-mail address, without spaces.', 'user');
  const { info, token, writes } = newToken(id, 'first sign-in');
  await archive.ledger.append(id, async () => {
    const expected = await archive.rows.get<string>(SETUP);
    if (!expected || !isSecret(code, expected.value) || (await hasAdministrator(archive)))
      throw new FondsError('forbidden', 'This link is wrong, or has been used.', 'code');
    const user: User = { created: info.created, ...(await findUser(archive, id)), id, admin: true, disabled: false };
    return { action: 'setup', detail: { user: id }, writes: [{ ...userKey(id), value: user }, ...writes] };
  });
  await archive.rows.delete(SETUP);
  return { ...info, token };
}
