import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import type { FileReference } from '../../api/operations/ingest.js';
import type { IngestResult } from '../../archive/ingest/job.js';
import { FondsError } from '../../errors.js';
import { type FoundFile, findFiles } from '../files.js';
import { ProgressBar } from '../progress.js';
import { collectionOption, EXIT, type Session } from '../session.js';
import { count, printable, tell } from '../terminal.js';

/** A request to a server has a limit on its size. */
const FILES_PER_REQUEST = 2000;

export async function ensureCollection(client: Client, name: string): Promise<void> {
  await client.call('createCollection', { name }).then(
    (created) => tell(`Created the private collection ${created.name}.`),
    (error) => (error instanceof FondsError && error.kind === 'conflict' ? undefined : Promise.reject(error)),
  );
}

/** Uploads files if there is a server. One that cannot be read is reported, and the others go on. */
export async function offerFiles(
  session: Session,
  client: Client,
  collection: string,
  files: FoundFile[],
): Promise<FileReference[]> {
  const bar = new ProgressBar();
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const offered: FileReference[] = [];
  let before = 0;
  for (const { path, size, optional } of files) {
    try {
      offered.push({
        ...(await client.offer(collection, path, (sent) => bar.show('upload', before + sent, total))),
        optional,
      });
    } catch (error) {
      if (!(error instanceof FondsError && error.publicMessage)) throw error;
      session.report({ level: 'failed', file: path, cause: error.message });
    }
    before += size;
  }
  bar.clear();
  return offered;
}

export function ingestCommands(program: Command, session: Session): void {
  program
    .command('ingest')
    .description('take WARC, ARC and WACZ files into a collection, which is created if it is new')
    .argument('<path...>', 'files or folders')
    .addOption(collectionOption())
    .option('--in-place', 'index the files where they lie, without copying them')
    .action(async (paths: string[], { collection, inPlace }: { collection: string; inPlace?: boolean }) => {
      if (inPlace && session.options.endpoint)
        session.usage('--in-place works on a local store, not through --endpoint');
      const found = findFiles(session, paths);
      if (found.length === 0) throw new FondsError('not-found', 'There is no file to ingest.');
      const client = await session.client('ingest');
      await ensureCollection(client, collection);
      const files = await offerFiles(session, client, collection, found);
      const containers: IngestResult['containers'] = [];
      const size = session.options.endpoint ? FILES_PER_REQUEST : files.length;
      for (let start = 0; start < files.length; start += size) {
        for (const { id } of (
          await client.call('ingest', { collection, files: files.slice(start, start + size), inPlace })
        ).jobs) {
          await session.finish(client, id);
          for (const container of ((await client.call('jobResult', { job: id })).result as IngestResult).containers)
            containers.push(container);
        }
      }
      if (containers.length === 0) session.exitCode = EXIT.failed;
      const added = containers.filter((container) => container.added);
      const items = added.reduce((sum, container) => sum + container.items, 0);
      const known =
        containers.length > added.length ? `; it already held ${count(containers.length - added.length, 'file')}` : '';
      await session.show({ collection, items, containers }, () =>
        printable(`Added ${count(items, 'item')} from ${count(added.length, 'file')} to ${collection}${known}.`),
      );
    });
}
