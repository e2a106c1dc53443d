import { existsSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { FondsError } from '../../errors.js';
import { EARK_VERSIONS, type EarkVersion } from '../../packages/validation/options.js';
import type { Report } from '../../packages/validation/report.js';
import { ProgressBar } from '../progress.js';
import { EXIT, type Session } from '../session.js';
import { count, printable } from '../terminal.js';

type Schemas = (name: string) => Promise<Buffer | undefined>;

interface ValidateOptions {
  collection?: string;
  specVersion?: EarkVersion;
  all?: boolean;
}

function describe(path: string, { valid, kind, version, findings, counts, checks }: Report, all = false): string {
  const tally = `${count(counts.error, 'error')}, ${count(counts.warning, 'warning')}`;
  const ran = checks.filter((check) => check.ran).map(({ name }) => name);
  return [
    `${path}: ${[valid ? 'valid' : 'invalid', kind, version].filter(Boolean).join(' ')} (${tally})`,
    ...findings
      .filter(({ level }) => all || level !== 'info')
      .map(({ level, rule, file, message }) => `  ${level} ${rule} ${file}: ${message}`),
    ...(ran.length > 0 ? [`  checked: ${ran.join(', ')}`] : []),
    ...checks.flatMap((check) =>
      check.note ? `  ${check.ran ? 'in part' : 'not checked'}: ${check.name}: ${check.note}` : [],
    ),
  ]
    .map(printable)
    .join('\n');
}

/** The store is opened only if a package needs a schema, and never made for that. */
function installedSchemas(session: Session): Schemas {
  const loaded = new Map<string, Buffer | undefined>();
  async function load(name: string) {
    const { endpoint, home } = session.options;
    const { default: envPaths } = await import('env-paths');
    if (!endpoint && !existsSync(home || envPaths('fonds', { suffix: '' }).data)) return undefined;
    try {
      return await buffer((await (await session.client()).call('referenceFile', { name })).stream());
    } catch (error) {
      if (error instanceof FondsError && error.kind === 'not-found') return undefined;
      throw error;
    }
  }
  return async (name) => {
    if (!loaded.has(name)) loaded.set(name, await load(name));
    return loaded.get(name);
  };
}

async function validateHere(
  session: Session,
  path: string,
  options: ValidateOptions,
  schemas: Schemas,
): Promise<Report> {
  const { validatePath } = await import('../../packages/validation/validate.js');
  const bar = new ProgressBar();
  return validatePath(path, {
    schemas,
    version: options.specVersion,
    threads: session.options.workers ?? availableParallelism(),
    progress: (done, total) => bar.show('checksums', done, total),
  }).finally(() => bar.clear());
}

async function validateAsJob(session: Session, path: string, collection: string, version?: EarkVersion) {
  if (session.options.endpoint && statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new FondsError('invalid', 'A folder cannot be uploaded. Pack it as a tar or ZIP file, or leave out -c.');
  const client = await session.client('validate-package');
  const file = await client.offer(collection, path);
  const { id } = await client.call('validatePackage', { collection, file, version });
  await session.finish(client, id);
  const report = await client.call('validationReport', { job: id });
  // A valid upload is kept, so that ingesting the same file need not send it again.
  if (!report.valid && 'upload' in file) await client.call('deleteUpload', { collection, upload: file.upload });
  return report;
}

export function validateCommand(parent: Command, session: Session): void {
  parent
    .command('validate')
    .description('check E-ARK packages and bags, each a folder or a ZIP, tar or gzipped tar file')
    .argument('<path...>')
    .addOption(
      new Option('--spec-version <version>', 'hold E-ARK packages to this version (default: by their profile)').choices(
        EARK_VERSIONS,
      ),
    )
    .option('--all', 'also show findings that are only information')
    .addOption(new Option('-c, --collection <name>', 'validate as a job of this collection, not on this machine'))
    .action(async (paths: string[], options: ValidateOptions) => {
      const schemas = installedSchemas(session);
      for (const path of paths) {
        const report = await (options.collection
          ? validateAsJob(session, path, options.collection, options.specVersion)
          : validateHere(session, path, options, schemas));
        if (!report.valid) session.exitCode = EXIT.failed;
        await session.show({ path, ...report }, () => describe(path, report, options.all));
      }
    });
}
