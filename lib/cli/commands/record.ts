import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import { FondsError } from '../../errors.js';
import { saveDownload } from '../files.js';
import { collectionOption, commaList, repeated, type Session, wholeNumber } from '../session.js';
import { count, printable, tell } from '../terminal.js';
import { ensureCollection } from './ingest.js';

interface RecordOptions {
  collection: string;
  port: number;
  listen?: string;
  never?: string[];
  neverFile?: string;
}

const PASSWORD_LENGTH = 12;

/** Throws unless the whole file is taken in, since the caller may then delete it. */
async function ingestFile(client: Client, collection: string, path: string): Promise<void> {
  const { jobs } = await client.call('ingest', { collection, files: [await client.offer(collection, path)] });
  for (const { id } of jobs) {
    const { state, error, problems } = await client.wait(id);
    const refusal = problems.find(({ level }) => level === 'failed');
    if (state !== 'succeeded' || refusal)
      throw new FondsError('conflict', error ?? refusal?.cause ?? `The job was ${state}.`);
  }
}

/** A revisit must name a full capture. After this many in a row, the body is stored again. */
const REVISIT_LIMIT = 100;

async function earlierCaptures(client: Client, collection: string, url: string) {
  const { entries } = await client.call('listCaptures', {
    collection,
    url,
    match: 'exact',
    reverse: true,
    limit: REVISIT_LIMIT,
  });
  return entries.filter(({ kind, truncated }) => kind === 'capture' && !truncated);
}

export function recordCommands(program: Command, session: Session): void {
  program
    .command('link')
    .description("print the address at which a browser can see an archived page; a private one's lasts 5 minutes")
    .argument('<url>')
    .addOption(collectionOption())
    .option('--at <timestamp>', 'the time to see it at (default: the latest capture)')
    .option('--calendar', 'lead to the list of its captures')
    .action(async (url: string, options: { collection: string; at?: string; calendar?: boolean }) => {
      if (!session.options.endpoint)
        session.usage('links are made by a server: run `fonds serve`, and give --endpoint');
      await session.show(await (await session.client()).call('replayLink', { ...options, url }), (link) => link.url);
    });

  program
    .command('record')
    .description('run a proxy that writes what you browse into a collection, which is created if it is new')
    .addOption(collectionOption())
    .option('--port <port>', 'of the proxy', wholeNumber, 8082)
    .option('--listen <address>', 'serve other devices too, with the password in FONDS_PROXY_PASSWORD')
    .option(
      '--never <sites>',
      'sites never to record, joined by commas; may be repeated',
      (text, earlier: string[] = []) => [...earlier, ...commaList(text)],
    )
    .option('--never-file <path>', 'a list of such sites, besides the standing one')
    .action(async ({ collection: name, port, listen, never = [], neverFile }: RecordOptions) => {
      const password = process.env.FONDS_PROXY_PASSWORD || undefined;
      if (listen !== undefined && (password?.length ?? 0) < PASSWORD_LENGTH)
        session.usage(`--listen needs a password of at least ${PASSWORD_LENGTH} characters in FONDS_PROXY_PASSWORD`);
      const { home, endpoint = '' } = session.options;
      const collection = name.toLowerCase();
      // Batches are small, and each further thread would only take memory.
      const client = await (endpoint ? session.client() : session.localClient({ workers: 1, warm: 'ingest' }));
      await ensureCollection(client, collection);
      const { role, public: isPublic, isSubCollection } = await client.call('getCollection', { collection });
      if (role === 'reader' || isSubCollection) throw new FondsError('forbidden', `You cannot add to ${collection}.`);
      if (isPublic) tell(`${collection} is public: anyone can read what you record in it.`);
      const [{ startRecorder }, { default: envPaths }] = await Promise.all([
        import('../../recorder/recorder.js'),
        import('env-paths'),
      ]);
      const host = listen || '127.0.0.1';
      const recorder = await startRecorder({
        folder: resolve(home || envPaths('fonds', { suffix: '' }).data, 'recorder'),
        destination: `${endpoint.replace(/\/+$/, '')} ${collection}`,
        host,
        port,
        password,
        never,
        neverFile,
        ingest: (path) => ingestFile(client, collection, path),
        earlierCaptures: (url) => earlierCaptures(client, collection, url),
        warn: tell,
      });
      const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
      const proxy = `http://${isIPv6(host) ? `[${host}]` : host}:${recorder.port}`;
      await session.show(
        { collection, proxy, certificate: recorder.certificateFile },
        ({ certificate }) =>
          `Recording into ${collection}. Set your browser's proxy to ${proxy}\nFor HTTPS, have it trust ${certificate}`,
      );
      await stopped;
      if (!(await recorder.close()))
        throw new FondsError('unavailable', 'Run this command again to ingest what is left.');
    });

  program
    .command('contribute')
    .description("send chosen captures of a local collection to an institution's Fonds, named by --endpoint")
    .argument('<query...>', 'what to send, as in search; * sends the whole collection or sub-collection')
    .addOption(collectionOption())
    .requiredOption('--to <name>', 'the collection there, of which you are a curator')
    .option('--filter <field=value>', 'as in search; may be repeated', repeated)
    .action(
      async (words: string[], { collection, to, filter }: { collection: string; to: string; filter?: string[] }) => {
        if (!session.options.endpoint) session.usage("give the institution's Fonds with --endpoint");
        const [remote, local] = [await session.client(), await session.localClient({})];
        const question = { collection, q: words.join(' '), filter };
        const { total } = await local.call('search', { ...question, limit: 0 });
        if (total === 0) throw new FondsError('not-found', 'The search finds nothing, so nothing was sent.');
        await remote.call('getCollection', { collection: to });
        const { id: job } = await local.call('exportCollection', { ...question, format: 'warc' });
        await session.finish(local, job);
        const folder = await mkdtemp(join(tmpdir(), 'fonds-'));
        session.atEnd(() => rm(folder, { recursive: true, force: true }));
        const { entries } = await local.call('listDatasetFiles', { job });
        for (const { name } of entries) {
          const path = join(folder, `contribution-${job}.warc.gz`);
          await saveDownload(await local.call('datasetFile', { job, name }), path);
          await ingestFile(remote, to, path);
        }
        const items = entries.reduce((sum, { rows }) => sum + rows, 0);
        await session.show({ collection: to, items }, () => printable(`Sent ${count(items, 'capture')} to ${to}.`));
      },
    );
}
