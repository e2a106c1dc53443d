import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import type { View } from '../archive/view.js';
import type { JobType, Stage } from '../jobs/stage.js';
import { isEverything } from '../ports/query.js';
import { assembleStage } from './assemble.js';
import { datasetsNamed } from './catalogue.js';
import type { Dataset } from './dataset.js';
import { type DeriveParams, joinPieces, Pass, type Pieces } from './pass.js';
import { feedItems, feedRecords, planSelected, undivided } from './reading.js';
import { planSample, type SampleShard } from './sample.js';

type Context = JobContext<DeriveParams>;

const readsRecords = (view: View, datasets: Dataset[]) =>
  datasets.some((dataset) => 'record' in dataset) && view.sources.some(({ selected }) => isEverything(selected));

const read: Stage<Context, SampleShard & { everyRecord?: boolean }, Pieces, Pieces> = {
  name: 'read',
  async *plan(context) {
    const view = await jobView(context);
    const datasets = await datasetsNamed(context.archive.registry, context.params.datasets);
    if (context.params.example) yield* await planSample(context, view, datasets);
    else if (!readsRecords(view, datasets)) yield* planSelected(view);
    else for await (const shard of undivided(planSelected(view))) yield { ...shard, everyRecord: true };
  },
  async map(context, shard) {
    const [view, pass] = await Promise.all([jobView(context), Pass.open(context)]);
    const ids = shard.ids && new Set(shard.ids);
    if (shard.everyRecord) await feedRecords(context, view, shard, pass);
    else await feedItems(context, view, shard, pass, (item) => (ids ? ids.has(item.id) : pass.wants(item)));
    return pass.finish();
  },
  reduce: (_, parts) => joinPieces(parts),
};

/** Makes datasets from a collection or sub-collection. */
export const deriveJob: JobType<Context> = { stages: [read, assembleStage((context) => context.outputOf(read))] };
