import { randomBytes } from 'node:crypto';
import { pMapIterable } from 'p-map';
import { FondsError } from '../errors.js';
import { inBatches, jsonLines, toJsonLines } from '../formats/streams.js';
import type { Host } from '../ports/host.js';
import { getJson, missingObject, putJson } from '../ports/object-store.js';
import type { Run } from '../ports/runner.js';
import {
  getJob,
  isCurrent,
  type JobLink,
  type JobRecord,
  linkResultKey,
  linksKey,
  problemsPrefix,
  resultKey,
  updateRun,
  workPrefix,
} from './job.js';
import { addTally, emptyTally, type Problem, type ProblemTally, tallyOf } from './problems.js';
import { recordProgress } from './progress.js';
import type { JobTypes, Shard, Stage, StepContext } from './stage.js';

/** Where a shard lies in its stage's plan. */
export interface Task {
  index: number;
  offset: number;
  length: number;
  weight: number;
}

export interface Plan {
  stage: number;
  /** The key of an object that has a `Task` on each line. */
  tasks: string;
  shards: number;
  weight: number;
  needs?: Stage<unknown>['needs'];
}

/** The run has been cancelled or taken over; its runner has nothing left to do. */
export class RunSuperseded extends Error {
  override name = 'RunSuperseded';
}

/** What a step gave, stored in one write with what it reported. */
interface Outcome<T> {
  value: T;
  problems: ProblemTally;
}

const TICK = 500;

/** The work of a run, cut into the steps that a runner calls: for each stage `plan`, every `map`, then `reduce`. */
export class Steps<Env extends object> {
  constructor(
    private readonly host: Host,
    private readonly types: JobTypes<Env>,
    private readonly env: Env,
  ) {}

  /** Plans the job's active stage, or finds the plan of an earlier try. */
  async plan(run: Run): Promise<Plan> {
    const { objects, rows } = this.host;
    const job = await this.current(run);
    const index = job.stage;
    const stage = await this.stageOf(job, index);
    const prefix = `${workPrefix(job.id)}${index}/`;
    await this.once(run, job, index, 'plan', async (context) => {
      async function* lines() {
        for await (const shards of inBatches(stage.plan(context), 1000)) yield toJsonLines(shards);
      }
      await objects.put(`${prefix}shards`, lines(), { ifAbsent: true });
    });
    const plan: Plan = { stage: index, tasks: `${prefix}tasks`, shards: 0, weight: 0, needs: stage.needs };
    async function* tasks() {
      let offset = 0;
      for await (const shards of inBatches(jsonLines<Shard>(objects.stream(`${prefix}shards`)), 1000)) {
        yield toJsonLines(
          shards.map((shard): Task => {
            const length = Buffer.byteLength(JSON.stringify(shard));
            offset += length + 1;
            plan.weight += shard.weight;
            return { index: plan.shards++, offset: offset - length - 1, length, weight: shard.weight };
          }),
        );
      }
    }
    await objects.put(plan.tasks, tasks());
    const planned = { shards: plan.shards, weight: plan.weight, started: new Date().toISOString() };
    await updateRun(rows, run, (now) => (now.stage === index && !now.plan ? { plan: planned } : undefined));
    return plan;
  }

  tasksOf(plan: Plan): AsyncIterable<Task> {
    return jsonLines<Task>(this.host.objects.stream(plan.tasks));
  }

  async map(run: Run, index: number, task: Task): Promise<void> {
    const { objects, rows } = this.host;
    const job = await this.current(run);
    const stage = await this.stageOf(job, index);
    const key = `${workPrefix(job.id)}${index}/shards`;
    const line = await objects.get(key, task);
    if (!line) throw missingObject(key);
    const record = (done: number, finished = false) =>
      recordProgress(rows, job.id, index, task.index, Math.min(done, task.weight), finished);
    const work = (context: StepContext<unknown> & Env) => stage.map(context, JSON.parse(line.toString()) as Shard);
    if (await this.once(run, job, index, `part-${task.index}`, work, record)) await record(task.weight, true);
  }

