import { liveGenerations } from '../archive/generations.js';
import { findHolding, isReady } from '../archive/holdings.js';
import type { IngestResult } from '../archive/ingest/job.js';
import { anyWaiting, linkContainer } from '../archive/ingest/link.js';
import { indexContainer } from '../archive/ingest/reindex.js';
import { jobView } from '../archive/job-access.js';
import { restoreContainer } from '../archive/removal.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { deleteAll } from '../ports/object-store.js';
import { TASKS } from './chain.js';
import { discardDelivery, type IngestContext, receive } from './receive.js';
import { findPackage, isStored, workingPrefix } from './records.js';

export interface PackageIngestResult extends IngestResult {
  /** Absent if the delivery could not be read at all. */
  package?: string;
}

async function stateOf(context: IngestContext) {
  const { archive, job } = context;
  const received = await context.outputOf(receive);
  const record = received.id ? await findPackage(archive, job.collection ?? '', received.id) : undefined;
  const stored = record && isStored(record) ? record : undefined;
  const holding = stored && (await findHolding(archive, stored.collection, stored.versions[0].container));
  return { received, record, holding: isReady(holding) ? holding : undefined };
}

/** Links revisits, indexes what the index failed to take, and clears away the delivery and the working files. */
const close: Stage<IngestContext, Shard, void, PackageIngestResult> = {
  name: 'close',
  async *plan(context) {
    const { archive } = context;
    const { holding } = await stateOf(context);
    if (!holding) return;
    const isIndexed = (await liveGenerations(archive)).every((generation) => holding.indexedIn.includes(generation));
    if (!isIndexed || holding.statistics.dependents > 0 || (await anyWaiting(archive.rows, holding.collection)))
      yield { weight: holding.size };
  },
  async map(context) {
    const { collection } = await jobView(context, 'curator');
    const { holding } = await stateOf(context);
    if (!holding) return;
    const missing = (await liveGenerations(context.archive)).filter((each) => !holding.indexedIn.includes(each));
    if (missing.length > 0) await indexContainer(context, collection, holding, missing);
    await linkContainer(context, collection, holding, missing.length > 0);
  },
  async reduce(context) {
    const { archive, job } = context;
    const { received, record, holding } = await stateOf(context);
    const { id, delivery, time = '' } = received;
    if (record && !holding && record.job !== job.id)
      context.report({
        level: 'skipped',
        file: delivery?.name ?? '',
        cause: `a later job has taken over the package ${id}`,
      });
    if (!record || !holding || !delivery) return { containers: [], package: id };
    const added = record.job === job.id;
    if (received.known) await restoreContainer(archive, job.owner, holding.collection, holding.id);
    await deleteAll(archive.objects, workingPrefix(record.collection, record.id));
    await discardDelivery(archive.objects, delivery, time);
    const containers = [{ name: delivery.name, container: holding.id, items: holding.statistics.items, added }];
    return { containers, package: id };
  },
};

export const packageIngestJob: JobType<IngestContext> = {
  stages: [receive, ...TASKS.flatMap(({ stages }) => stages), close],
};
