import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type Command, Option } from 'commander';
import { type Client, entriesOf, type InputOf } from '../../api/client.js';
import { FondsError } from '../../errors.js';
import { findFiles, saveDownload } from '../files.js';
import { collectionOption, commaList, restrictedOption, type Session, wholeNumber } from '../session.js';
import { formatBytes, table } from '../terminal.js';

/** Downloads the files of a job that has succeeded, and the manifest of each dataset. `as` renames an only file. */
export async function saveFiles(
  session: Session,
  client: Client,
  job: string,
  out: string,
  as?: string,
): Promise<void> {
  const { entries } = await client.call('listDatasetFiles', { job });
  const files = entries.map((file) => ({ ...file, path: join(out, as ?? basename(file.name)) }));
  for (const { name, path } of files) await saveDownload(await client.call('datasetFile', { job, name }), path);
  for (const dataset of new Set(files.map((file) => file.dataset).filter((id) => id !== 'export'))) {
    const manifest = await client.call('datasetManifest', { job, dataset });
    await writeFile(join(out, `${basename(dataset)}.manifest.json`), `${JSON.stringify(manifest, null, 2)}\n`);
  }
  await session.show({ job, files }, () =>
    table(files.map(({ path, rows, size }) => ({ file: path, rows, size: formatBytes(size) }))),
  );
}

/** A store beside the output, where there is room for it, that lasts for this command alone. */
async function temporaryStore(session: Session, out: string, warm?: string): Promise<Client> {
  const home = await mkdtemp(join(out, '.fonds-'));
  session.atEnd(() => rm(home, { recursive: true, force: true }));
  const client = await session.localClient({ home, temporary: true, warm });
  await client.call('createCollection', { name: 'files' });
  return client;
}

type DeriveOptions = Omit<InputOf<'derive'>, 'collection' | 'datasets'> & { collection?: string; out: string };

/** An option whose choices may be typed in any letter case. */
export const choiceOption = (flags: string, description: string, choices: string[]): Option => {
  const option = new Option(flags, description).choices(choices);
  const check = option.parseArg;
  return option.argParser((value, earlier) => check?.(value.trim().toLowerCase(), earlier));
};

function resultCommands(program: Command, session: Session): void {
  const result = program.command('result').description('see and save what dataset jobs and exports have made');
  result
    .command('list')
    .description("list a collection's dataset jobs")
    .addOption(collectionOption())
    .action(async ({ collection }: { collection: string }) =>
      session.list(
        entriesOf(await session.client(), 'listDatasetRuns', { collection }),
        ({ job, datasets, example }) => ({
          job: job.id,
          submitted: job.submitted,
          state: job.state,
          run: example ? 'example' : 'full',
          datasets: datasets.join(','),
        }),
        'No dataset has been made from this collection.',
      ),
    );
  result
    .command('save')
    .description("download a job's files")
    .argument('<job>')
    .requiredOption('--out <dir>', 'the folder to write to')
    .action(async (job: string, { out }: { out: string }) => saveFiles(session, await session.client(), job, out));
  const ofDataset = (name: string, description: string) =>
    result.command(name).description(description).argument('<job>').argument('<dataset>');
  ofDataset('preview', 'show the first 100 rows').action(async (job: string, dataset: string) => {
    const preview = await (await session.client()).call('datasetPreview', { job, dataset });
    await session.show(preview, ({ columns, rows }) =>
      table(rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]?.slice(0, 60)])))),
    );
  });
  ofDataset('chart', 'show the data of the chart').action(async (job: string, dataset: string) => {
    const chart = await (await session.client()).call('datasetChart', { job, dataset });
    await session.show(chart, ({ kind, values, edges }) => table(kind === 'network' ? edges : values));
  });
  ofDataset('spreadsheet', 'save a table as CSV that is safe to open in a spreadsheet program')
    .requiredOption('--out <file>', 'the file to write')
    .action(async (job: string, dataset: string, { out }: { out: string }) => {
      await saveDownload(await (await session.client()).call('datasetSpreadsheet', { job, dataset }), out);
      await session.show({ path: out });
    });
}

export function datasetCommands(program: Command, session: Session): void {
  program
    .command('derive')
    .description('make research datasets in one pass, from a collection or straight from files')
    .argument('<datasets>', 'ids joined by commas, or all; see: fonds datasets', commaList)
    .argument('[path...]', 'files or folders, instead of a collection')
    .addOption(collectionOption(false))
    .requiredOption('--out <dir>', 'the folder to write to')
    .option('--example', 'use a small sample that has every type of each dataset')
    .addOption(
      choiceOption('--format <format>', 'of tables (default: csv); gexf adds that form of each graph', [
        'csv',
        'parquet',
        'gexf',
      ]),
    )
    .addOption(
      choiceOption('--group-by <unit>', 'what domain-frequency and domain-graph count by (default: domain)', [
        'domain',
        'host',
      ]),
    )
    .option('--elements <names>', 'take the text of web-pages only from these HTML elements, such as h1,p', commaList)
    .option('--main-text', 'leave menus, footers and the like out of the text of web-pages')
    .option('--page-limit <bytes>', 'read only this much of a page for text and links (default: 16 MiB)', wholeNumber)
    .option('--threshold <n>', 'the domain graph keeps pairs linked more often than this (default: 5)', wholeNumber)
    .addOption(restrictedOption())
    .action(async (datasets: string[], paths: string[], { collection, out, ...options }: DeriveOptions) => {
      if (Boolean(collection) === paths.length > 0) session.usage('give either a collection (-c) or paths');
      const files = collection
        ? undefined
        : findFiles(session, paths).map(({ path, optional }) => ({ path, optional }));
      if (files?.length === 0) throw new FondsError('not-found', 'There is no file to read.');
      await mkdir(out, { recursive: true });
      // Only the threads of the full queue are started ahead.
      const warm = options.example ? undefined : files ? 'derive-from-files' : 'derive';
      const client = await (files ? temporaryStore(session, out, warm) : session.client(warm));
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

  resultCommands(program, session);
}
