import { readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import { FondsError } from '../../errors.js';
import type { Profile } from '../../tools/profile.js';
import { findFiles } from '../files.js';
import { collectionOption, type Session } from '../session.js';
import { count, formatBytes, table } from '../terminal.js';
import {
  type RunOptions,
  runRequest,
  type SelectionOptions,
  selectionRequest,
  withRunOptions,
  withSelectionOptions,
} from '../tool-options.js';
import { ensureCollection, offerFiles } from './ingest.js';

interface ProfileOptions extends RunOptions, SelectionOptions {
  tool?: string;
  operation?: string;
  saveFields?: boolean;
  reports?: boolean;
}

const CONFLICTS_SHOWN = 20;
const FILES_PER_REQUEST = 2000;

function profileText({ files, bytes, disputed, formats, sizes, validity, conflicts }: Profile): string {
  const tables = [
    formats.map((each) => ({
      files: each.files,
      size: formatBytes(each.bytes),
      type: each.mime,
      puid: each.puid,
      format: each.format,
      version: each.version,
    })),
    sizes.map((each) => ({ files: each.files, size: each.label })),
    validity.map((each) => ({ files: each.files, validity: each.label })),
    conflicts.slice(0, CONFLICTS_SHOWN).map((each) => ({
      files: each.files,
      disagreement: `${each.property}: ${each.values.map(({ source, value }) => `${value} (${source})`).join(', ')}`,
      example: each.example,
    })),
  ];
  const heading = `${count(files, 'file')}, ${formatBytes(bytes)}. Sources disagree on ${disputed}.`;
  return [heading, ...tables.filter((rows) => rows.length > 0).map(table)].join('\n\n');
}

/** From reports that FITS or ExifTool has written already, which need no store. */
async function profileOfReports(session: Session, paths: string[]): Promise<Profile> {
  const [{ Profiler }, { describedIn }, { readReport }] = await Promise.all([
    import('../../tools/profile.js'),
    import('../../tools/observations.js'),
    import('../../tools/values.js'),
  ]);
  const profiler = new Profiler();
  for (const { path } of findFiles(session, paths)) {
    const described = describedIn(await readReport(await readFile(path)));
    if (described.length === 0)
      session.report({ level: 'failed', file: path, cause: "it is neither sound FITS XML nor ExifTool's JSON" });
    for (const file of described) profiler.add({ ...file, name: file.name ?? path });
  }
  return profiler.profile;
}

async function takeIn(session: Session, client: Client, collection: string, paths: string[]): Promise<void> {
  const found = findFiles(session, paths);
  if (found.length === 0) throw new FondsError('not-found', 'There is no file to ingest.');
  await ensureCollection(client, collection);
  const files = await offerFiles(session, client, collection, found);
  while (files.length > 0) {
    const { jobs } = await client.call('ingest', { collection, files: files.splice(0, FILES_PER_REQUEST) });
    for (const { id } of jobs) await session.finish(client, id);
  }
}

export function profileCommands(program: Command, session: Session): void {
  withRunOptions(
    withSelectionOptions(
      program
        .command('profile')
        .description("count a collection's formats, versions, sizes and validity, and show where tools disagree")
        .argument('[path...]', 'files to ingest into the collection first')
        .addOption(collectionOption(false))
        .option('--tool <name>', "also ask this tool, which must give ExifTool's JSON or FITS XML")
        .option('--operation <name>', 'if the tool has several')
        .option('--save-fields', 'write puid, format and validity to the items, as searchable fields')
        .option('--reports', 'the paths are reports from FITS or ExifTool: profile those, and no collection'),
    ),
  ).action(async (paths: string[], options: ProfileOptions) => {
    const { collection, tool, operation, saveFields, reports } = options;
    if (reports ? collection || paths.length === 0 : !collection)
      session.usage('give either a collection (-c), or --reports and paths');
    if (reports) return session.show(await profileOfReports(session, paths), profileText);
    const request = { ...runRequest(options), ...selectionRequest(options), tool, operation, saveFields };
    const client = await session.client('profile');
    if (paths.length > 0) await takeIn(session, client, collection, paths);
    const { id } = await client.call('startProfile', request);
    await session.finish(client, id);
    await session.show({ job: id, ...(await client.call('contentProfile', { job: id })) }, profileText);
  });
}
