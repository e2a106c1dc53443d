import { MIB } from '../formats/bytes.js';
import { CorruptData } from '../formats/streams.js';
import type { Shard, StepContext } from '../jobs/stage.js';
import type { Content } from './content.js';
import { type ReadyHolding, visibleHoldings } from './holdings.js';
import { type Item, isDependent } from './item.js';
import { ItemReader, UnreadableItem } from './item-reader.js';
import { itemRow } from './item-rows.js';
import { readManifest } from './manifest.js';
import type { ItemReport } from './text.js';
import type { View } from './view.js';

/** A container, or one of its parts of about equal size. */
export interface Piece {
  collection: string;
  container: string;
  part: number;
  parts: number;
}

export interface ItemShard extends Shard {
  pieces: Piece[];
}

const SMALLEST = 4 * MIB;
const LARGEST = 512 * MIB;
/** Each piece costs a few requests, whatever its size. */
const PIECE_LIMIT = 200;

/** Cuts a view into shards of about equal size, from the containers' rows alone. `wanted` may rule containers out. */
export async function* planItems(
  view: View,
  wanted: (holding: ReadyHolding) => boolean = () => true,
): AsyncGenerator<ItemShard> {
  async function* holdings() {
    for (const { collection } of view.sources) {
      for await (const holding of visibleHoldings(view.archive, collection.name))
        if (holding.statistics.items > 0 && wanted(holding)) yield holding;
    }
  }
  // Only a small total makes shards smaller than the largest, so the count stops once it is past that.
  const shardsWanted = view.archive.host.parallelism * 6;
  let total = 0;
  for await (const { size } of holdings()) {
    total += size;
    if (total >= LARGEST * shardsWanted) break;
  }
  const target = Math.min(LARGEST, Math.max(SMALLEST, total / shardsWanted));
  let shard: ItemShard = { weight: 0, pieces: [] };
  for await (const { collection, id, size } of holdings()) {
    const parts = Math.ceil(size / target);
    for (let part = 0; part < parts; part++) {
      const weight = Math.ceil(size / parts);
      if (shard.pieces.length > 0 && (shard.weight + weight > target || shard.pieces.length === PIECE_LIMIT)) {
        yield shard;
        shard = { weight: 0, pieces: [] };
      }
      shard.weight += weight;
      shard.pieces.push({ collection, container: id, part, parts });
    }
  }
  if (shard.pieces.length > 0) yield shard;
}

/** The items of a shard that the view shows, a block of a manifest at a time, with the stored size of the whole block. */
export async function* itemsOf(
  view: View,
  { pieces }: Pick<ItemShard, 'pieces'>,
): AsyncGenerator<{ items: Item[]; bytes: number }> {
  const { objects, rows } = view.archive;
  for (const piece of pieces) {
    if (!(await view.holding(piece.collection, piece.container))) continue;
    for await (const block of readManifest(objects, piece.collection, piece.container, piece)) {
      // A manifest cannot know what a revisit's original is like; its row does.
      const items = await Promise.all(
        block.map(async (item) => (isDependent(item) && (await itemRow(rows, item.collection, item.id))) || item),
      );
      yield { items: await view.filter(items), bytes: block.reduce((sum, { length }) => sum + length, 0) };
    }
  }
}

export interface ItemVisitor {
  /** Decides from an item's metadata whether its bytes are read at all. */
  wants(item: Item): boolean;
  visit(content: Content, report: ItemReport): Promise<void>;
}

/** Opens each wanted item of a shard. One that cannot be read is reported, and the rest go on. */
export async function visitItems(
  context: Pick<StepContext<unknown>, 'report' | 'progress'>,
  view: View,
  shard: ItemShard,
  visitor: ItemVisitor,
): Promise<void> {
  const reader = new ItemReader(view);
  let done = 0;
  for await (const { items, bytes } of itemsOf(view, shard)) {
    for await (const [item, near] of reader.withBytes(items.filter((each) => visitor.wants(each)))) {
      const file = (await view.holding(item.collection, item.container))?.name ?? item.container;
      const report: ItemReport = (level, cause) =>
        context.report({ level, file, container: item.container, offset: item.offset, cause });
      try {
        await visitor.visit(await reader.open(item, near), report);
      } catch (error) {
        if (error instanceof CorruptData) report('damaged', `${item.url} cannot be decoded (${error.message})`);
        else if (error instanceof UnreadableItem)
          report(error.kind === 'not-found' ? 'skipped' : 'damaged', error.message);
        else throw error;
      }
      context.progress(done);
    }
    done += bytes;
    context.progress(done);
  }
}