  /** Ends a stage. True if another follows. */
  async reduce(run: Run, { stage: index, shards }: Pick<Plan, 'stage' | 'shards'>): Promise<boolean> {
    const { objects, rows } = this.host;
    const job = await this.current(run);
    const stage = await this.stageOf(job, index);
    await this.once(run, job, index, 'output', async (context, tally) => {
      addTally(tally, (await this.outcome(job.id, index, 'plan')).problems);
      const numbers = Array.from({ length: shards }, (_, shard) => shard);
      const outcomes = pMapIterable(numbers, (shard) => this.outcome(job.id, index, `part-${shard}`), {
        concurrency: 32,
      })[Symbol.asyncIterator]();
      const parts: AsyncIterator<unknown> = {
        async next() {
          const next = await outcomes.next();
          if (next.done) return next;
          addTally(tally, next.value.problems);
          return { value: next.value.value };
        },
      };
      const output = await stage.reduce(context, { [Symbol.asyncIterator]: () => parts });
      // The problems of parts that the stage had no use for count too.
      while (!(await parts.next()).done);
      return output;
    });
    const { value, problems } = await this.outcome(job.id, index, 'output');
    const link = job.stages[index]?.link ?? 0;
    if (job.stages[index + 1]?.link !== link) await putJson(objects, linkResultKey(job.id, link), value ?? null);
    await updateRun(rows, run, (now) => {
      if (now.stage !== index) return undefined;
      addTally(now.problems, problems);
      return { stage: index + 1, plan: undefined, waiting: undefined };
    });
    return index + 1 < job.stages.length;
  }

  private async current(run: Run): Promise<JobRecord> {
    const job = await getJob(this.host.rows, run.job);
    if (!isCurrent(job, run)) throw new RunSuperseded(`Attempt ${run.attempt} at job ${run.job} is over.`);
    return job;
  }

  private async stageOf(job: JobRecord, index: number): Promise<Stage<StepContext<unknown> & Env>> {
    const named = job.stages[index];
    // An attempt that died after its last stage has only to be finished.
    if (!named) return { name: 'finish', plan: () => [], map: async () => {}, reduce: async () => {} };
    const type = await this.types[job.types[named.link] ?? '']?.();
    const stage = type?.stages.find(({ name }) => name === named.name);
    if (!stage)
      throw new FondsError('conflict', `This version of Fonds has no stage ${named.name}. Submit the job again.`);
    return stage;
  }

  private async outcome<T>(job: string, index: number, step: string): Promise<Outcome<T>> {
    const key = `${workPrefix(job)}${index}/${step}.json`;
    const outcome = await getJson<Outcome<T>>(this.host.objects, key);
    if (!outcome) throw missingObject(key);
    return outcome;
  }

  /** Does a step's work unless its outcome is stored already. True if this call stored it. */
  private async once(
    run: Run,
    job: JobRecord,
    index: number,
    step: string,
    work: (context: StepContext<unknown> & Env, tally: ProblemTally) => Promise<unknown>,
    recordDone?: (done: number) => Promise<void>,
  ): Promise<boolean> {
    const { objects } = this.host;
    const key = `${workPrefix(job.id)}${index}/${step}.json`;
    if (await objects.head(key)) return false;
    const link = job.stages[index]?.link ?? 0;
    const links = await getJson<JobLink[]>(objects, linksKey(job.id));
    const problems: Problem[] = [];
    const abort = new AbortController();
    const ownPrefix = `${workPrefix(job.id)}${index}/${step}-${randomBytes(6).toString('hex')}-`;

    let done = 0;
    let lastTick = Date.now();
    let ticking: Promise<unknown> = Promise.resolve();
    const tick = () => {
      if (Date.now() - lastTick < TICK) return;
      lastTick = Date.now();
      ticking = ticking
        .then(() => Promise.all([this.current(run), done > 0 && recordDone?.(done)]))
        // A progress report that fails must not fail the work.
        .catch((error) => error instanceof RunSuperseded && abort.abort(error));
    };
    // Work that never waits for I/O starves timers, and work that waits on a program reports no progress.
    const timer = setInterval(tick, 2 * TICK);
    const context: StepContext<unknown> = {
      job,
      params: links?.[link]?.params,
      signal: abort.signal,
      outputOf: async <T>({ name }: { name: string }) => {
        const earlier = job.stages.findIndex((stage) => stage.link === link && stage.name === name);
        return (await this.outcome<T>(job.id, earlier, 'output')).value;
      },
      previousResult: async () => (link > 0 ? getJson(objects, linkResultKey(job.id, link - 1)) : undefined),
      workKey: (name) => ownPrefix + name,
      resultKey: (name) => resultKey(job.id, link, name),
      report: (problem) => void problems.push(problem),
      progress(amount) {
        abort.signal.throwIfAborted();
        done = amount;
        tick();
      },
    };
    try {
      const tally = emptyTally();
      const value = await work({ ...context, ...this.env }, tally);
      // A step that was stopped may have returned early, and a later attempt would take its part as whole.
      abort.signal.throwIfAborted();
      if (problems.length > 0)
        await objects.put(`${problemsPrefix(job.id)}${index}-${step}.jsonl`, toJsonLines(problems));
      addTally(tally, tallyOf(problems));
      return await putJson(objects, key, { value, problems: tally } satisfies Outcome<unknown>, { ifAbsent: true });
    } finally {
      clearInterval(timer);
      await ticking;
    }
  }
}
