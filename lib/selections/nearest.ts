import { updateCollection } from '../archive/collections.js';
import type { Item } from '../archive/item.js';
import { type ItemShard, itemsOf } from '../archive/item-shards.js';
import { jobView } from '../archive/job-access.js';
import { PINNED_LIMIT, pinnedPrefix, writePinned } from '../archive/pinned.js';
import type { JobContext } from '../archive/registry.js';
import { parsePeriod } from '../archive/restrictions.js';
import { needsOriginal } from '../archive/revisits.js';
import { type View, viewOf } from '../archive/view.js';
import { planSelected } from '../datasets/reading.js';
import { scratchOf } from '../datasets/row-writer.js';
import { ascending, folded, mergeRuns, Sorter } from '../datasets/sorter.js';
import { FondsError } from '../errors.js';
import { collect } from '../formats/streams.js';
import { surt } from '../formats/surt.js';
import type { JobType, Stage } from '../jobs/stage.js';

type Context = JobContext<{ date: string }>;

/** The sub-collection as it would be with every capture of each URL. */
async function candidates(context: Context): Promise<View> {
  const { archive, principal, collection } = await jobView(context, 'owner');
  return viewOf(archive, principal, {
    ...collection,
    selection: collection.selection && { ...collection.selection, pinned: undefined },
  });
}

/** A redirect to another spelling of the same URL, or a revisit without its original, would show nothing. */
const isEmptyHanded = (item: Item) =>
  item.redirect ? surt(item.redirect) === item.key : needsOriginal(item) && !item.origin;

const pick: Stage<Context, ItemShard, string[], { items: number }> = {
  name: 'pick',
  async *plan(context) {
    yield* planSelected(await candidates(context));
  },
  async map(context, shard) {
    const time = parsePeriod(context.params.date, 'nearest').first;
    const sorter = new Sorter(scratchOf(context));
    let done = 0;
    for await (const { items, bytes } of itemsOf(await candidates(context), shard)) {
      // The best of a key's lines sorts first. Of two captures equally near, that is the earlier.
      for (const item of items)
        sorter.add(
          `${item.key}\t${Number(isEmptyHanded(item))}${ascending(Math.abs(Date.parse(item.date) - time))} ${item.date} ${item.id}`,
        );
      await sorter.drain();
      done += bytes;
      context.progress(done);
    }
    await sorter.spill();
    return sorter.runs;
  },
  async reduce(context, parts) {
    const ids: string[] = [];
    const lines = mergeRuns(scratchOf(context), (await collect(parts)).flat());
    for await (const best of folded<string>(lines, (line, first) => first ?? line)) {
      for (const [, line] of best) ids.push(line.slice(line.lastIndexOf(' ') + 1));
      if (ids.length > PINNED_LIMIT)
        throw new FondsError(
          'too-large',
          `The nearest captures can be picked for at most ${PINNED_LIMIT} URLs. Narrow the sub-collection by domain, URL or type.`,
        );
    }
    const { archive, collection, name } = await jobView(context, 'owner');
    const key = `${pinnedPrefix(name)}${context.job.id}.json.gz`;
    await writePinned(archive.objects, key, ids);
    await updateCollection(archive, context.job.owner, name, {
      selection: collection.selection && { ...collection.selection, pinned: { key } },
    });
    return { items: ids.length };
  },
};

/** Makes a sub-collection show the capture of each URL that is nearest a date. A rerun picks again. */
export const nearestJob: JobType<Context> = { stages: [pick] };
