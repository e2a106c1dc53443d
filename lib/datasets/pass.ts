import type { Content } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import type { ItemVisitor } from '../archive/item-shards.js';
import type { JobContext } from '../archive/registry.js';
import type { ItemReport } from '../archive/text.js';
import type { Cell } from '../formats/csv.js';
import { datasetsNamed } from './catalogue.js';
import { Counter } from './counter.js';
import type { DatasetOptions, Table } from './dataset.js';
import { RowWriter, type Scratch, type Stored } from './row-writer.js';

export interface DeriveParams {
  datasets: string[];
  options: DatasetOptions;
}

/** What shards have stored of each dataset: gzipped rows, or sorted runs of counts. */
export type Pieces = Record<string, Stored>;

export function scratchOf(context: JobContext<unknown>): Scratch {
  let count = 0;
  return { objects: context.archive.objects, newKey: () => context.workKey(`${count++}.gz`) };
}

/** Feeds every requested dataset from one reading of a shard. */
export class Pass implements ItemVisitor {
  private readonly outputs: { dataset: Table; writer: RowWriter | Counter; emit(row: Cell[]): void }[];
  private readonly withLinks: boolean;

  constructor(private readonly context: JobContext<DeriveParams>) {
    const scratch = scratchOf(context);
    this.outputs = datasetsNamed(context.params.datasets).map((dataset) => {
      const writer = dataset.countAbove ? new Counter(scratch) : new RowWriter(scratch);
      return { dataset, writer, emit: (row) => writer.writeRow(row) };
    });
    this.withLinks = this.outputs.some(({ dataset }) => dataset.usesLinks);
  }

  wants(item: Item): boolean {
    return this.outputs.some(({ dataset }) => dataset.wants(item));
  }

  async visit(content: Content, report: ItemReport): Promise<void> {
    const context = {
      options: this.context.params.options,
      withLinks: this.withLinks,
      report,
      step: this.context,
      made: new Map(),
    };
    for (const { dataset, writer, emit } of this.outputs) {
      if (!dataset.wants(content.item)) continue;
      await dataset.rows(content, emit, context);
      await writer.drain();
    }
    const fault = await content.fault();
    if (fault) report('damaged', fault);
  }

  async finish(): Promise<Pieces> {
    const pieces = this.outputs.map(async ({ dataset, writer }) => [dataset.id, await writer.finish()]);
    return Object.fromEntries(await Promise.all(pieces));
  }
}

export async function joinPieces(parts: AsyncIterable<Pieces> | Iterable<Pieces>): Promise<Pieces> {
  const joined: Pieces = {};
  for await (const part of parts) {
    for (const [id, { keys, rows, bytes }] of Object.entries(part)) {
      joined[id] ??= { keys: [], rows: 0, bytes: 0 };
      for (const key of keys) joined[id].keys.push(key);
      joined[id].rows += rows;
      joined[id].bytes += bytes;
    }
  }
  return joined;
}
