import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import { FondsError } from '../../errors.js';
import { findFiles, saveDownload } from '../files.js';
import { collectionOption, commaList, restrictedOption, type Session, wholeNumber } from '../session.js';
import { formatBytes, table } from '../terminal.js';

/** Downloads the files of a job that has succeeded. */
export async function saveFiles(session: Session, client: Client, job: string, out: string): Promise<void> {
  const { entries } = await client.call('listDatasetFiles', { job });
  const files = entries.map((file) => ({ ...file, path: join(out, basename(file.name)) }));
  for (const { name, path } of files) await saveDownload(await client.call('datasetFile', { job, name }), path);
  await session.show({ job, files }, () =>
    table(files.map(({ path, rows, size }) => ({ file: path, rows, size: formatBytes(size) }))),
  );
}

/** A store beside the output, where there is room for it, that lasts for this command alone. */
async function temporaryStore(session: Session, out: string): Promise<Client> {
  const home = await mkdtemp(join(out, '.fonds-'));
  session.atEnd(() => rm(home, { recursive: true, force: true }));
  const client = await session.localClient({ home, temporary: true, warm: 'derive-from-files' });
  await client.call('createCollection', { name: 'files' });
  return client;
}

interface DeriveOptions {
  collection?: string;
  out: string;
  threshold?: number;
  restricted?: boolean;
}

export function datasetCommands(program: Command, session: Session): void {
  program
    .command('derive')
    .description('make research datasets in one pass, from a collection or straight from files')
    .argument('<datasets>', 'ids joined by commas, or all; see: fonds datasets', commaList)
    .argument('[path...]', 'files or folders, instead of a collection')
    .addOption(collectionOption(false))
    .requiredOption('--out <dir>', 'the folder to write to')
    .option('--threshold <n>', 'the domain graph keeps pairs linked more often than this (default: 5)', wholeNumber)
    .addOption(restrictedOption())
    .action(async (datasets: string[], paths: string[], { collection, out, ...options }: DeriveOptions) => {
      if (Boolean(collection) === paths.length > 0) session.usage('give either a collection (-c) or paths');
      const files = collection
        ? undefined
        : findFiles(session, paths).map(({ path, optional }) => ({ path, optional }));
      if (files?.length === 0) throw new FondsError('not-found', 'There is no file to read.');
      await mkdir(out, { recursive: true });
      const client = await (files ? temporaryStore(session, out) : session.client('derive'));
      const { id } = await client.call('derive', { ...options, collection: collection ?? 'files', datasets, files });
      await session.finish(client, id, !files);
      await saveFiles(session, client, id, out);
    });

  program
    .command('datasets')
    .description('list the datasets that can be made')
    .action(async () => {
      const { entries } = await (await session.client()).call('listDatasets', {});
      await session.list(entries, ({ id, category, description }) => ({ id, category, description }), '');
    });
}
