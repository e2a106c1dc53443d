import { collect } from '../formats/streams.js';
import { hasEnded } from '../jobs/job.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { deleteAll } from '../ports/object-store.js';
import { and, facetIs } from '../ports/query.js';
import type { RowKey, RowStore } from '../ports/row-store.js';
import { additionsPrefix } from './added-fields.js';
import type { Archive } from './archive.js';
import { COLLECTIONS, type Collection, collectionKey, findCollection, type Removal } from './collections.js';
import { fieldNamesPartition } from './documents.js';
import { liveGenerations } from './generations.js';
import { grantsPartition } from './grants.js';
import {
  deletionKey,
  findHolding,
  HOLDING_RECORDS,
  type Holding,
  holdingKey,
  holdingRecordKey,
  holdingsPartition,
  pendingKey,
  removalKey,
} from './holdings.js';
import { unlinkHeirs, waitingKeys, waitingPartitions } from './ingest/link.js';
import { rowsOf, siteOf, sitePartitions, sitesPartition } from './item-rows.js';
import { containerPrefix, originalKey, readManifest, summaryKey } from './manifest.js';
import type { JobContext } from './registry.js';
import { type DueRemoval, dueKey } from './removal.js';
import { restrictionsPartition } from './restrictions.js';
import { uploadsPrefix } from './uploads.js';

type Context = JobContext<DueRemoval>;

const erase = (rows: RowStore, keys: RowKey[]) =>
  rows.batch(keys.map(({ partition, sort }) => ({ partition, sort, value: undefined })));

async function erasePartition(rows: RowStore, partition: string): Promise<void> {
  await erase(
    rows,
    (await collect(rows.scan(partition))).map(({ sort }) => ({ partition, sort })),
  );
}

/** Asks the rows and the object store both, since either alone may be behind. */
export async function isHeldElsewhere(archive: Archive, id: string, except: string): Promise<boolean> {
  for await (const { name } of archive.ledger.list<Collection>(COLLECTIONS)) {
    if (
      name !== except &&
      ((await findHolding(archive, name, id)) || (await archive.objects.head(holdingRecordKey(name, id))))
    )
      return true;
  }
  return false;
}

async function clearContainer(context: Context, id: string): Promise<void> {
  const { archive, params } = context;
  const { objects, rows } = archive;
  const { collection } = params;
  // First, so that a rebuild can never bring the container back.
  await objects.delete(holdingRecordKey(collection, id));
  const sites = new Set<string>();
  for await (const items of (await objects.head(summaryKey(id))) ? readManifest(objects, collection, id) : []) {
    await erase(rows, [...items.flatMap(rowsOf), ...items.flatMap(waitingKeys)]);
    for (const { key } of items) sites.add(siteOf(key));
    if (params.container) await unlinkHeirs(context, collection, id, items);
  }
  for (const site of sites) {
    const left = await Promise.all(
      sitePartitions(collection, site).map((partition) => collect(rows.scan(partition, { limit: 1 }))),
    );
    if (left.flat().length === 0) await rows.delete({ partition: sitesPartition(collection), sort: site });
  }
  for (const generation of await liveGenerations(archive))
    await archive.host.search.delete(generation, and([facetIs('collection', collection), facetIs('container', id)]));
  await deleteAll(objects, additionsPrefix(collection, id));
  for (const hook of archive.registry.onPurge) await hook(archive, collection, id);
  await erase(rows, [holdingKey(collection, id), pendingKey(collection, id)]);
  // See `beginHolding`: an ingest of the same file either is seen here or waits for this mark to go.
  await rows.put(deletionKey(id), true);
  if (!(await isHeldElsewhere(archive, id, collection))) {
    await objects.delete(originalKey(id));
    await deleteAll(objects, containerPrefix(id));
  }
  await rows.delete(deletionKey(id));
}

