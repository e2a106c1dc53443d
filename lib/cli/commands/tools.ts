import { readFileSync, statSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { type Client, entriesOf } from '../../api/client.js';
import type { ToolResult } from '../../api/operations/tool-results.js';
import { FondsError } from '../../errors.js';
import { saveDownload } from '../files.js';
import { collectionOption, commaList, EXIT, positiveNumber, type Session } from '../session.js';
import { count, printable, printJson, table, tell, write } from '../terminal.js';
import {
  pairs,
  type RunOptions,
  runRequest,
  type SelectionOptions,
  selectionRequest,
  toolspecsIn,
  withRunOptions,
  withSelectionOptions,
} from '../tool-options.js';
import { profileCommands } from './profile.js';
import { referenceCommands } from './reference.js';

interface ResultOptions {
  table?: string;
  out?: string;
  quiet?: boolean;
  failed?: boolean;
}

interface ReduceOptions extends RunOptions, ResultOptions {
  column?: Record<string, string>;
  saveFields?: boolean;
  saveText?: boolean;
  resume?: string | true;
}

interface ControlOptions extends ReduceOptions {
  collection?: string;
  linesPerShard?: number;
  hdfsRoot?: string;
}

/** A longer control file does not fit into a request, and is uploaded. */
const TEXT_LIMIT = 200_000;

const withResultOptions = (command: Command) =>
  command
    .option('--table <file>', 'write all results as one CSV table')
    .option('--out <dir>', 'download the files that stay with the job into this folder')
    .option('--quiet', "do not print the tools' output");

const withReduceOptions = (command: Command) =>
  withResultOptions(withRunOptions(command))
    .option(
      '--column <name[=key]>',
      'a column of the table, picked from JSON, XML or "key: value" output',
      pairs(false),
    )
    .option('--save-fields', 'write the columns to the items, as searchable fields')
    .option('--save-text', 'write the output to the items, as searchable text')
    .option('--resume [job]', 'skip what succeeded in your last run, or in this job');

const reduceRequest = ({ column, saveFields, saveText, resume, ...options }: ReduceOptions) => ({
  ...runRequest(options),
  columns: column,
  saveFields,
  saveText,
  resume: resume === true ? 'last' : resume,
});

/** A line's stdout is passed on as it is. An item's has the item's URL before each line. */
async function printResult(client: Client, job: string, result: ToolResult): Promise<void> {
  const { label, line, stdout, stderr, wholeStdout } = result;
  for (const message of stderr.split('\n')) if (message.trim()) tell(`${label}: ${message}`);
  const before = line === undefined ? `${printable(label)}\t` : '';
  if (wholeStdout && !before && !process.stdout.isTTY) {
    for await (const chunk of (await client.call('toolOutput', { job, output: wholeStdout })).stream())
      await write(chunk);
  } else if (before || process.stdout.isTTY) {
    const lines = stdout
      .trimEnd()
      .split('\n')
      .filter((text) => !before || text.trim());
    if (stdout) await write(lines.map((text) => `${before}${printable(text)}\n`).join(''));
    if (wholeStdout) tell(`${label}: the output is long, or is not text; get all of it with --out`);
  } else if (stdout) await write(stdout);
}

/** Where a kept file goes below `--out`. Each item has a folder, since names repeat. */
function pathBelow(out: string, { item, line, label }: ToolResult, name: string): string {
  const path = resolve(out, line === undefined ? (item ?? basename(label)) : '', name);
  if (!path.startsWith(join(resolve(out), '/')))
    throw new FondsError('invalid', `The output ${name} lies outside ${out}.`);
  return path;
}

async function showRun(
  session: Session,
  client: Client,
  job: string,
  options: ResultOptions,
  pathOf?: (output: string) => string | undefined,
): Promise<void> {
  const { out, quiet, failed } = options;
  const summary = await client.call('toolRun', { job });
  let left = 0;
  for await (const result of entriesOf(client, 'toolResults', { job, failed, limit: 10_000 })) {
    const { line, wholeStdout, outputs } = result;
    const stdout = { id: out && wholeStdout, name: line === undefined ? 'stdout' : `line-${line}.stdout` };
    for (const { id, name } of [...outputs, stdout]) {
      const path = id && (pathOf?.(name) ?? (out && pathBelow(out, result, name)));
      if (path && path !== '/dev/null') await saveDownload(await client.call('toolOutput', { job, output: id }), path);
      else if (id && !path) left++;
    }
    if (quiet) continue;
    if (session.options.json) await printJson({ job, ...result });
    else if (result.ok) await printResult(client, job, result);
    else if (failed) await write(`${printable(`${result.label}: ${result.error} ${result.stderr.trim()}`)}\n`);
  }
  if (options.table) await saveDownload(await client.call('toolTable', { job }), options.table);
  const batches = summary.largestBatch > 1 ? `, in batches of up to ${summary.largestBatch}` : '';
  tell(
    `${count(summary.calls, 'call')}${batches}: ${summary.succeeded} succeeded, ${summary.failed} failed. Job ${job}.`,
  );
  if (left > 0) tell(`Get the ${count(left, 'output')} with: fonds tool results ${job} --out DIR`);
  if (summary.failed > 0) session.exitCode = EXIT.failed;
}

async function runControlFile(session: Session, file: string, options: ControlOptions): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new FondsError('not-found', `There is no file ${file}.`);
  const { collection, linesPerShard, hdfsRoot, toolspecs } = options;
  const request = { ...reduceRequest(options), collection, linesPerShard };
  const machine = { folder: process.cwd(), hdfsRoot };
  const client = await session.client('tool');
  if (!session.options.endpoint) {
    const { id } = await client.call('runControlFile', { ...request, ...machine, file: { path: resolve(file) } });
    await session.finish(client, id);
    return showRun(session, client, id, options);
  }
  const { prepareForServer } = await import('../remote-control.js');
  const { text, uploads, pathOf } = await prepareForServer(
    client,
    file,
    machine,
    toolspecs ? toolspecsIn(toolspecs) : {},
    collection,
  );
  let uploaded: { upload: string } | undefined;
  if (text.length > TEXT_LIMIT && collection) {
    const folder = await mkdtemp(join(tmpdir(), 'fonds-'));
    session.atEnd(() => rm(folder, { recursive: true }));
    await writeFile(join(folder, basename(file)), text);
    uploaded = (await client.offer(collection, join(folder, basename(file)))) as { upload: string };
    uploads.push(uploaded.upload);
  }
  const { id } = await client.call('runControlFile', { ...request, ...(uploaded ? { file: uploaded } : { text }) });
  await session.finish(client, id);
  for (const upload of uploads) await client.call('deleteUpload', { collection: collection as string, upload });
  await showRun(session, client, id, options, pathOf);
}

