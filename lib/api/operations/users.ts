import * as z from 'zod';
import { createToken, listTokens, revokeToken, useSetupCode } from '../../archive/tokens.js';
import { findUser, type Principal, saveUser, USERS, type User } from '../../archive/users.js';
import { FondsError } from '../../errors.js';
import { after, cursor, done, input, limit, operation, page, pageOf, user } from '../operation.js';

const UserSchema = z
  .object({
    id: z.string(),
    name: z.string().optional(),
    admin: z.boolean(),
    disabled: z.boolean(),
    created: z.string(),
  })
  .meta({ id: 'User' });
const TokenSchema = z
  .object({ id: z.string(), user: z.string(), name: z.string(), created: z.string(), expires: z.string().optional() })
  .meta({ id: 'Token' });
const NewToken = TokenSchema.extend({ token: z.string().describe('Shown only this once') });

const forUser = user.optional().describe('Another user than the caller. For administrators.');

function tokenHolder(principal: Principal, named: string | undefined): string {
  if (named && named !== principal.user && !principal.admin)
    throw new FondsError('forbidden', "Only an administrator may manage another user's tokens.", 'user');
  if (!named && principal.local) throw new FondsError('invalid', 'Say which user the token is for.', 'user');
  return named ?? principal.user ?? '';
}

export const userOperations = {
  whoAmI: operation({
    method: 'GET',
    path: '/me',
    summary: 'See who the caller is',
    rule: 'user',
    input: input({}),
    output: UserSchema.pick({ id: true, name: true, admin: true }),
    run: async ({ archive, actor, principal }) => ({
      id: actor,
      name: (await findUser(archive, actor))?.name,
      admin: principal.admin,
    }),
  }),

  setup: operation({
    method: 'POST',
    path: '/setup',
    summary: 'Become the first administrator, with the one-time code that the server printed',
    rule: 'anyone',
    input: input({ code: z.string().max(200), user }),
    output: NewToken,
    run: ({ archive }, given) => useSetupCode(archive, given.code, given.user),
  }),

  listUsers: operation({
    method: 'GET',
    path: '/users',
    summary: 'List users',
    rule: 'admin',
    input: input({ cursor, limit: limit() }),
    output: page(UserSchema),
    run: ({ archive }, query) =>
      pageOf(archive.ledger.list<User>(USERS, after(query.cursor)), query.limit, ({ id }) => id),
  }),

  saveUser: operation({
    method: 'PUT',
    path: '/users/{user}',
    summary: 'Create or change a user. One who will sign in by OpenID Connect has their e-mail address as id.',
    rule: 'admin',
    input: input({
      user,
      name: z.string().max(200).optional(),
      admin: z.boolean().optional(),
      disabled: z.boolean().optional(),
    }),
    output: UserSchema,
    run: ({ archive, actor }, { user: id, ...details }) => saveUser(archive, actor, id, details),
  }),

  listTokens: operation({
    method: 'GET',
    path: '/tokens',
    summary: 'List API tokens',
    rule: 'user',
    input: input({ user: forUser }),
    output: page(TokenSchema),
    run: async ({ archive, principal }, query) => ({
      entries: await listTokens(archive, tokenHolder(principal, query.user)),
    }),
  }),

  createToken: operation({
    method: 'POST',
    path: '/tokens',
    summary: 'Create an API token',
    rule: 'user',
    input: input({
      name: z.string().trim().min(1).max(200),
      user: forUser,
      days: z.number().positive().max(3650).optional().describe('Default: it lasts until it is revoked'),
    }),
    output: NewToken,
    run: ({ archive, actor, principal }, given) =>
      createToken(archive, actor, tokenHolder(principal, given.user), given.name, given.days),
  }),

  revokeToken: operation({
    method: 'DELETE',
    path: '/tokens/{token}',
    summary: "Revoke one's own token or, as an administrator, anyone's",
    rule: 'user',
    input: input({ token: z.string().describe('The id of the token, not the token itself') }),
    output: done,
    run: ({ archive, principal }, { token }) => revokeToken(archive, principal, token).then(() => ({})),
  }),
};
