import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import type { Command } from 'commander';
import type { Client } from '../../api/client.js';
import { FondsError } from '../../errors.js';
import { fetchBytes } from '../../formats/fetch.js';
import { PRONOM_RELEASE, publishedFiles } from '../../reference/publishers.js';
import { findFiles } from '../files.js';
import { positiveNumber, type Session } from '../session.js';
import { formatBytes, print, printable, printJson, tell } from '../terminal.js';

interface Offer {
  name: string;
  read(): Promise<Buffer>;
}

/** In the order of their numbers, so that of several releases the newest is installed last. */
function offersIn(session: Session, folder: string): Offer[] {
  return findFiles(session, [folder])
    .filter(({ path }) => /\.(?:xml|xsd)(?:\.gz)?$/i.test(path))
    .map(({ path }) => ({ name: basename(path), read: () => readFile(path) }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

const offersOnline = (release?: number, mirror?: string): Offer[] =>
  publishedFiles(release).map(({ name, url }) => ({
    name,
    read: () => buffer(fetchBytes(mirror ? `${mirror.replace(/\/$/, '')}/${name}` : url)),
  }));

/** Runs `work` for a file. What is wrong with that file is reported, and the others go on. */
async function forFile(session: Session, file: string, work: () => Promise<unknown>): Promise<void> {
  await work().catch((error) => {
    if (!(error instanceof FondsError) || !['invalid', 'unavailable', 'too-large'].includes(error.kind)) throw error;
    session.report({ level: 'failed', file, cause: error.message });
  });
}

/** Only the signatures travel, so files of any size are identified where they lie. */
async function identifierOf(client: Client) {
  const { identifierFrom } = await import('../../reference/identify.js');
  const { BYTE_SIGNATURES } = await import('../../reference/names.js');
  const installed = (await client.call('listReference', {})).entries.map(({ name }) => name);
  if (!installed.includes(BYTE_SIGNATURES)) tell('For PRONOM ids too, run: fonds reference install');
  return identifierFrom(async (name) =>
    installed.includes(name) ? buffer((await client.call('referenceFile', { name })).stream()) : undefined,
  );
}

export function referenceCommands(program: Command, session: Session): void {
  program
    .command('identify')
    .description('give the MIME type of files, and their PRONOM id if signatures are installed')
    .argument('<path...>', 'files or folders')
    .action(async (paths: string[]) => {
      const { fileSource } = await import('../../archive/sources.js');
      const identify = await identifierOf(await session.client());
      for (const { path, size } of findFiles(session, paths)) {
        await forFile(session, path, async () => {
          const found = await identify(fileSource(path), basename(path));
          const format = [found.format, found.version].filter(Boolean).join(' ');
          await (session.options.json
            ? printJson({ path, size, ...found })
            : print([path, found.mime, found.puid, format].filter(Boolean).map(printable).join('\t')));
        });
      }
    });

  const reference = program.command('reference').description('manage XML schemas and PRONOM signatures');
  reference
    .command('install')
    .description('get the schemas and signatures from their publishers')
    .option('--from <dir>', 'take them from this folder, or from the URL of a mirror, instead')
    .option('--pronom <release>', `the release of PRONOM to download (default: ${PRONOM_RELEASE})`, positiveNumber)
    .action(async ({ from, pronom }: { from?: string; pronom?: number }) => {
      const offers = from && !/^https?:\/\//i.test(from) ? offersIn(session, from) : offersOnline(pronom, from);
      if (offers.length === 0) throw new FondsError('not-found', `There is no .xsd or .xml file in ${from}.`);
      const client = await session.client();
      const installed: { name: string; description: string }[] = [];
      for (const { name, read } of offers) {
        await forFile(session, name, async () => {
          const bytes = await read();
          const [sent, body] = /\.gz$/i.test(name) ? [name, bytes] : [`${name}.gz`, gzipSync(bytes, { level: 1 })];
          installed.push(await client.call('installReference', { name: sent }, body));
        });
      }
      await session.list(installed, (each) => each, 'Nothing was installed.');
    });

  reference
    .command('list')
    .description('list what is installed')
    .action(async () => {
      const { entries } = await (await session.client()).call('listReference', {});
      await session.list(entries, (file) => ({ ...file, size: formatBytes(file.size) }), 'Nothing is installed.');
    });
}