export function toolCommands(program: Command, session: Session): void {
  referenceCommands(program, session);
  profileCommands(program, session);
  const tool = program.command('tool').description('run command-line tools, described by toolspecs, over many files');

  withReduceOptions(
    tool
      .command('run')
      .description('run the lines of a ToMaR control file')
      .argument('<control-file>')
      .addOption(collectionOption(false))
      .option(
        '-n, --lines-per-shard <n>',
        'lines in each unit of work (default: by the number of workers)',
        positiveNumber,
      )
      .addOption(
        new Option('--hdfs-root <location>', 'the folder or URL that hdfs: paths are below').env('FONDS_HDFS_ROOT'),
      ),
  ).action((file: string, options: ControlOptions) => runControlFile(session, file, options));

  withReduceOptions(
    withSelectionOptions(
      tool
        .command('apply')
        .description('run one operation on each item of a collection')
        .argument('<tool>')
        .argument('[operation]', 'if the tool has several')
        .addOption(collectionOption())
        .option('--datasets <ids>', 'make these datasets first, and run on their files instead', commaList),
    ),
  ).action(
    async (
      name: string,
      operation: string | undefined,
      options: ReduceOptions & SelectionOptions & { datasets?: string[] },
    ) => {
      const request = { ...reduceRequest(options), ...selectionRequest(options), datasets: options.datasets };
      const client = await session.client('tool');
      const { id } = await client.call('runTool', { ...request, tool: name, operation });
      await session.finish(client, id);
      await showRun(session, client, id, options);
    },
  );

  withResultOptions(
    tool
      .command('results')
      .description('show the results of an earlier run')
      .argument('<job>')
      .option('--failed', 'only the calls that failed'),
  ).action(async (job: string, options: ResultOptions) => showRun(session, await session.client(), job, options));

  tool
    .command('list')
    .description('list the built-in and registered tools')
    .option('--toolspecs <dir>', 'check and list the toolspecs of this folder instead')
    .action(async ({ toolspecs }: { toolspecs?: string }) => {
      const tools = toolspecs
        ? await describeFolder(session, toolspecs)
        : (await (await session.client()).call('listTools', {})).entries;
      const rows = tools.flatMap(({ name, operations }) =>
        operations.map((each) => ({
          tool: name,
          operation: each.name,
          arguments: [...each.inputs, ...each.outputs, ...each.parameters]
            .map((argument) => `--${argument.name}`)
            .join(' '),
          description: each.description?.replace(/\s+/g, ' '),
        })),
      );
      await session.show(tools, () => table(rows));
    });

  tool
    .command('register')
    .description('register toolspecs, each under the name of its file, for every user to run (administrators)')
    .argument('<path...>', 'XML files, or folders of them')
    .action(async (paths: string[]) => {
      const client = await session.client();
      const registered = [];
      for (const path of paths) {
        const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
        const files = isFile ? { [basename(path).replace(/\.xml$/i, '')]: readFileSync(path) } : toolspecsIn(path);
        for (const [name, bytes] of Object.entries(files))
          registered.push(await client.call('registerToolspec', { tool: name }, bytes));
      }
      await session.show(registered, (all) => `Registered ${printable(all.map(({ name }) => name).join(', '))}.`);
    });

  tool
    .command('remove')
    .description('withdraw a registered toolspec (administrators)')
    .argument('<tool>')
    .action(async (name: string) => {
      await (await session.client()).call('removeToolspec', { tool: name });
      await session.show({ removed: name }, () => printable(`Removed ${name}.`));
    });
}

async function describeFolder(session: Session, folder: string) {
  const [{ parseToolspec }, { describeTool }] = await Promise.all([
    import('../../tools/catalogue.js'),
    import('../../api/operations/toolspecs.js'),
  ]);
  const tools = [];
  for (const [name, bytes] of Object.entries(toolspecsIn(folder))) {
    try {
      tools.push(describeTool(await parseToolspec(name, bytes)));
    } catch (error) {
      if (!(error instanceof FondsError)) throw error;
      session.report({ level: 'failed', file: folder, cause: error.message });
    }
  }
  return tools;
}
