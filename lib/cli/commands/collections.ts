import type { Command } from 'commander';
import { entriesOf, type InputOf } from '../../api/client.js';
import { collectionOption, restrictedOption, type Session } from '../session.js';
import { facts, formatBytes, write } from '../terminal.js';

type Details = Omit<InputOf<'updateCollection'>, 'collection'> & { private?: boolean };

const withDetails = (command: Command) =>
  command
    .argument('<name>')
    .option('--public', 'let anyone read it')
    .option('--private', 'let only its owner and those granted a role read it')
    .option('--title <text>')
    .option('--description <text>')
    .option('--full-text', 'index the text of what is ingested')
    .option('--no-full-text', 'index only titles and metadata');

export function collectionCommands(program: Command, session: Session): void {
  function detailsOf({ private: isPrivate, ...details }: Details) {
    if (isPrivate && details.public) session.usage('give either --public or --private');
    return { ...details, public: isPrivate ? false : details.public };
  }

  async function showRemoval(removal: { purgeAfter: string; job?: string }) {
    if (removal.job) await session.finish(await session.client(), removal.job);
    await session.show(removal, () =>
      removal.job ? 'Cleared.' : `Hidden. It can be restored until ${removal.purgeAfter}.`,
    );
  }

  const collection = program.command('collection').description('list, describe, change and remove collections');
  collection
    .command('list')
    .description('list collections')
    .option('--removed', 'list those that are removed and can be restored')
    .action(async (options: { removed?: boolean }) =>
      session.list(
        entriesOf(await session.client(), 'listCollections', options),
        (each) => ({
          name: each.name,
          visibility: each.public ? 'public' : 'private',
          role: each.role,
          title: each.title,
        }),
        'There are no collections. Make one with: fonds ingest -c NAME PATH',
      ),
    );
  collection
    .command('show')
    .description('describe a collection, with its totals')
    .argument('<name>')
    .addOption(restrictedOption())
    .action(async (name: string, options: { restricted?: boolean }) =>
      session.show(await (await session.client()).call('getCollection', { ...options, collection: name }), (shown) =>
        facts({ ...shown, bytes: shown.bytes && formatBytes(shown.bytes) }),
      ),
    );
  withDetails(collection.command('create').description('create an empty collection')).action(
    async (name: string, details: Details) =>
      session.show(await (await session.client()).call('createCollection', { name, ...detailsOf(details) })),
  );
  withDetails(collection.command('set').description('change a collection'))
    .option('--owner <user>', 'hand it to another user')
    .action(async (name: string, details: Details) =>
      session.show(
        await (await session.client()).call('updateCollection', { collection: name, ...detailsOf(details) }),
      ),
    );
  collection
    .command('remove')
    .description('hide a collection, and clear it after the grace period')
    .argument('<name>')
    .option('--now', 'clear it at once; this cannot be undone')
    .action(async (name: string, options: { now?: boolean }) =>
      showRemoval(await (await session.client()).call('removeCollection', { ...options, collection: name })),
    );
  collection
    .command('restore')
    .description('undo the removal of a collection')
    .argument('<name>')
    .action(async (name: string) =>
      session.show(await (await session.client()).call('restoreCollection', { collection: name })),
    );

  const container = program.command('container').description("list, fetch and remove a collection's files");
  const containerCommand = (name: string, description: string) =>
    container.command(name).description(description).addOption(collectionOption());
  containerCommand('list', 'list containers').action(async (options: { collection: string }) =>
    session.list(
      entriesOf(await session.client(), 'listContainers', options),
      ({ id, name, size, items, state, inPlace, indexed }) => ({
        id,
        name,
        size: formatBytes(size),
        items,
        state: [state, inPlace && 'in place', !indexed && 'not indexed'].filter(Boolean).join(', '),
      }),
      'The collection holds no containers.',
    ),
  );
  containerCommand('get', 'write a container to standard output, byte for byte')
    .argument('<id>')
    .addOption(restrictedOption())
    .action(async (id: string, options: { collection: string }) => {
      for await (const chunk of (
        await (await session.client()).call('containerContent', { ...options, container: id })
      ).stream())
        await write(chunk);
    });
  containerCommand('remove', 'hide a container, and clear it after the grace period')
    .argument('<id>')
    .option('--now', 'clear it at once; this cannot be undone')
    .option('--orphan-revisits', 'go ahead even if revisits lose their only original')
    .action(async (id: string, options: { collection: string }) =>
      showRemoval(await (await session.client()).call('removeContainer', { ...options, container: id })),
    );
  containerCommand('restore', 'undo the removal of a container')
    .argument('<id>')
    .action(async (id: string, options: { collection: string }) =>
      session.show(
        await (await session.client()).call('restoreContainer', { ...options, container: id }),
        () => 'Restored.',
      ),
    );
}
