import { addFields } from '../archive/added-fields.js';
import { clip } from '../archive/item.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import { principalOf } from '../archive/users.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { spreadsheetLine } from '../formats/csv.js';
import { shortHash } from '../formats/digest.js';
import { collect, inBatches, jsonLines } from '../formats/streams.js';
import { resultKey } from '../jobs/job.js';
import type { JobType, Shard } from '../jobs/stage.js';
import { type Call, type CallResult, DEFAULT_LIMITS, fileCall } from './call.js';
import { LineOpener } from './control-calls.js';
import type { PlannedLine } from './control-plan.js';
import { operationFinder, type RunNote, type RunParams, type RunResult, type RunSummary, TABLE } from './run.js';
import { type LaneShard, planSelection, visitSelection } from './selection.js';
import { stdoutOf, toolStages } from './stages.js';
import { readReport, valuesIn } from './values.js';

type Context = JobContext<RunParams>;
type RunShard = LaneShard | (Shard & ({ lines: string } | { name: string; key: string }));
type Part = Omit<RunSummary, 'shards'> & { rows: string };

const VALUES_KEPT = 500;

async function* plan(context: Context): AsyncGenerator<RunShard> {
  const { job, params } = context;
  const { over } = params;
  if ('items' in over) yield* planSelection(context);
  else if ('lines' in over) {
    const { prefix, count, perShard } = over.lines;
    for (let index = 0; index * perShard < count; index++)
      yield { lines: prefix + index, weight: Math.min(perShard, count - index * perShard) };
  } else {
    const { files } = ((await context.previousResult()) ?? {}) as { files?: { name: string; size: number }[] };
    if (!files) throw new FondsError('invalid', 'The link before the tool makes no files.');
    const link = (job.stages[job.stage]?.link ?? 0) - 1;
    for (const { name, size } of files) yield { name, key: resultKey(job.id, link, name), weight: size };
  }
}

/** Toolspecs are looked up as the job runs, so that one that has been withdrawn is not run again. */
export async function operationsOfJob({ archive, job, params }: JobContext<Pick<RunParams, 'toolspecs'>>) {
  if (params.toolspecs?.length && !(await principalOf(archive, job.owner))?.admin)
    throw new FondsError('forbidden', 'Only an administrator may bring toolspecs.');
  return operationFinder(archive, (tool) => params.toolspecs?.find(({ name }) => name === tool));
}

async function feed(context: Context, shard: RunShard, add: (call: Call<RunNote>) => Promise<void>): Promise<void> {
  const { archive, job, params, signal } = context;
  const operationNamed = await operationsOfJob(context);
  if ('lines' in shard) {
    const view = job.collection ? await jobView(context) : undefined;
    const opener = new LineOpener(archive.host, view, operationNamed, signal);
    for (const [index, line] of (
      await collect(jsonLines<PlannedLine>(archive.objects.stream(shard.lines)))
    ).entries()) {
      await add(await opener.callOf(line));
      context.progress(index + 1);
    }
    return;
  }
  const { over } = params;
  if ('lines' in over) return;
  const operation = await operationNamed(over.tool, over.operation);
  // Part of each id, so that only the results of the same operation are ever resumed.
  const chosen = shortHash(JSON.stringify([over.tool, over.operation, over.parameters]), 12);
  if ('key' in shard) {
    const { name, key } = shard;
    const file = { id: `${chosen}/${name}`, name, open: () => archive.objects.stream(key) };
    return add(fileCall(operation, file, { label: name }, over.parameters));
  }
  if (!('items' in over)) return;
  await visitSelection(context, over.items, shard, (file, { item }) => {
    const note = { label: clip(item.url), item: item.id };
    return add(fileCall(operation, { ...file, id: `${chosen}/${file.id}` }, note, over.parameters));
  });
}

const HEADER = ['line', 'input', 'item', 'ok', 'exit_code', 'milliseconds', 'tool', 'error', 'stderr'];

function rowOf({ note, ok, exitCode, milliseconds, tool, error = '', stderr }: RunResult, values: string[]): string {
  const input = note.line === undefined ? note.label : (note.input ?? '');
  const cells = [note.line, input, note.item, ok, exitCode, milliseconds, tool, error, stderr.trim(), ...values];
  return spreadsheetLine(cells.map((cell) => (typeof cell === 'number' ? cell : String(cell ?? ''))));
}

