import { type Command, Option } from 'commander';
import { entriesOf, type InputOf } from '../../api/client.js';
import { collectionOption, positiveNumber, type Session } from '../session.js';
import { count, facts } from '../terminal.js';
import { saveFiles } from './datasets.js';

export function jobCommands(program: Command, session: Session): void {
  const job = program.command('job').description('follow, cancel, retry and rerun jobs');
  const jobCommand = (name: string, description: string) => job.command(name).description(description).argument('<id>');
  const show = async (id: string) =>
    session.show(await (await session.client()).call('getJob', { job: id }), (shown) =>
      facts({ ...shown, stage: shown.stages[shown.stage], problems: undefined }),
    );
  const finish = async (id: string) => {
    await session.finish(await session.client(), id);
    await show(id);
  };

  job
    .command('list')
    .description('list jobs, newest first')
    .addOption(collectionOption(false))
    .addOption(new Option('--state <state>').choices(['queued', 'running', 'succeeded', 'failed', 'cancelled']))
    .option('--limit <n>', 'the most to list (default: 50)', positiveNumber)
    .action(async (options: InputOf<'listJobs'>) => {
      const { entries } = await (await session.client()).call('listJobs', options);
      await session.list(
        entries,
        ({ id, type, collection, owner, state, submitted }) => ({ id, type, collection, owner, state, submitted }),
        'There are no jobs.',
      );
    });
  jobCommand('show', 'describe a job').action(show);
  jobCommand('wait', 'follow a job until it ends').action(finish);
  jobCommand('problems', 'list all that a job found damaged, refused, skipped or cut').action(async (id: string) =>
    session.list(
      entriesOf(await session.client(), 'jobProblems', { job: id }),
      ({ level, file, offset, cause }) => ({ level, file, offset, cause }),
      'The job had no problems.',
    ),
  );
  jobCommand('download', 'save the files that a job has made')
    .requiredOption('--out <dir>', 'the folder to write to')
    .action(async (id: string, { out }: { out: string }) => saveFiles(session, await session.client(), id, out));
  jobCommand('link', 'make a link to one of its files, for curl or a notebook')
    .argument('<file>')
    .action(async (id: string, name: string) =>
      session.show(
        await (await session.client()).call('createLink', { operation: 'datasetFile', input: { job: id, name } }),
        ({ url }) => url,
      ),
    );
  jobCommand('cancel', 'stop a job').action(async (id: string) =>
    show((await (await session.client()).call('cancelJob', { job: id })).id),
  );
  jobCommand('delete', 'delete a job that has ended, with the files that it made').action(async (id: string) =>
    session.show(await (await session.client()).call('deleteJob', { job: id }), () => 'Deleted.'),
  );
  jobCommand('retry', 'take up a failed or cancelled job').action(async (id: string) =>
    finish((await (await session.client()).call('retryJob', { job: id })).id),
  );
  jobCommand('rerun', 'run a job again, on the collection as it is now').action(async (id: string) =>
    finish((await (await session.client()).call('rerunJob', { job: id })).id),
  );

  program
    .command('rebuild')
    .description('restore the rows and fill a new search index from the stored objects; run it again to resume')
    .action(async () => {
      const client = await session.client('rebuild');
      const { id } = await client.call('rebuild', {});
      await session.finish(client, id);
      const result = (await client.call('jobResult', { job: id })).result as { containers: number };
      await session.show(result, ({ containers }) => `Rebuilt from ${count(containers, 'container')}.`);
    });

  program
    .command('purge')
    .description('clear what was removed and is past its grace period, as a server does by itself')
    .action(async () => {
      const client = await session.client();
      const { jobs } = await client.call('purge', {});
      for (const { id } of jobs) await session.finish(client, id);
      await session.show({ cleared: jobs.length }, () => `Cleared ${count(jobs.length, 'removal')}.`);
    });
}
