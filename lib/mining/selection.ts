import { hasRole, roleOf } from '../archive/grants.js';
import type { IngestResult } from '../archive/ingest/job.js';
import type { Item } from '../archive/item.js';
import { type ItemShard, itemsOf, planItems } from '../archive/item-shards.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import type { ItemReport } from '../archive/text.js';
import { View, viewOf } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { and } from '../ports/query.js';
import type { MineParams } from './plan.js';
import { type ItemText, textsOf } from './texts.js';

export type MineContext = JobContext<MineParams>;

/** Fields are written to the items themselves, so it is not enough to curate a sub-collection that shows them. */
export async function requireCuratorOfSources({ archive, principal, sources }: View): Promise<void> {
  for (const { collection } of sources) {
    if (!hasRole(await roleOf(archive, principal, collection), 'curator'))
      throw new FondsError('forbidden', 'Only a curator of every collection that holds the items may mine them.');
  }
}

export async function minedView(context: MineContext): Promise<View> {
  const { archive, params } = context;
  const view = await jobView(context, 'curator');
  // What is closed at ingest should have its facets on the day that it opens.
  if (params.standingFor) return viewOf(archive, view.principal, view.collection, { restricted: true });
  await requireCuratorOfSources(view);
  const { query } = params;
  const sources = view.sources.map((source) =>
    query ? { ...source, selected: and([source.selected, query]) } : source,
  );
  return new View(archive, view.principal, view.collection, view.role, sources);
}

/** A model or tool that has gone must not fail an ingest, so there it is only reported. */
export async function unlessGone<T>(context: MineContext, finding: Promise<T>): Promise<T | undefined> {
  return finding.catch((error) => {
    if (!context.params.standingFor || !(error instanceof FondsError) || error.kind === 'unavailable') throw error;
    context.report({
      level: 'skipped',
      file: context.job.collection ?? '',
      cause: `part of the mining at ingest was left out: ${error.message}`,
    });
    return undefined;
  });
}

/** After an ingest, the shards hold only the new containers. */
export async function* planMining(context: MineContext): AsyncGenerator<ItemShard> {
  const { archive, params, job } = context;
  const view = await minedView(context);
  if (!params.standingFor) return yield* planItems(view);
  const ingested = await archive.jobs.resultOf<Partial<IngestResult>>(job, 0);
  const named = new Set(ingested?.containers?.map(({ container }) => container));
  yield* planItems(view, ({ id, added }) => named.has(id) || added >= job.submitted);
}

/** Each text of a shard, with the means to report on its item. */
export async function* textsOfShard(
  context: MineContext,
  shard: ItemShard,
): AsyncGenerator<ItemText & { report: ItemReport }> {
  const view = await minedView(context);
  let done = 0;
  for await (const { items, bytes } of itemsOf(view, shard)) {
    const holding = items[0] && (await view.holding(items[0].collection, items[0].container));
    const reportOn =
      ({ container, offset }: Item): ItemReport =>
      (level, cause) =>
        context.report({ level, file: holding?.name ?? container, container, offset, cause });
    for await (const text of textsOf(view, items, reportOn)) {
      context.signal.throwIfAborted();
      yield { ...text, report: reportOn(text.item) };
    }
    done += bytes;
    context.progress(done);
  }
}
