import type { Archive } from '../archive/archive.js';
import { jobView } from '../archive/job-access.js';
import { messageOf } from '../errors.js';
import type { Shard, Stage } from '../jobs/stage.js';
import { deleteAll } from '../ports/object-store.js';
import { weightOf } from './lists.js';
import { type IngestContext, receive, reportRefusal } from './receive.js';
import {
  findPackage,
  keptFindings,
  type PackageRecord,
  Refused,
  type TaskRun,
  updatePackage,
  workingPrefix,
} from './records.js';
import { RefusedPackage } from './tree/tree.js';
import { Work } from './work.js';

/** What a package's first task names as its predecessor. */
export const START = 'start';

export interface Declaration {
  name: string;
  summary: string;
  /** The tasks that may come directly before it. */
  after: string[];
  /** The type of the PREMIS event that it counts as. */
  event?: string;
  /** Takes back what it may have done outside its working files, even if it did not end. */
  undo?(archive: Archive, record: PackageRecord): Promise<void>;
}

export interface Done<Output> extends Pick<TaskRun, 'detail' | 'tools' | 'findings'> {
  outcome?: TaskRun['outcome'];
  output?: Output;
  /** What the package's record is to say from now on. */
  changes?: Partial<PackageRecord>;
}

/** One step from a delivery to an AIP. Its stages do nothing unless it is the package's turn for it. */
export interface Task<Output = unknown> extends Declaration {
  stages: Stage<IngestContext>[];
  /** Only for its type. */
  output?: Output;
}

export const lastTask = ({ tasks }: PackageRecord): string => tasks.at(-1)?.task ?? START;

function isDue(record: PackageRecord | undefined, task: Declaration, context: IngestContext): record is PackageRecord {
  if (record?.job !== context.job.id || record.failure?.refused || !task.after.includes(lastTask(record))) return false;
  const { from, until } = context.params;
  const isDone = (name: string) => record.tasks.some((run) => run.task === name);
  return (!from || from === task.name || isDone(from)) && !(until && isDone(until));
}

async function noteFailure(work: Work, task: Declaration, error: unknown): Promise<void> {
  const { archive, record } = work;
  const context = work.context as IngestContext;
  const refusals = error instanceof Refused ? error.findings : error instanceof RefusedPackage ? error.refusals : [];
  const failure = {
    task: task.name,
    time: new Date().toISOString(),
    cause: messageOf(error).slice(0, 2000),
    refused: refusals.length > 0,
    findings: keptFindings(refusals.map((finding) => ({ ...finding, level: 'error' }))),
  };
  // The failure itself matters more than a failure to note it, as on a full disk.
  const after = await updatePackage(archive, record.collection, record.id, (now) =>
    isDue(now, task, context) ? { ...now, failure, tasks: failure.refused ? [] : now.tasks } : undefined,
  ).catch(() => Promise.reject(error));
  // Another job has taken the package over, or another step has refused it, and working files have gone.
  if (after?.failure !== failure) return;
  if (!failure.refused) throw error;
  reportRefusal(context, record.delivery, refusals);
  await deleteAll(archive.objects, workingPrefix(record.collection, record.id));
}

/** Does a step of a task if it is due. A refusal ends the package's ingest but not the job; any other error ends both. */
export async function whenDue<T>(
  context: IngestContext,
  task: Declaration,
  step: (work: Work) => Promise<T>,
): Promise<T | undefined> {
  const { id } = await context.outputOf(receive);
  const record = id ? await findPackage(context.archive, context.job.collection ?? '', id) : undefined;
  if (!isDue(record, task, context)) return undefined;
  const work = new Work(context, (await jobView(context, 'curator')).collection, record, task.name);
  try {
    return await step(work);
  } catch (error) {
    context.signal.throwIfAborted();
    await noteFailure(work, task, error);
    return undefined;
  }
}

export async function* plannedShards<S>(
  context: IngestContext,
  task: Declaration,
  plan: (work: Work) => AsyncIterable<S> | Iterable<S>,
): AsyncGenerator<S> {
  const shards: S[] = [];
  await whenDue(context, task, async (work) => {
    for await (const shard of plan(work)) shards.push(shard);
  });
  yield* shards;
}

/** Ends a task: the one write of its outcome is also what lets the next begin. */
export const finishing = <Output>(
  context: IngestContext,
  task: Declaration,
  finish: (work: Work) => Promise<Done<Output>>,
) =>
  whenDue(context, task, async (work) => {
    const { changes, outcome = 'success', findings, ...done } = await finish(work);
    const run: TaskRun = {
      ...done,
      task: task.name,
      event: task.event,
      outcome,
      time: new Date().toISOString(),
      findings: findings && keptFindings(findings),
    };
    await updatePackage(work.archive, work.record.collection, work.record.id, (now) =>
      isDue(now, task, context)
        ? { ...now, ...changes, failure: undefined, tasks: [...(changes?.tasks ?? now.tasks), run] }
        : undefined,
    );
  });

export interface FanOut<S, Part, Output> {
  plan(work: Work): AsyncIterable<S> | Iterable<S>;
  map(work: Work, shard: S): Promise<Part>;
  finish(work: Work, parts: AsyncIterable<Part>): Promise<Done<Output>>;
}

/** A task whose shards are worked on side by side. */
export function fanOutTask<S extends Shard, Part, Output>({
  plan,
  map,
  finish,
  ...task
}: Declaration & FanOut<S, Part, Output>): Task<Output> {
  const stage: Stage<IngestContext, S, Part | undefined, void> = {
    name: task.name,
    plan: (context) => plannedShards(context, task, plan),
    map: (context, shard) => whenDue(context, task, (work) => map(work, shard)),
    reduce: (context, parts) => finishing(context, task, (work) => finish(work, parts as AsyncIterable<Part>)),
  };
  return { ...task, stages: [stage] };
}

/** A task that is one piece of work. `weight` is about how many bytes it handles, if they may be many. */
export function task<Output>({
  run,
  weight,
  ...declaration
}: Declaration & { run(work: Work): Promise<Done<Output>>; weight?(work: Work): number }): Task<Output> {
  const stage: Stage<IngestContext, Shard, void, void> = {
    name: declaration.name,
    plan: (context) => plannedShards(context, declaration, (work) => [{ weight: weight?.(work) ?? weightOf(0) }]),
    map: (context) => finishing(context, declaration, run),
    async reduce() {},
  };
  return { ...declaration, stages: [stage] };
}

/** For a task's detail. */
export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;
