import type { JobRecord } from './job.js';
import type { Problem } from './problems.js';

/** A unit of work, as JSON. */
export interface Shard {
  /** About how many stored bytes it reads. Progress is counted in this, and hosts place work by it. */
  weight: number;
}

export interface StepContext<Params> {
  job: JobRecord;
  params: Params;
  /** Aborted when the job is cancelled or taken over. */
  signal: AbortSignal;
  /** What an earlier stage of this link gave. */
  outputOf<Output>(stage: { name: string; reduce(...args: never[]): Promise<Output> }): Promise<Output>;
  /** What the link before this one in the chain gave. */
  previousResult(): Promise<unknown>;
  /** A key that no other step, and no other try of this one, uses. Its object is removed when the job succeeds. */
  workKey(name: string): string;
  /** The key of a lasting result. Only a `reduce`, or the one shard that owns the name, writes it. */
  resultKey(name: string): string;
  report(problem: Problem): void;
  /** Says how much of this shard's weight is done. Cheap to call. */
  progress(done: number): void;
}

/**
 * Every step may run twice, even at the same time, or die at any point. Shards, parts and outputs are small JSON
 * values; anything large goes into an object, and its key is passed on.
 */
export interface Stage<Context, S extends Shard = Shard, Part = unknown, Output = unknown> {
  name: string;
  /** `long`: its maps may outlast a function's time limit whatever they weigh. `tools`: they run external programs. */
  needs?: 'long' | 'tools';
  plan(context: Context): AsyncIterable<S> | Iterable<S>;
  map(context: Context, shard: S): Promise<Part>;
  /** Parts come in the order of their shards. */
  reduce(context: Context, parts: AsyncIterable<Part>): Promise<Output>;
}

/** The output of the last stage is the result. */
export interface JobType<Context> {
  /** It runs in the queues for single-step work. */
  singleStep?: boolean;
  stages: Stage<Context>[];
}

/** Job types by name, each loaded only when it is used. `Env` is what entry points add to every step's context. */
// biome-ignore lint/suspicious/noExplicitAny: each type has its own parameters
export type JobTypes<Env> = Record<string, () => Promise<JobType<StepContext<any> & Env>>>;

/** A stage that is one piece of work. */
export function singleStage<Context, Output>(
  name: string,
  work: (context: Context) => Promise<Output>,
  needs?: Stage<Context>['needs'],
): Stage<Context, Shard, Output, Output> {
  return {
    name,
    needs,
    plan: () => [{ weight: 1 }],
    map: work,
    async reduce(_, parts) {
      for await (const output of parts) return output;
      throw new Error(`The stage ${name} gave no part.`);
    },
  };
}

/** A `reduce` for parts that are counts. */
export async function sumParts(_: unknown, parts: AsyncIterable<number>): Promise<number> {
  let sum = 0;
  for await (const part of parts) sum += part;
  return sum;
}
