import { Argument, type Command } from 'commander';
import { entriesOf, type InputOf } from '../../api/client.js';
import { collectionOption, positiveNumber, type Session } from '../session.js';

type Maybe = { collection?: string };

export function accessCommands(program: Command, session: Session): void {
  const grant = program.command('grant').description('give users a role in a collection');
  const grantCommand = (name: string, description: string) =>
    grant.command(name).description(description).addOption(collectionOption());
  grantCommand('list', 'list who has a role').action(async (options: { collection: string }) =>
    session.list(
      entriesOf(await session.client(), 'listGrants', options),
      (each) => each,
      'Nobody has been given a role.',
    ),
  );
  grantCommand('set', 'make a user a reader or a curator')
    .argument('<user>')
    .addArgument(new Argument('<role>').choices(['reader', 'curator']))
    .action(async (user: string, role: 'reader' | 'curator', options: { collection: string }) =>
      session.show(await (await session.client()).call('setGrant', { ...options, user, role })),
    );
  grantCommand('revoke', "take a user's role away")
    .argument('<user>')
    .action(async (user: string, options: { collection: string }) =>
      session.show(await (await session.client()).call('revokeGrant', { ...options, user }), () => 'Revoked.'),
    );

  const restriction = program
    .command('restriction')
    .description('close parts of a collection or, without -c, some content in every collection');
  const restrictionCommand = (name: string, description: string) =>
    restriction.command(name).description(description).addOption(collectionOption(false));
  restrictionCommand('list', 'list restrictions').action(async ({ collection }: Maybe) => {
    const client = await session.client();
    await session.list(
      collection
        ? entriesOf(client, 'listRestrictions', { collection })
        : entriesOf(client, 'listGlobalRestrictions', {}),
      ({ id, until, reason, author, created: _, collection: __, ...scope }) => ({
        id,
        closes:
          Object.entries(scope)
            .flatMap((pair) => (pair[1] ? [pair.join(' ')] : []))
            .join(', ') || 'everything',
        until,
        author,
        reason,
      }),
      'There are no restrictions.',
    );
  });
  restrictionCommand('add', 'close the items that meet all the conditions given')
    .requiredOption('--reason <text>')
    .option('--url-prefix <url>', 'a URL and all below it; *.example.org takes in subdomains')
    .option('--item <id>')
    .option('--package <id>')
    .option('--digest <digest>', 'such as sha1:...')
    .option('--from <date>', 'captured on or after this date')
    .option('--to <date>', 'captured on or before this date')
    .option('--until <date>', 'an embargo: it lifts itself on this date')
    .action(async (options: InputOf<'addRestriction'> & { digest: string }) => {
      if (!options.collection && !options.digest)
        session.usage('give a collection (-c), or a --digest to close in every collection');
      await session.show(
        await (await session.client()).call(options.collection ? 'addRestriction' : 'addGlobalRestriction', options),
      );
    });
  restrictionCommand('lift', 'lift a restriction')
    .argument('<id>', '', positiveNumber)
    .action(async (id: number, { collection }: Maybe) => {
      const client = await session.client();
      await session.show(
        await (collection
          ? client.call('liftRestriction', { collection, id })
          : client.call('liftGlobalRestriction', { id })),
        () => 'Lifted.',
      );
    });

  program
    .command('audit')
    .description('read the log of changes to access and of removals, newest first')
    .addOption(collectionOption(false))
    .action(async ({ collection }: Maybe) => {
      const client = await session.client();
      await session.list(
        collection ? entriesOf(client, 'collectionAudit', { collection }) : entriesOf(client, 'audit', {}),
        (entry) => ({
          time: entry.time,
          actor: entry.actor,
          action: entry.action,
          collection: entry.collection,
          detail: JSON.stringify(entry.detail),
        }),
        'Nothing has been changed.',
      );
    });
}
