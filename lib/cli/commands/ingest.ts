import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import type { FileReference } from '../../api/operations/ingest.js';
import type { Job } from '../../api/operations/jobs.js';
import type { IngestResult } from '../../archive/ingest/job.js';
import { FondsError } from '../../errors.js';
import type { PackageIngestResult } from '../../packages/ingest-job.js';
import { type FoundFile, findFiles, isPackageFolder } from '../files.js';
import { ProgressBar } from '../progress.js';
import { collectionOption, EXIT, type Session } from '../session.js';
import { count, facts, printable, tell } from '../terminal.js';

/** A request to a server has a limit on its size. */
const FILES_PER_REQUEST = 2000;

export async function ensureCollection(client: Client, name: string): Promise<void> {
  await client.call('createCollection', { name }).then(
    (created) => tell(`Created the private collection ${created.name}.`),
    (error) => (error instanceof FondsError && error.kind === 'conflict' ? undefined : Promise.reject(error)),
  );
}

/** A server cannot read a folder, so it is sent as a tar file. */
async function withSendable<T>(
  session: Session,
  { path, isFolder }: FoundFile,
  plain: boolean | undefined,
  send: (path: string) => Promise<T>,
): Promise<T> {
  if (!isFolder || !session.options.endpoint) return send(path);
  const { folderTar } = await import('../../packages/writing/folder-tar.js');
  const scratch = await mkdtemp(join(tmpdir(), 'fonds-'));
  try {
    const tar = join(scratch, `${basename(path)}.tar`);
    await writeFile(tar, folderTar(path, plain));
    return await send(tar);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Uploads files if there is a server. One that cannot be read is reported, and the others go on. */
export async function offerFiles(
  session: Session,
  client: Client,
  collection: string,
  files: FoundFile[],
  plain?: boolean,
): Promise<FileReference[]> {
  const bar = new ProgressBar();
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const offered: FileReference[] = [];
  let before = 0;
  for (const file of files) {
    const show = (sent: number) => bar.show('upload', before + sent, Math.max(total, before + sent));
    try {
      const reference = await withSendable(session, file, plain, (path) => client.offer(collection, path, show));
      offered.push({ ...reference, optional: file.optional });
    } catch (error) {
      if (!(error instanceof FondsError && (error.publicMessage || file.isFolder))) throw error;
      session.report({ level: 'failed', file: file.path, cause: error.message });
    }
    before += file.size;
  }
  bar.clear();
  return offered;
}

/** The depositor's receipt for a package that a job has stored, told in a line or two. */
export async function receiptOf(client: Client, collection: string, id: string) {
  const receipt = await client.call('packageReceipt', { collection, package: id });
  const { state } = await client.call('getPackage', { collection, package: id });
  tell(`${receipt.delivery} is the package ${id}: ${count(receipt.files, 'file')}, stored and verified.`);
  if (state === 'held') tell(`It is for curators alone until: fonds package release -c ${collection} ${id}`);
  return { id, state, ...receipt };
}

interface IngestOptions {
  collection: string;
  inPlace?: boolean;
  package?: boolean;
}

export function ingestCommands(program: Command, session: Session): void {
  program
    .command('ingest')
    .description('take web archives, SIPs, bags, and tar or ZIP files into a collection, which is created if it is new')
    .argument('<path...>', 'files or folders')
    .addOption(collectionOption())
    .option('--in-place', 'index web archives where they lie, without copying them')
    .option('--package', 'take each folder as one package, even if it is no SIP or bag')
    .action(async (paths: string[], { collection, inPlace, package: whole }: IngestOptions) => {
      if (inPlace && session.options.endpoint)
        session.usage('--in-place works on a local store, not through --endpoint');
      const found = findFiles(session, paths, whole ? () => true : isPackageFolder);
      if (found.length === 0) throw new FondsError('not-found', 'There is no file to ingest.');
      const client = await session.client('ingest');
      await ensureCollection(client, collection);
      const files = await offerFiles(session, client, collection, found);
      const containers: IngestResult['containers'] = [];
      const packages: Awaited<ReturnType<typeof receiptOf>>[] = [];
      async function follow({ id, type }: Job): Promise<void> {
        if (inPlace && type === 'ingest-package')
          tell('A package is always copied into the store, even with --in-place.');
        await session.finish(client, id);
        const result = (await client.call('jobResult', { job: id })).result as PackageIngestResult;
        for (const container of result.containers) containers.push(container);
        if (result.package && result.containers.length > 0)
          packages.push(await receiptOf(client, collection, result.package));
      }
      const size = session.options.endpoint ? FILES_PER_REQUEST : files.length;
      for (let start = 0; start < files.length; start += size) {
        const { jobs } = await client.call('ingest', { collection, files: files.slice(start, start + size), inPlace });
        for (const job of jobs) {
          // One job that fails must not end the others, which run in this process.
          await follow(job).catch((error) => {
            if (jobs.length === 1 || !(error instanceof FondsError)) throw error;
            tell(`error: ${error.message}`);
            session.exitCode = EXIT.failed;
          });
        }
      }
      if (containers.length === 0) {
        session.exitCode = EXIT.failed;
        if (found.every(({ optional }) => optional))
          tell('To keep a folder of other files as a package, add --package.');
      }
      const added = containers.filter((container) => container.added);
      const items = added.reduce((sum, container) => sum + container.items, 0);
      const known =
        containers.length > added.length ? `; it already held ${count(containers.length - added.length, 'file')}` : '';
      await session.show({ collection, items, containers, ...(packages.length > 0 && { packages }) }, () =>
        [
          ...packages.map((receipt) => `${facts({ ...receipt, id: undefined, checksums: undefined })}\n`),
          printable(`Added ${count(items, 'item')} from ${count(added.length, 'file')} to ${collection}${known}.`),
        ].join('\n'),
      );
    });
}