/** What a call said: the one file of text that it made, or else its stdout. */
export async function outputOf({ archive: { objects } }: JobContext<unknown>, result: CallResult) {
  const [file, ...more] = result.outputs;
  const isReadable = file?.key && more.length === 0 && file.size <= DEFAULT_LIMITS.outputBytes;
  const bytes = isReadable && /\.(?:xml|json|txt|csv|out)$/i.test(file.name) && (await objects.get(file.key as string));
  return bytes ? bytes.toString() : stdoutOf(objects, result);
}

/** An item that has been closed or removed since the tool ran is left alone. */
export const itemIfOpen = (view: View, id: string | undefined) =>
  id === undefined
    ? undefined
    : view.item(id).catch((error) => (error instanceof FondsError ? undefined : Promise.reject(error)));

async function collectShard(context: Context, _: RunShard, results: AsyncIterable<RunResult>): Promise<Part> {
  const { archive, params } = context;
  const { columns, saveFields, saveText } = params;
  const part: Part = { calls: 0, succeeded: 0, failed: 0, seconds: 0, largestBatch: 0, rows: context.workKey('rows') };
  const view = saveFields || saveText ? await jobView(context, 'curator') : undefined;
  async function* rows() {
    for await (const batch of inBatches(results, 200)) {
      let lines = '';
      const additions: Parameters<typeof addFields>[1][number][] = [];
      for (const result of batch) {
        const { note, ok, error, stderr, tool } = result;
        part.calls++;
        part[ok ? 'succeeded' : 'failed']++;
        part.seconds += result.milliseconds / 1000;
        part.largestBatch = Math.max(part.largestBatch, result.batch);
        const lastWords = stderr.trim().split('\n').at(-1)?.slice(0, 300);
        if (!ok)
          context.report({
            level: 'failed',
            file: note.label,
            cause: lastWords ? `${error} ${lastWords}` : `${error}`,
          });
        const output = ok && (columns || saveText) ? await outputOf(context, result) : '';
        const report = await readReport(columns ? output : '');
        const picked = Object.entries(columns ?? {}).map(
          ([name, key]) => [name, valuesIn(report, output, key)] as const,
        );
        lines += rowOf(result, columns ? picked.map(([, values]) => values.join('; ')) : [result.stdout.trim()]);
        const item = ok && view && (await itemIfOpen(view, note.item));
        if (!item) continue;
        const fields = Object.fromEntries(
          picked.map(([name, values]) => [name, values.slice(0, VALUES_KEPT).map(clip)]),
        );
        // Named without the version, so that a newer tool's text replaces an older one's.
        const text = saveText && { text: output.trim(), textName: tool.replace(/ \S+/g, '') };
        additions.push({ item, source: tool, ...(saveFields && { fields }), ...text });
      }
      await addFields(archive, additions);
      yield Buffer.from(lines);
    }
  }
  await archive.objects.put(part.rows, rows());
  return part;
}

async function summarise(context: Context, parts: AsyncIterable<Part>): Promise<RunSummary> {
  const { objects } = context.archive;
  const summary: RunSummary = { calls: 0, succeeded: 0, failed: 0, seconds: 0, largestBatch: 0, shards: 0 };
  async function* table() {
    yield Buffer.from(spreadsheetLine([...HEADER, ...Object.keys(context.params.columns ?? { stdout: '' })]));
    for await (const part of parts) {
      for (const count of ['calls', 'succeeded', 'failed', 'seconds'] as const) summary[count] += part[count];
      summary.largestBatch = Math.max(summary.largestBatch, part.largestBatch);
      summary.shards++;
      yield* objects.stream(part.rows);
    }
  }
  await objects.put(context.resultKey(TABLE), table());
  return summary;
}

/** Runs the lines of a control file, or one operation over many files. */
export const toolJob: JobType<Context> = {
  stages: toolStages<Context, RunShard, RunNote, Part, RunSummary>({
    name: 'run',
    plan,
    feed,
    collect: collectShard,
    reduce: summarise,
    limits: ({ params }) => params.limits,
    keptAt: (context) => context.resultKey('shards/'),
    resumesFrom: ({ params }) => params.resumes,
  }),
};
