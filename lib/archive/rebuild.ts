import { FondsError } from '../errors.js';
import { inBatches } from '../formats/streams.js';
import { hasEnded, type JobRecord } from '../jobs/job.js';
import { type JobType, type Shard, type Stage, sumParts } from '../jobs/stage.js';
import { getJson } from '../ports/object-store.js';
import type { Archive } from './archive.js';
import { COLLECTIONS, type Collection, findCollection, type Removal } from './collections.js';
import { GENERATIONS_KEY, type Generations, generationsOf } from './generations.js';
import {
  findHolding,
  HOLDING_RECORDS,
  type Holding,
  type HoldingRecord,
  holdingsPartition,
  isReady,
  type ReadyHolding,
  removalKey,
} from './holdings.js';
import { linkContainer } from './ingest/link.js';
import { indexContainer, restoreRows } from './ingest/reindex.js';
import type { JobContext } from './registry.js';

type Context = JobContext<object>;

interface ContainerShard extends Shard {
  collection: string;
  container: string;
}

/** What is being cleared must not be written again. */
async function keptCollection({ archive }: Context, name: string, container: string): Promise<Collection | undefined> {
  const collection = await findCollection(archive, name);
  const removal = await archive.ledger.get<Removal>(removalKey(name, container));
  return collection?.removed?.purging || removal?.purging ? undefined : collection;
}

async function ownGeneration({ archive, job }: Context): Promise<string> {
  const { serving, filling } = await generationsOf(archive);
  if (filling !== job.id && serving !== job.id) throw new FondsError('conflict', 'A later rebuild has taken over.');
  return job.id;
}

async function setGenerations(
  { archive, job }: Context,
  action: string,
  change: (now: Generations) => Generations,
): Promise<void> {
  await archive.ledger.append(job.owner, async () => ({
    action,
    writes: [{ ...GENERATIONS_KEY, value: change(await generationsOf(archive)) }],
  }));
}

const rows: Stage<Context, Shard & { records: string[] }, number, number> = {
  name: 'rows',
  async *plan(context) {
    const { archive, job } = context;
    const { filling } = await generationsOf(archive);
    await setGenerations(context, 'rebuild.begin', ({ serving }) => ({ serving, filling: job.id }));
    if (filling && filling !== job.id) await archive.host.search.drop(filling);
    for await (const records of inBatches(archive.objects.list(HOLDING_RECORDS), 8))
      yield { weight: records.length, records: records.map(({ key }) => key) };
  },
  async map(context, { records }) {
    let restored = 0;
    for (const key of records) {
      const record = await getJson<HoldingRecord>(context.archive.objects, key);
      if (!record || !(await keptCollection(context, record.collection, record.id))) continue;
      await restoreRows(context.archive, record);
      context.progress(++restored);
    }
    return restored;
  },
  async reduce(context, parts) {
    for (const hook of context.archive.registry.onRebuild) await hook(context.archive);
    return sumParts(context, parts);
  },
};

function eachContainer(
  name: string,
  wanted: (holding: ReadyHolding, generation: string) => boolean,
  work: (context: Context, collection: Collection, holding: ReadyHolding, generation: string) => Promise<void>,
): Stage<Context, ContainerShard, void, void> {
  return {
    name,
    async *plan(context) {
      const { archive } = context;
      const generation = await ownGeneration(context);
      for await (const { name: collection } of archive.ledger.list<Collection>(COLLECTIONS)) {
        for await (const { value } of archive.rows.scan<Holding>(holdingsPartition(collection))) {
          if (isReady(value) && wanted(value, generation))
            yield { collection, container: value.id, weight: value.size };
        }
      }
    },
    async map(context, shard) {
      const collection = await keptCollection(context, shard.collection, shard.container);
      const holding = await findHolding(context.archive, shard.collection, shard.container);
      if (collection && isReady(holding)) await work(context, collection, holding, await ownGeneration(context));
    },
    async reduce() {},
  };
}

const index = eachContainer(
  'index',
  ({ indexedIn }, generation) => !indexedIn.includes(generation),
  (context, collection, holding, generation) => indexContainer(context, collection, holding, [generation]),
);

const link = eachContainer(
  'link',
  ({ statistics }) => statistics.dependents > 0,
  (context, collection, holding) => linkContainer(context, collection, holding, true),
);

const serve: Stage<Context, Shard & { old: string }, void, { containers: number }> = {
  name: 'switch',
  // The plan is stored, so a second try still knows which index to drop.
  async *plan({ archive }) {
    yield { weight: 1, old: (await generationsOf(archive)).serving };
  },
  async map(context, { old }) {
    const generation = await ownGeneration(context);
    await setGenerations(context, 'rebuild.end', (now) => (now.filling === generation ? { serving: generation } : now));
    if (old !== (await generationsOf(context.archive)).serving) await context.archive.host.search.drop(old);
  },
  reduce: async (context) => ({ containers: await context.outputOf(rows) }),
};

/** Restores the rows that are missing and fills a new search index, all from the object store, while the old index serves. */
export const rebuildJob: JobType<Context> = { stages: [rows, index, link, serve] };

/** Goes on with the rebuild that is under way or was interrupted, if there is one; containers that it has done are kept. */
export async function submitRebuild(archive: Archive, owner: string, attached?: boolean): Promise<JobRecord> {
  await archive.jobs.keepAttached();
  const { filling } = await generationsOf(archive);
  const earlier = filling ? await archive.jobs.get(filling) : undefined;
  if (!earlier) return archive.jobs.submit({ links: [{ type: 'rebuild', params: {} }], owner, attached });
  if (hasEnded(earlier)) return archive.jobs.retry(earlier.id, attached);
  if (!attached) return earlier;
  // The process that had it may have died a moment ago. Only the latest attempt counts, so taking over is safe.
  await archive.jobs.cancel(earlier.id);
  return archive.jobs.retry(earlier.id, attached);
}
