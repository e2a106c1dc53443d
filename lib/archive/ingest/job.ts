import pMap from 'p-map';
import { FondsError } from '../../errors.js';
import { MIB } from '../../formats/bytes.js';
import { CorruptData, collect } from '../../formats/streams.js';
import type { JobType, Shard, Stage } from '../../jobs/stage.js';
import { liveGenerations } from '../generations.js';
import { findHolding, isReady } from '../holdings.js';
import { jobView } from '../job-access.js';
import type { JobContext } from '../registry.js';
import { discardInput, type Input } from '../sources.js';
import { anyWaiting, linkContainer } from './link.js';
import { indexContainer } from './reindex.js';
import { IngestBatch, type Ingested, NotAnArchive } from './store.js';

export interface IngestParams {
  inputs: Input[];
  inPlace?: boolean;
}

export interface IngestResult {
  containers: Ingested[];
}

type Context = JobContext<IngestParams>;

export interface InputShard extends Shard {
  inputs: Input[];
}

/** Large files come first and shards shrink as the work runs out, so that all workers end together. */
export function* planInputs(inputs: Input[], parallelism: number): Generator<InputShard> {
  let remaining = inputs.reduce((sum, { size }) => sum + size, 0);
  let shard: InputShard = { weight: 0, inputs: [] };
  for (const input of inputs.toSorted((a, b) => b.size - a.size)) {
    shard.weight += input.size;
    if (
      shard.inputs.push(input) < 100 &&
      shard.weight < Math.min(32 * MIB, Math.max(MIB / 4, remaining / (parallelism * 2.5)))
    )
      continue;
    yield shard;
    remaining -= shard.weight;
    shard = { weight: 0, inputs: [] };
  }
  if (shard.inputs.length > 0) yield shard;
}

/** Does `work` for each input of a shard. One that is refused is reported by name, and the others go on. */
export async function forEachInput<T>(
  context: JobContext<unknown>,
  { inputs }: InputShard,
  work: (input: Input, progress: (done: number) => void) => Promise<T>,
  concurrency = 1,
): Promise<T[]> {
  const faults: unknown[] = [];
  let total = 0;
  async function attempt(input: Input): Promise<T[]> {
    let counted = 0;
    const progress = (done: number) => {
      total += done - counted;
      counted = done;
      context.progress(total);
    };
    try {
      return faults.length > 0 ? [] : [await work(input, progress)];
    } catch (error) {
      if (!(error instanceof FondsError || error instanceof CorruptData)) faults.push(error);
      else
        context.report({
          level: input.optional && error instanceof NotAnArchive ? 'skipped' : 'failed',
          file: 'path' in input ? input.path : input.name,
          cause: error.message,
        });
      return [];
    }
  }
  // A fault is thrown only once no other input is being worked on.
  const results = await pMap(inputs, attempt, { concurrency });
  if (faults.length > 0) throw faults[0];
  return results.flat();
}

type Taken = Ingested & { input: Input };

const store: Stage<Context, InputShard, Taken[], Taken[]> = {
  name: 'store',
  plan: ({ params, archive }) => planInputs(params.inputs, archive.host.parallelism),
  async map(context, shard) {
    const { collection } = await jobView(context, 'curator');
    if (collection.selection) throw new FondsError('conflict', 'A sub-collection holds no files of its own.');
    const batch = new IngestBatch(
      context,
      collection,
      await liveGenerations(context.archive),
      context.params.inPlace ?? false,
    );
    // While one file waits for the disk or the index, another is read.
    const taken = await forEachInput(
      context,
      shard,
      async (input, progress) => ({ ...(await batch.add(input, progress)), input }),
      3,
    );
    await batch.commit();
    return taken;
  },
  reduce: async (_, parts) => (await collect(parts)).flat(),
};

/** Finishes what could not be done in the one pass, or what an interrupted ingest of the same files left undone. */
const link: Stage<Context, Shard & { container: string }, void, IngestResult> = {
  name: 'link',
  async *plan(context) {
    const { archive, job } = context;
    const collection = job.collection ?? '';
    const generations = await liveGenerations(archive);
    const othersWait = await anyWaiting(archive.rows, collection);
    for (const container of new Set((await context.outputOf(store)).map((each) => each.container))) {
      const holding = await findHolding(archive, collection, container);
      if (!isReady(holding)) continue;
      const isIndexed = generations.every((generation) => holding.indexedIn.includes(generation));
      if (othersWait || !isIndexed || holding.statistics.dependents > 0) yield { container, weight: holding.size };
    }
  },
  async map(context, { container }) {
    const { archive } = context;
    const { collection } = await jobView(context, 'curator');
    const holding = await findHolding(archive, collection.name, container);
    if (!isReady(holding)) return;
    const missing = (await liveGenerations(archive)).filter((generation) => !holding.indexedIn.includes(generation));
    if (missing.length > 0) await indexContainer(context, collection, holding, missing);
    await linkContainer(context, collection, holding, missing.length > 0);
  },
  async reduce(context) {
    const containers = await context.outputOf(store);
    // What was refused stays in staging.
    for (const { input } of containers) await discardInput(context.archive.objects, input);
    return { containers: containers.map(({ input: _, ...container }) => container) };
  },
};

export const ingestJob: JobType<Context> = { stages: [store, link] };
