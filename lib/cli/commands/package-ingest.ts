import { readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type { Client, InputOf } from '../../api/client.js';
import { FondsError, messageOf } from '../../errors.js';
import type { Description } from '../../formats/descriptive.js';
import type { PackageIngestResult } from '../../packages/ingest-job.js';
import { findFiles } from '../files.js';
import { collectionOption, repeated, type Session } from '../session.js';
import { printable, tell } from '../terminal.js';
import { ensureCollection, offerFiles, receiptOf } from './ingest.js';
import { descriptionIn, pairOf, withDescription } from './package-making.js';

interface Options {
  collection: string;
}

async function showState(session: Session, client: Client, collection: string, id: string): Promise<void> {
  const found = await client.call('getPackage', { collection, package: id });
  const { state, ingest, nextTasks } = found;
  const next =
    state === 'paused' ? ` after ${ingest?.lastTask ?? 'its delivery'}. Next: ${nextTasks.join(' or ')}` : '';
  await session.show(found, () => printable(`The package ${found.id} is ${state}${next}.`));
}

async function followIngest(session: Session, client: Client, collection: string, job: string): Promise<void> {
  await session.finish(client, job);
  const { package: id, containers } = (await client.call('jobResult', { job })).result as PackageIngestResult;
  if (id && containers.length > 0) await receiptOf(client, collection, id);
  if (id) await showState(session, client, collection, id);
}

async function readSettings(path: string): Promise<object> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    throw new FondsError('invalid', `${path} cannot be read as JSON: ${messageOf(error)}`);
  }
}

export function packageIngestCommands(parent: Command, session: Session): void {
  const command = (name: string, description: string) =>
    parent.command(name).description(description).addOption(collectionOption());

  command('deposit', 'ingest one file or folder as a package, perhaps only up to a task')
    .argument('<path>')
    .option('--until <task>', 'stop after this task')
    .option('--plain', 'keep it as plain files, without validating it as a SIP or bag')
    .action(async (path: string, { collection, ...options }: Options & { until?: string; plain?: boolean }) => {
      const found = findFiles(session, [path], () => true);
      if (found.length === 0) return;
      const client = await session.client('ingest-package');
      await ensureCollection(client, collection);
      for (const file of await offerFiles(session, client, collection, found, options.plain))
        await followIngest(
          session,
          client,
          collection,
          (await client.call('depositPackage', { collection, file, ...options })).id,
        );
    });

  command('continue', 'go on with an ingest that was stopped or has failed')
    .argument('<package>')
    .option('--step', 'run only the next task')
    .option('--from <task>', 'begin with this task, where several may come next')
    .option('--until <task>', 'stop after this task')
    .action(
      async (
        id: string,
        { collection, step, from, until }: Options & { step?: boolean; from?: string; until?: string },
      ) => {
        if (step && until) session.usage('give --step or --until, not both');
        const client = await session.client('ingest-package');
        const last = step
          ? (from ?? (await client.call('getPackage', { collection, package: id })).nextTasks[0])
          : until;
        const job = await client.call('continuePackage', { collection, package: id, from, until: last });
        await followIngest(session, client, collection, job.id);
      },
    );

  command('rollback', 'undo the tasks of an unfinished ingest, or give the package up')
    .argument('<package>')
    .option('--to <task>', 'the last task to keep (default: keep nothing)')
    .action(async (id: string, { collection, to }: Options & { to?: string }) => {
      const client = await session.client();
      await session.finish(client, (await client.call('rollBackPackage', { collection, package: id, to })).id);
      if (to) await showState(session, client, collection, id);
      else tell(`Gave up the package ${id}. Nothing of it is kept.`);
    });

  parent
    .command('tasks')
    .description('list the tasks that take a delivery to an AIP')
    .action(async () => {
      const { entries } = await (await session.client()).call('listPackageTasks', {});
      await session.list(entries, ({ name, after, summary }) => ({ task: name, after: after.join(', '), summary }), '');
    });

  command('release', 'open a new package of a public collection to readers')
    .argument('<package>')
    .action(async (id: string, { collection }: Options) => {
      const client = await session.client();
      await client.call('releasePackage', { collection, package: id });
      await showState(session, client, collection, id);
    });

  withDescription(
    command('correct', 'correct metadata in a new version; an empty value removes one').option(
      '--title <text>',
      'the title of the package',
    ),
  )
    .argument('<package>')
    .option('--field <name=value>', "one of the collection's own fields; may be repeated", repeated)
    .option('--note <text>', 'why; readers see it')
    .action(
      async (id: string, options: Options & Description & { field?: string[]; parent?: string; note?: string }) => {
        const { collection, parent: within, note } = options;
        const fields = new Map<string, string[]>();
        for (const [name, value] of (options.field ?? []).map((text) => pairOf(session, '--field', text)))
          fields.set(name, [...(fields.get(name) ?? []), value].filter(Boolean));
        const client = await session.client('correct-package');
        const given = { description: descriptionIn(options), fields: Object.fromEntries(fields), parent: within, note };
        const { id: job } = await client.call('correctPackage', { collection, package: id, ...given });
        await session.finish(client, job);
        const result = (await client.call('jobResult', { job })).result as { package: string; version: number };
        await session.show(result, () => `The package ${result.package} is now at version ${result.version}.`);
      },
    );

  command('settings', "show a collection's scanner, migration rules and own fields, or set them from a JSON file")
    .argument('[file]')
    .action(async (path: string | undefined, { collection }: Options) => {
      const given = path && ((await readSettings(path)) as Omit<InputOf<'setPackageSettings'>, 'collection'>);
      const client = await session.client();
      if (given) await ensureCollection(client, collection);
      const settings = await (given
        ? client.call('setPackageSettings', { ...given, collection })
        : client.call('getPackageSettings', { collection }));
      await session.show(settings, () => JSON.stringify(settings, undefined, 2));
    });
}
