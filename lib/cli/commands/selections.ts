import { existsSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Command } from 'commander';
import type { InputOf } from '../../api/client.js';
import { FondsError } from '../../errors.js';
import { collectionOption, commaList, repeated, restrictedOption, type Session } from '../session.js';
import { choiceOption, saveFiles } from './datasets.js';

type Stated = InputOf<'createSubCollection'>;
type CreateOptions = Omit<Stated, 'name'> & {
  query?: string;
  url?: string[];
  surt?: string[];
  domain?: string[];
  type?: string[];
};
type ExportOptions = InputOf<'exportCollection'> & { query?: string; out: string };

/** For an option that may be given several times, each with a list. An empty one is kept, to be refused. */
const listed = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...(commaList(text).length > 0 ? commaList(text) : ['']),
];

const formatOfName = (path: string) =>
  /\.(warc(?=\.gz$)|wacz$|zip$)/i.exec(path)?.[1]?.toLowerCase() as ExportOptions['format'];

const withQuestion = (command: Command) =>
  command
    .option('-q, --query <query>', 'only what this search finds')
    .option('--filter <field=value>', 'as in search; may be repeated', repeated);

export function selectionCommands(program: Command, session: Session): void {
  const selection = program.command('sub-collection').description('save parts and unions of collections');
  withQuestion(selection.command('create'))
    .description('define a sub-collection, which is then used like any collection')
    .argument('<name>')
    .requiredOption('--from <collections>', 'what it is a part of; several make a union', listed)
    .option('--url <prefix>', 'URLs that begin so; may be repeated', repeated)
    .option('--surt <prefix>', 'SURTs that begin so; may be repeated', repeated)
    .option('--domain <hosts>', 'these hosts and all under them', listed)
    .option('--since <date>', 'from this year, month, day or second on')
    .option('--until <date>', 'up to and including this one')
    .option('--status <codes>', 'such as 200 or 3xx', listed)
    .option('--type <types>', 'such as application/pdf or image/*', listed)
    .option('--nearest <date>', 'of each URL, only the capture nearest this date')
    .option('--title <text>')
    .option('--description <text>')
    .option('--public', 'anyone can read it, if they may read what it is made from or you own that')
    .action(async (name: string, { query, url, surt, domain, type, ...rest }: CreateOptions) => {
      const client = await session.client();
      const stated = { ...rest, name, q: query, urls: url, surts: surt, domains: domain, types: type };
      const { job } = await client.call('createSubCollection', stated);
      if (job) await session.finish(client, job);
      await session.show(await client.call('getCollection', { collection: name }));
    });
  selection
    .command('show')
    .description('show how a sub-collection is defined')
    .argument('<name>')
    .action(async (collection: string) =>
      session.show(await (await session.client()).call('getSelection', { collection })),
    );

  withQuestion(program.command('export'))
    .description('write a collection, a sub-collection or the hits of a search as one file')
    .addOption(collectionOption())
    .requiredOption('--out <path>', 'a folder, or a new file that ends in .warc.gz, .wacz or .zip')
    .addOption(
      choiceOption('--format <format>', 'zip has plain files and a manifest (default: by --out, or warc)', [
        'warc',
        'wacz',
        'zip',
      ]),
    )
    .addOption(restrictedOption())
    .action(async ({ out, query, format, ...options }: ExportOptions) => {
      const named = statSync(out, { throwIfNoEntry: false })?.isDirectory() ? undefined : formatOfName(out);
      if (named && format && named !== format) session.usage(`${out} is not a name for a ${format} file`);
      if (!named && /\.warc$/i.test(out)) session.usage('an exported WARC is gzipped; end its name in .warc.gz');
      // A file of these kinds may be the only copy of a crawl.
      const path = named
        ? out
        : join(out, `${options.collection.toLowerCase()}.${(format ?? 'warc').replace('warc', 'warc.gz')}`);
      if (existsSync(path)) throw new FondsError('conflict', `${path} exists. Remove it, or give another name.`);
      await mkdir(dirname(path), { recursive: true });
      const client = await session.client('export');
      const { id: job } = await client.call('exportCollection', { ...options, format: named ?? format, q: query });
      await session.finish(client, job);
      await saveFiles(session, client, job, dirname(path), basename(path));
    });
}
