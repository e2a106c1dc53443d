import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { Piscina } from 'piscina';
import { messageOf } from '../../errors.js';
import { describeFailure, type StepCall, type StepReply } from '../../jobs/calls.js';
import type { Plan, Task } from '../../jobs/steps.js';
import type { Queue, Run, Runner } from '../../ports/runner.js';

export interface ThreadOptions {
  /** A module whose default export takes a `StepCall` and gives a `StepReply`. */
  workerFile: string;
  workerData: unknown;
  workers: number;
  tasksOf(plan: Plan): AsyncIterable<Task>;
  finish(run: Run, error?: string): Promise<void>;
}

const TRIES = 3;
const nameOf = ({ job, attempt }: Run) => `${job}/${attempt}`;

/** Runs steps on worker threads. Each queue has its own, so a busy queue never holds up another. */
export class ThreadRunner implements Runner {
  private readonly pools = new Map<Queue, Piscina>();
  private readonly runs = new Map<string, { stop: AbortController; done: Promise<void> }>();
  private closing = false;

  constructor(private readonly options: ThreadOptions) {}

  async start(run: Run): Promise<void> {
    if (this.closing || this.runs.has(nameOf(run))) return;
    const stop = new AbortController();
    const done = this.drive(run, stop.signal)
      .then(() => undefined, messageOf)
      .then((error) => (this.closing ? undefined : this.options.finish(run, error)))
      // If even the record cannot be written, the lease runs out; whoever waits for the run learns why.
      .finally(() => this.runs.delete(nameOf(run)));
    done.catch(() => {});
    this.runs.set(nameOf(run), { stop, done });
  }

  async cancel(run: Run): Promise<void> {
    this.runs.get(nameOf(run))?.stop.abort();
  }

  async isRunning(run: Run): Promise<boolean> {
    return this.runs.has(nameOf(run));
  }

  /** Settles when this runner is done with the job's run; undefined if it has none. */
  whenDone(job: string): Promise<void> | undefined {
    return [...this.runs].find(([name]) => name.startsWith(`${job}/`))?.[1].done;
  }

  /** Starts a queue's threads ahead of their first step, so that they load while the job is being prepared. */
  warm(queue: Queue): void {
    this.poolOf(queue, this.options.workers);
  }

  /** Runs that are under way are left to be taken up when their leases end. */
  async close(): Promise<void> {
    this.closing = true;
    for (const { stop } of this.runs.values()) stop.abort();
    await Promise.all([...this.pools.values()].map((pool) => pool.destroy()));
    await Promise.allSettled([...this.runs.values()].map(({ done }) => done));
  }

  private async drive(run: Run, signal: AbortSignal): Promise<void> {
    for (let more = true; more; ) {
      const plan = (await this.call({ step: 'plan', run }, signal)) as Plan;
      const failures: unknown[] = [];
      // Steps in flight are waited for even after a failure, so that none writes once the job has ended.
      const map = async (task: Task) =>
        failures.length > 0 ||
        this.call({ step: 'map', run, stage: plan.stage, task }, signal).catch((error) => failures.push(error));
      await pMap(this.options.tasksOf(plan), map, { concurrency: this.options.workers });
      if (failures.length > 0) throw failures[0];
      more = (await this.call({ step: 'reduce', run, plan }, signal)) as boolean;
    }
  }

  private async call(call: StepCall, signal: AbortSignal): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      // A thread that dies rejects its task.
      const reply: StepReply = await this.poolOf(call.run.queue)
        .run(call)
        .catch((error) => ({ failure: describeFailure(error) }));
      if (!('failure' in reply)) return reply.value;
      if (reply.failure.final || tries === TRIES) throw new Error(reply.failure.message);
      await sleep(100 * 4 ** tries, undefined, { signal });
    }
  }

  private poolOf(queue: Queue, minThreads = 0): Piscina {
    let pool = this.pools.get(queue);
    if (!pool) {
      const { workerFile, workerData, workers } = this.options;
      pool = new Piscina({
        filename: workerFile,
        workerData,
        minThreads,
        maxThreads: workers,
        idleTimeout: 30_000,
        recordTiming: false,
        atomics: 'disabled',
        resourceLimits: { maxYoungGenerationSizeMb: 24 },
      });
      // The task of a thread that fails is rejected; an idle thread's failure costs nothing.
      pool.on('error', () => {});
      this.pools.set(queue, pool);
    }
    return pool;
  }
}
