import { Content, payloadOf } from '../archive/content.js';
import { servingGeneration } from '../archive/generations.js';
import type { HoldingRecord, ReadyHolding } from '../archive/holdings.js';
import { type Item, isDependent } from '../archive/item.js';
import { openContainer } from '../archive/item-reader.js';
import { type ItemShard, itemsOf, planItems, visitItems } from '../archive/item-shards.js';
import { copyKey } from '../archive/manifest.js';
import type { JobContext } from '../archive/registry.js';
import { search } from '../archive/search.js';
import { openObject } from '../archive/sources.js';
import type { ItemReport } from '../archive/text.js';
import type { View } from '../archive/view.js';
import type { ByteSource } from '../formats/bytes.js';
import { isWebArchive, readArchive } from '../formats/records/reader.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import { CorruptData } from '../formats/streams.js';
import { EVERYTHING, isEverything, type Query } from '../ports/query.js';
import type { Pass } from './pass.js';

type Context = JobContext<unknown>;

/** The containers that the index finds the query in, those with most matches first. */
export async function containersWith(view: View, query: Query, facetLimit: number): Promise<string[]> {
  const { facets } = await search(view.archive, [view], {
    query,
    order: 'oldest',
    limit: 0,
    facets: ['container'],
    facetLimit,
  });
  return facets.container?.map(({ value }) => value) ?? [];
}

const FACET_LIMIT = 10_000;

/** As `planItems`, but without the containers in which the index finds nothing of a sub-collection. */
export async function* planSelected(view: View): AsyncGenerator<ItemShard> {
  if (view.sources.every(({ selected }) => isEverything(selected))) return yield* planItems(view);
  const generation = await servingGeneration(view.archive);
  const found = new Set(await containersWith(view, EVERYTHING, FACET_LIMIT));
  yield* planItems(
    view,
    ({ id, indexedIn }) => found.has(id) || found.size >= FACET_LIMIT || !indexedIn.includes(generation),
  );
}

/** The same shards with no container divided, for datasets that read one from end to end. */
export async function* undivided(shards: AsyncIterable<ItemShard>): AsyncGenerator<ItemShard> {
  for await (const { pieces, weight } of shards) {
    const firsts = pieces.filter(({ part }) => part === 0);
    const parts = Math.max(...firsts.map((piece) => piece.parts));
    if (firsts.length > 0) yield { weight: weight * parts, pieces: firsts.map((piece) => ({ ...piece, parts: 1 })) };
  }
}

/** Gives `visit` each record of a web archive until it returns false. Damage is reported, and the rest goes on. */
export async function visitRecords(
  context: Context,
  { id, name }: HoldingRecord,
  source: ByteSource,
  visit: (record: ArchiveRecord, report: ItemReport) => Promise<boolean>,
): Promise<void> {
  const { objects } = context.archive;
  const reportAt =
    (offset: number): ItemReport =>
    (level, cause) =>
      context.report({ level, file: name, container: id, offset, cause });
  async function store(part: string, bytes: AsyncIterable<Buffer>) {
    const key = context.workKey(`${id}-${part}`);
    await objects.put(key, bytes);
    return openObject(objects, key);
  }
  for await (const record of readArchive(source, {
    report: (offset, cause) => reportAt(offset)('damaged', cause),
    scratch: store,
    keepCopy: async (part, bytes) =>
      (await objects.head(copyKey(id, part))) ? openObject(objects, copyKey(id, part)) : store(`kept-${part}`, bytes),
  })) {
    const report = reportAt(record.offset);
    const goesOn = await visit(record, report).catch((error) => {
      if (!(error instanceof CorruptData)) throw error;
      report('damaged', `${record.head.url} cannot be decoded (${error.message})`);
      return true;
    });
    if (!goesOn) return;
  }
}

/** Feeds a pass the items of a shard that `picks` lets through, reading only their bytes. */
export function feedItems(
  context: Pick<Context, 'report' | 'progress'>,
  view: View,
  shard: ItemShard,
  pass: Pass,
  picks: (item: Item) => boolean,
  withRecords = true,
): Promise<void> {
  return visitItems(context, view, shard, {
    wants: picks,
    async visit(content, report) {
      await pass.enter(await view.holding(content.item.collection, content.item.container));
      await pass.visit(content, report, withRecords ? content.record : undefined);
    },
  });
}

/** Feeds a pass every record of a container, items or not. Gives the ids of the items that must be opened otherwise. */
async function feedContainer(
  context: Context,
  view: View,
  shard: ItemShard,
  pass: Pass,
  holding: ReadyHolding,
  source: ByteSource,
) {
  async function* listed() {
    for await (const { items } of itemsOf(view, shard)) yield* items;
  }
  const items = listed();
  const left = new Set<string>();
  let next = await items.next();
  await pass.enter(holding);
  await visitRecords(context, holding, source, async (record, report) => {
    const item =
      !next.done && next.value.offset === record.offset && next.value.copy === record.copy ? next.value : undefined;
    if (item) next = await items.next();
    if (item && isDependent(item)) left.add(item.id);
    await pass.visit(
      item && !isDependent(item) ? new Content(item, payloadOf(record), record) : undefined,
      report,
      record,
    );
    context.progress(record.offset);
    return true;
  });
  for (; !next.done; next = await items.next()) left.add(next.value.id);
  return left;
}

/** As `feedItems`, with the records between the items too, wherever the view shows all of a container. */
export async function feedRecords(outer: Context, view: View, { pieces }: ItemShard, pass: Pass): Promise<void> {
  let before = 0;
  for (const piece of pieces) {
    const holding = await view.holding(piece.collection, piece.container);
    if (!holding) continue;
    const context = { ...outer, progress: (done: number) => outer.progress(before + done) };
    const shard = { weight: holding.size, pieces: [piece] };
    const source = (await view.showsWhole(holding)) && (await openContainer(view.archive.objects, holding));
    if (source && (await isWebArchive(source))) {
      const left = await feedContainer(context, view, shard, pass, holding, source);
      const isWanted = (item: Item) =>
        left.has(item.id) &&
        pass.datasets.some((dataset) => !('record' in dataset) && (dataset.wants(item) || pass.mustSniff(item)));
      if (left.size > 0)
        await feedItems(
          { ...context, progress: () => context.progress(holding.size) },
          view,
          shard,
          pass,
          isWanted,
          false,
        );
    } else await feedItems(context, view, shard, pass, (item) => pass.wants(item));
    before += holding.size;
  }
}
