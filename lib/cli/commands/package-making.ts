import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { FondsError } from '../../errors.js';
import type { Description } from '../../formats/descriptive.js';
import type { Format } from '../../packages/writing/files.js';
import { saveDownload } from '../files.js';
import { ProgressBar } from '../progress.js';
import { collectionOption, repeated, restrictedOption, type Session } from '../session.js';
import { count, formatBytes, printable } from '../terminal.js';

interface CreateOptions extends Description {
  out: string;
  submitter: string;
  category?: string;
  agreement?: string;
  parent?: string;
  child?: string[];
  representation?: string[];
  documentation?: string[];
  metadata?: string[];
}

interface DipOptions {
  collection: string;
  out: string;
  item?: string[];
  query?: string;
  filter?: string[];
  title?: string;
  restricted?: boolean;
}

/** All but the title. */
export const withDescription = (command: Command): Command =>
  command
    .option('--description <text>', 'what the package holds')
    .option('--creator <name>', 'who made the content; may be repeated', repeated)
    .option('--subject <term>', 'may be repeated', repeated)
    .option('--date <text>', 'when the content was made')
    .option('--identifier <text>', "the catalogue's own; may be repeated", repeated)
    .option('--rights <text>', 'the terms of use')
    .option('--parent <id>', 'the package that it is a part of');

export const descriptionIn = ({
  title,
  description,
  date,
  rights,
  creator,
  subject,
  identifier,
}: Description): Description => ({
  title,
  description,
  date,
  rights,
  creator: creator?.filter(Boolean),
  subject: subject?.filter(Boolean),
  identifier: identifier?.filter(Boolean),
});

export function pairOf(session: Session, option: string, text: string): [string, string] {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  return name && value !== undefined
    ? [name, value]
    : session.usage(`${option} takes NAME=VALUE, not ${JSON.stringify(text)}`);
}

function formatOf(session: Session, out: string): Format {
  if (/\.t?gz$/i.test(out)) session.usage('a package is written as .zip or .tar, without compression');
  return /\.tar$/i.test(out) ? 'tar' : 'zip';
}

const summaryOf = (kind: string, path: string, made: { id: string; files: number; bytes: number }) =>
  printable(`Wrote the ${kind} ${made.id} to ${path}: ${count(made.files, 'file')}, ${formatBytes(made.bytes)}.`);

async function create(session: Session, folder: string, options: CreateOptions): Promise<void> {
  const { out, submitter, category, agreement, parent, child: children, documentation = [], metadata = [] } = options;
  const format = formatOf(session, out);
  const representations = (options.representation ?? []).map((text) => pairOf(session, '--representation', text));
  for (const source of [folder, ...representations.map(([, path]) => path), ...documentation, ...metadata]) {
    const way = relative(resolve(source), resolve(out));
    if (way.split(sep)[0] !== '..' && !isAbsolute(way)) session.usage(`--out must lie outside ${source}`);
  }
  const [{ SipDetailsSchema }, { localSipTree }, { buildSip }, { Meter, packed }] = await Promise.all([
    import('../../api/operations/package-schemas.js'),
    import('../../packages/writing/local-sip.js'),
    import('../../packages/writing/sip.js'),
    import('../../packages/writing/files.js'),
  ]);
  const details = SipDetailsSchema.safeParse({
    description: descriptionIn(options),
    submitter,
    category,
    agreement,
    parent,
    children,
  });
  if (!details.success) {
    const [issue] = details.error.issues;
    const field = String(issue?.path.findLast((part) => typeof part === 'string'));
    throw new FondsError('invalid', `--${field}: ${issue?.message}`, field);
  }
  const tree = localSipTree({ folder, representations, documentation, metadata });
  let total = 0;
  for (const { size } of tree.files.values()) total += size;
  const bar = new ProgressBar();
  const meter = new Meter((done) => bar.show('writing', Math.min(done, total), total));
  try {
    const { members, ...made } = await buildSip(tree, details.data, (done) => bar.show('checksums', done, total));
    await saveDownload({ stream: () => meter.through(packed(format, made.id, members)) }, out);
    bar.clear();
    await session.show({ path: out, ...made, ...meter.reading() }, () => summaryOf('SIP', out, made));
  } finally {
    bar.clear();
  }
}

export function packageMakingCommands(parent: Command, session: Session): void {
  withDescription(
    parent
      .command('create')
      .description('make an E-ARK SIP of a folder, on this machine')
      .argument('<folder>')
      .requiredOption('--out <file>', 'a .zip or .tar file')
      .requiredOption('--title <text>', 'the title of the package')
      .requiredOption('--submitter <text>', 'the organisation or person that hands it over'),
  )
    .option('--child <id>', 'a package that is a part of it; may be repeated', repeated)
    .option('--representation <name=folder>', 'the same content in another form; may be repeated', repeated)
    .option('--documentation <path>', 'a file or folder that explains the content; may be repeated', repeated)
    .option('--metadata <path>', 'a file or folder of EAD, Dublin Core or other metadata; may be repeated', repeated)
    .option('--category <term>', "one of E-ARK's content categories, or your own (default: Mixed)")
    .option('--agreement <text>', 'the reference of the submission agreement')
    .action((folder: string, options: CreateOptions) => create(session, folder, options));

  parent
    .command('dip')
    .description('make an E-ARK DIP of packages, of single files, or of what a search finds')
    .argument('[package...]')
    .addOption(collectionOption())
    .requiredOption('--out <file>', 'a .zip or .tar file')
    .option('--item <id>', 'a file; may be repeated', repeated)
    .option('--query <query>', 'the files that this search finds')
    .option('--filter <field=value>', 'keep only found files with this value', repeated)
    .option('--title <text>', 'the title of the DIP')
    .addOption(restrictedOption())
    .action(async (packages: string[], { out, item: items, query: q, ...options }: DipOptions) => {
      const format = formatOf(session, out);
      const client = await session.client('dip');
      const { id: job } = await client.call('createDip', { ...options, packages, items, q, format });
      await session.finish(client, job);
      await saveDownload(await client.call('madePackageContent', { job }), out);
      const made = await client.call('madePackage', { job });
      await session.show({ path: out, ...made }, () => summaryOf('DIP', out, made));
    });
}
