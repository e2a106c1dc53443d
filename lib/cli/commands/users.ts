import type { Command } from 'commander';
import { entriesOf, type InputOf } from '../../api/client.js';
import { positiveNumber, type Session } from '../session.js';

export function userCommands(program: Command, session: Session): void {
  const user = program.command('user').description('manage users');
  user
    .command('list')
    .description('list users')
    .action(async () =>
      session.list(
        entriesOf(await session.client(), 'listUsers', {}),
        ({ id, name, admin, disabled }) => ({ id, name, admin, disabled }),
        'There are no users.',
      ),
    );
  user
    .command('set')
    .description('create or change a user')
    .argument('<id>', 'a name or e-mail address')
    .option('--name <text>')
    .option('--admin', 'make them an administrator')
    .option('--no-admin')
    .option('--disabled', 'keep them from signing in')
    .option('--no-disabled')
    .action(async (id: string, details: Omit<InputOf<'saveUser'>, 'user'>) =>
      session.show(await (await session.client()).call('saveUser', { ...details, user: id })),
    );
  user
    .command('me')
    .description('show who the commands run as')
    .action(async () => session.show(await (await session.client()).call('whoAmI', {})));

  const token = program.command('token').description('manage API tokens');
  const forUser = ['--user <id>', 'the user, if not yourself'] as const;
  token
    .command('list')
    .description('list tokens')
    .option(...forUser)
    .action(async (options: InputOf<'listTokens'>) =>
      session.list(
        entriesOf(await session.client(), 'listTokens', options),
        ({ id, name, created, expires }) => ({ id, name, created, expires }),
        'There are no tokens.',
      ),
    );
  token
    .command('create')
    .description('create a token, and print it this once')
    .argument('<name>', 'what it is for')
    .option(...forUser)
    .option('--days <n>', 'how long it lasts (default: until it is revoked)', positiveNumber)
    .action(async (name: string, options: Omit<InputOf<'createToken'>, 'name'>) =>
      session.show(
        await (await session.client()).call('createToken', { ...options, name }),
        (created) => created.token,
      ),
    );
  token
    .command('revoke')
    .description('revoke a token')
    .argument('<id>')
    .action(async (id: string) =>
      session.show(await (await session.client()).call('revokeToken', { token: id }), () => 'Revoked.'),
    );
}