/** Erases the jobs that may have read what is being cleared, with all that they made. */
async function eraseDerived({ archive, params, job: own }: Context, since: string, until: string): Promise<void> {
  for await (const job of archive.jobs.list('all')) {
    if (
      job.id === own.id ||
      job.submitted > until ||
      (job.ended ?? '~') < since ||
      !(job.basis?.sources.includes(params.collection) || (!params.container && job.collection === params.collection))
    )
      continue;
    if (!hasEnded(job)) await archive.jobs.cancel(job.id).catch(() => {});
    await archive.jobs.erase(job);
  }
}

const removalOf = async ({ archive, params: { collection, container } }: Context): Promise<Removal | undefined> =>
  container
    ? archive.ledger.get<Removal>(removalKey(collection, container))
    : (await findCollection(archive, collection))?.removed;

const clear: Stage<Context, Shard & { container: string }, void, { cleared: boolean }> = {
  name: 'clear',
  async *plan(context) {
    const { archive, params, job } = context;
    const { collection, container } = params;
    // From this entry on, the removal cannot be undone. One that was undone or put off meanwhile is left alone.
    await archive.ledger.append(job.owner, async () => {
      const removal = await removalOf(context);
      if (!removal || removal.purging || removal.purgeAfter !== params.purgeAfter) return undefined;
      const removed = { ...removal, purging: true };
      const write = container
        ? { ...removalKey(collection, container), value: removed }
        : { ...collectionKey(collection), value: { ...(await findCollection(archive, collection)), removed } };
      return { action: 'purge.begin', collection, detail: { container }, writes: [write] };
    });
    const removal = await removalOf(context);
    if (!removal?.purging) return;
    const holding = container ? await findHolding(archive, collection, container) : undefined;
    await eraseDerived(context, holding?.added ?? '', container ? removal.at : '~');
    if (container) return yield { container, weight: holding?.size ?? 1 };
    const weights = new Map<string, number>();
    for await (const { key } of archive.objects.list(`${HOLDING_RECORDS}${collection}/`))
      weights.set(key.slice(key.lastIndexOf('/') + 1, -'.json'.length), 1);
    for await (const { value } of archive.rows.scan<Holding>(holdingsPartition(collection)))
      weights.set(value.id, value.size);
    for (const [id, weight] of weights) yield { container: id, weight };
  },
  map: (context, { container }) => clearContainer(context, container),
  async reduce(context) {
    const { archive, params, job } = context;
    const { ledger } = archive;
    const { collection, container } = params;
    if (!(await removalOf(context))?.purging) {
      // The container's whole collection may have been cleared before its own turn came.
      await ledger.append(job.owner, async () =>
        (await ledger.get(dueKey(params)))
          ? { action: 'purge.skip', detail: { collection, container }, writes: [{ ...dueKey(params), value: null }] }
          : undefined,
      );
      return { cleared: false };
    }
    if (!container) {
      for (const hook of archive.registry.onPurge) await hook(archive, collection);
      for (const partition of [
        sitesPartition(collection),
        fieldNamesPartition(collection),
        ...waitingPartitions(collection),
      ])
        await erasePartition(archive.rows, partition);
      for (const prefix of [`staging/${collection}/`, uploadsPrefix(collection)])
        await deleteAll(archive.objects, prefix);
    }
    await ledger.append(job.owner, async () => {
      const partitions = container
        ? []
        : [grantsPartition(collection), restrictionsPartition(collection), removalKey(collection, '-').partition];
      const keys = [dueKey(params), container ? removalKey(collection, container) : collectionKey(collection)];
      const writes = [
        ...(await Promise.all(partitions.map((partition) => ledger.clearing(partition)))).flat(),
        ...keys.map((key) => ({ ...key, value: null })),
      ];
      return { action: 'purge.end', collection, detail: { container }, writes };
    });
    return { cleared: true };
  },
};

export const purgeJob: JobType<Context> = { stages: [clear] };
