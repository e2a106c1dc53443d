import { randomBytes } from 'node:crypto';
import { FondsError } from '../../errors.js';
import { type JobRecord, workPrefix } from '../../jobs/job.js';
import type { Problem } from '../../jobs/problems.js';
import type { JobTypes, Shard, Stage, StepContext } from '../../jobs/stage.js';
import { Steps } from '../../jobs/steps.js';
import type { Host } from '../../ports/host.js';
import { getJson, missingObject, putJson } from '../../ports/object-store.js';
import { toolsPrefix } from './names.js';
import type { State } from './replies.js';

// A task that runs legacy programs reaches nothing but `toolsPrefix`. So a worker first writes there what the map needs
// to know, and afterwards takes what came of it through the usual step.

interface Brief {
  job: JobRecord;
  params: unknown;
  shard: Shard;
}

export interface ToolOutcome {
  part: unknown;
  problems: Problem[];
}

const briefKey = ({ run, plan, task }: State) => `${toolsPrefix(run.job)}brief-${plan.stage}-${task.index}`;

/** Runs the map step of `state`, with `map` in the place of the stage's own. */
function mapWith<Env extends object>(
  host: Host,
  types: JobTypes<Env>,
  { run, plan, task }: State,
  map: Stage<StepContext<unknown>>['map'],
): Promise<void> {
  const replaced = Object.entries(types).map(([name, load]) => [
    name,
    async () => ({ stages: (await load()).stages.map((stage) => ({ ...stage, map })) }),
  ]);
  return new Steps(host, Object.fromEntries(replaced), {}).map(run, plan.stage, task);
}

const BRIEFED = Symbol('briefed');

/** False if an earlier attempt has done the shard. */
export function briefTools<Env extends object>(host: Host, types: JobTypes<Env>, state: State): Promise<boolean> {
  return mapWith(host, types, state, async ({ job, params }, shard) => {
    await putJson(host.objects, briefKey(state), {
      job: { ...job, webhook: undefined },
      params,
      shard,
    } satisfies Brief);
    // Returning would record the shard as done.
    throw BRIEFED;
  }).then(
    () => false,
    (error) => error === BRIEFED || Promise.reject(error),
  );
}

export async function runTools<Env extends object>(
  { objects }: Host,
  types: JobTypes<Env>,
  env: Env,
  state: State,
): Promise<ToolOutcome> {
  const brief = await getJson<Brief>(objects, briefKey(state));
  if (!brief) throw missingObject(briefKey(state));
  const { job, params, shard } = brief;
  const { link = 0, name } = job.stages[state.plan.stage] ?? {};
  const stage = (await types[job.types[link] ?? '']?.())?.stages.find((each) => each.name === name);
  if (!stage) throw new FondsError('conflict', `The tools image has no stage ${name}.`);
  const problems: Problem[] = [];
  const own = `${toolsPrefix(job.id)}part-${state.task.index}-${randomBytes(6).toString('hex')}-`;
  const outOfReach = (): never => {
    throw new FondsError('forbidden', `A stage that runs tools reaches only ${workPrefix(job.id)}tools/.`);
  };
  const context: StepContext<unknown> = {
    job,
    params,
    // Batch stops the task of a job that is cancelled.
    signal: new AbortController().signal,
    outputOf: outOfReach,
    previousResult: outOfReach,
    resultKey: outOfReach,
    workKey: (key) => own + key,
    report: (problem) => void problems.push(problem),
    progress() {},
  };
  return { part: await stage.map({ ...context, ...env }, shard), problems };
}

export function acceptTools<Env extends object>(
  host: Host,
  types: JobTypes<Env>,
  state: State,
  { part, problems }: ToolOutcome,
): Promise<void> {
  return mapWith(host, types, state, async ({ report }) => {
    for (const problem of problems) report(problem);
    return part;
  });
}
