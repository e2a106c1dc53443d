import { commitHolding, findHolding, isReady } from '../../archive/holdings.js';
import { writeItemRows } from '../../archive/item-rows.js';
import { readManifest, readSummary } from '../../archive/manifest.js';
import type { Shard } from '../../jobs/stage.js';
import { weightOf } from '../lists.js';
import { holdForCurators } from '../release.js';
import { fanOutTask } from '../task.js';
import { extract } from './extract.js';
import { indexFiles } from './index-files.js';
import { pack } from './pack.js';
import { holdingOf } from './store.js';
import { writeMets } from './write-mets.js';
import { writePremis } from './write-premis.js';

const SHARD_ITEMS = 20_000;

export const publish = fanOutTask<Shard & { part: number; parts: number }, void, undefined>({
  name: 'publish',
  summary: 'Make the package part of the collection: in a public one, for curators until it is released',
  after: ['index'],
  event: 'ingestion',
  async *plan(work) {
    const { items } = (await readSummary(work.objects, work.outputOf(pack).container)).statistics;
    const parts = Math.ceil(items / SHARD_ITEMS);
    for (let part = 0; part < parts; part++) yield { weight: weightOf(0, Math.ceil(items / parts)), part, parts };
  },
  async map(work, share) {
    for await (const items of readManifest(work.objects, work.collection.name, work.outputOf(pack).container, share))
      await writeItemRows(work.archive.rows, items);
  },
  async finish(work) {
    const { archive, record, collection, context } = work;
    const holding = holdingOf(work);
    const { listing, generations } = work.outputOf(indexFiles);
    if (!isReady(await findHolding(archive, collection.name, holding.id))) {
      if (collection.public) await holdForCurators(archive, record);
      await commitHolding(archive, holding, (await readSummary(work.objects, holding.id)).statistics, generations);
    }
    const { files, bytes } = work.outputOf(extract);
    const { container, size, metsAt } = work.outputOf(pack);
    const representations = work.outputOf(writePremis).representations.map(({ name }) => name);
    return {
      detail: `Took the package into the collection ${collection.name}.`,
      changes: {
        aip: { files, bytes, representations, listing, metsAt, outline: work.outputOf(writeMets).outline },
        versions: [{ number: 1, container, size, time: holding.added, by: record.depositor, job: context.job.id }],
        // Their outputs name working files, which are about to go.
        tasks: record.tasks.map(({ output: _, ...run }) => run),
      },
    };
  },
});
