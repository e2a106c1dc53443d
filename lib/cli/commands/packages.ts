import { type Command, Option } from 'commander';
import { entriesOf, type InputOf, type ResultOf } from '../../api/client.js';
import type { Download } from '../../archive/download.js';
import { saveDownload } from '../files.js';
import { collectionOption, positiveNumber, restrictedOption, type Session } from '../session.js';
import { facts, formatBytes, printable, table, write } from '../terminal.js';
import { fixityCommands } from './fixity.js';
import { packageIngestCommands } from './package-ingest.js';
import { packageMakingCommands } from './package-making.js';
import { validateCommand } from './validate.js';

interface Options {
  collection: string;
  restricted?: boolean;
}

const representationOption = () => new Option('--representation <name>', 'the copies that this migration rule made');

async function deliver(download: Download, out: string | undefined): Promise<void> {
  if (out) return saveDownload(download, out);
  for await (const chunk of download.stream()) await write(chunk);
}

function describePackage(found: ResultOf<'getPackage'>): string {
  const { description, fields, versions, tasks, nextTasks, ingest, href: _, ...rest } = found;
  const { failure, ...delivery } = ingest ?? {};
  const all = { ...rest, ...description, ...fields, ...delivery, next: nextTasks };
  const findings = [...tasks.flatMap((task) => task.findings ?? []), ...(failure?.findings ?? [])];
  return [
    facts(
      Object.fromEntries(
        Object.entries(all).map(([name, value]) => [name, Array.isArray(value) ? value.join('; ') : value]),
      ),
    ),
    table(
      versions.map(({ number, time, container, changed }) => ({
        version: number,
        time,
        container,
        corrects: changed?.join(', '),
      })),
    ),
    table(tasks.map(({ task, outcome, detail }) => ({ task, outcome, detail }))),
    failure ? printable(`The task ${failure.task} did not succeed: ${failure.cause}`) : '',
    table(findings.map(({ level, rule, file, message }) => ({ level, rule, file, message }))),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function packageReadingCommands(parent: Command, session: Session): void {
  const command = (name: string, description: string) =>
    parent.command(name).description(description).addOption(collectionOption());

  command('list', 'list the packages of a collection')
    .option('--state <state>', 'running, paused, failed, refused, held or stored')
    .option('--identifier <text>', "its own, its submission's or the catalogue's")
    .option('--parent <package>', 'only the children of this package')
    .action(async (options: InputOf<'listPackages'>) =>
      session.list(
        entriesOf(await session.client(), 'listPackages', options),
        ({ id, state, version, files, bytes, ingest, title }) => ({
          id,
          state,
          'last task': ingest?.failure?.task ?? ingest?.lastTask,
          version,
          files,
          size: bytes === undefined ? '' : formatBytes(bytes),
          title,
        }),
        'There is no package.',
      ),
    );

  command('show', 'describe a package, with its versions and tasks')
    .argument('<package>')
    .action(async (id: string, { collection }: Options) =>
      session.show(await (await session.client()).call('getPackage', { collection, package: id }), describePackage),
    );

  command('files', "list a package's files, or what lies in one of its folders")
    .argument('<package>')
    .argument('[folder]', '/ is the top')
    .addOption(representationOption())
    .addOption(restrictedOption())
    .action(async (id: string, folder: string | undefined, options: Options) =>
      session.list(
        entriesOf(await session.client(), 'listPackageFiles', { ...options, package: id, folder, limit: 1000 }),
        ({ path, item, format }) => ({
          item: item?.id,
          size: item?.size,
          type: item?.mime,
          format: format?.puid,
          path,
        }),
        'There is no file.',
      ),
    );

  command('get', 'write a file of a package to stdout')
    .argument('<package>')
    .argument('<path>', 'as it was delivered')
    .option('--out <file>', 'save it instead')
    .addOption(representationOption())
    .addOption(restrictedOption())
    .action(async (id: string, path: string, { out, ...options }: Options & { out?: string }) =>
      deliver(await (await session.client()).call('packageFileContent', { ...options, package: id, path }), out),
    );

  command('export', 'save an AIP as one whole tar file')
    .argument('<package>')
    .requiredOption('--out <file>', 'a .tar file')
    .option('--number <n>', 'the version (default: the latest)', positiveNumber)
    .addOption(restrictedOption())
    .action(async (id: string, { out, number, ...options }: Options & { out: string; number?: number }) =>
      deliver(await (await session.client()).call('packageContent', { ...options, package: id, version: number }), out),
    );

  command('events', "list a package's preservation events")
    .argument('<package>')
    .action(async (id: string, { collection }: Options) => {
      const { entries } = await (await session.client()).call('packageEvents', { collection, package: id });
      await session.list(
        entries,
        ({ time, type, outcome, detail }) => ({ time, type, outcome, detail }),
        'There is no event yet.',
      );
    });

  command('receipt', "show the depositor's receipt")
    .argument('<package>')
    .option('--checksums', "give every file's SHA-256 instead, as sha256sum --check reads them")
    .action(async (id: string, { collection, checksums }: Options & { checksums?: boolean }) => {
      const [client, named] = [await session.client(), { collection, package: id }];
      if (checksums) await deliver(await client.call('packageChecksums', named), undefined);
      else await session.show(await client.call('packageReceipt', named));
    });
}

export function packageCommands(program: Command, session: Session): void {
  const parent = program.command('package').description('make, validate, ingest and read archival packages');
  packageMakingCommands(parent, session);
  validateCommand(parent, session);
  packageReadingCommands(parent, session);
  packageIngestCommands(parent, session);
  fixityCommands(program, session);
}
