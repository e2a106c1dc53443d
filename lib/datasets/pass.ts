import type { Content } from '../archive/content.js';
import type { HoldingRecord } from '../archive/holdings.js';
import type { Item } from '../archive/item.js';
import type { JobContext } from '../archive/registry.js';
import type { ItemReport } from '../archive/text.js';
import type { Cell } from '../formats/csv.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import { datasetsNamed } from './catalogue.js';
import { addWeights, ChartTally, type Weights } from './charts.js';
import { Counter } from './counter.js';
import type { Dataset, DatasetOptions, JsonLines, RecordFile, RowContext, Table } from './dataset.js';
import { RowWriter, type Scratch, type Stored, scratchOf } from './row-writer.js';

export interface DeriveParams {
  datasets: string[];
  options: DatasetOptions;
  format: 'csv' | 'parquet' | 'gexf';
  example?: boolean;
  /** The result outlasts the command that makes it, so a preview and a chart may be asked for. */
  kept?: boolean;
}

export interface Piece extends Stored {
  /** The container's name, for a dataset that has a file for each. */
  input?: string;
  weights?: Weights;
}

/** What shards have stored: gzipped rows, or sorted runs of counts. By `dataset`, or by `dataset container`. */
export type Pieces = Record<string, Piece>;

interface TableOutput {
  dataset: Table;
  writer: RowWriter | Counter;
  tally?: ChartTally;
  emit(row: Cell[]): void;
}

/** Feeds every requested dataset from one reading of a shard. */
export class Pass {
  private readonly scratch: Scratch;
  private readonly tables: TableOutput[];
  private readonly withLinks: boolean;
  private readonly sniffs: boolean;
  private input: HoldingRecord | undefined;
  private ofInput: { dataset: JsonLines | RecordFile; writer: RowWriter }[] = [];
  private readonly finished: Pieces[] = [];

  static async open(step: JobContext<DeriveParams>): Promise<Pass> {
    return new Pass(step, await datasetsNamed(step.archive.registry, step.params.datasets));
  }

  private constructor(
    private readonly step: JobContext<DeriveParams>,
    readonly datasets: Dataset[],
  ) {
    this.scratch = scratchOf(step);
    this.tables = datasets.filter((dataset) => 'rows' in dataset).map((table) => this.outputOf(table));
    this.withLinks = datasets.some(({ usesLinks }) => usesLinks);
    this.sniffs = datasets.some(({ sniffs }) => sniffs);
  }

  private outputOf(dataset: Table): TableOutput {
    const writer = dataset.countAbove ? new Counter(this.scratch) : new RowWriter(this.scratch);
    if (!this.step.params.kept || !dataset.chart || dataset.countAbove)
      return { dataset, writer, emit: (row) => writer.writeRow(row) };
    const tally = new ChartTally(dataset.chart);
    const emit = (row: Cell[]) => {
      writer.writeRow(row);
      tally.add(row);
    };
    return { dataset, writer, tally, emit };
  }

  /** Says which container the items that follow are from. */
  async enter(input: HoldingRecord | undefined): Promise<void> {
    if (input?.id === this.input?.id) return;
    for (const { dataset, writer } of this.ofInput)
      this.finished.push({
        [`${dataset.id} ${this.input?.id}`]: { ...(await writer.finish()), input: this.input?.name },
      });
    this.input = input;
    this.ofInput = this.datasets
      .filter((dataset) => 'suffix' in dataset)
      .map((dataset) => ({ dataset, writer: new RowWriter(this.scratch) }));
  }

  /** Its type is not known yet, and a dataset chooses by it. */
  mustSniff({ detected, status, kind }: Item): boolean {
    return this.sniffs && detected === undefined && (status === 200 || kind === 'file');
  }

  wants(item: Item): boolean {
    return this.mustSniff(item) || this.datasets.some((dataset) => dataset.wants(item));
  }

  /** `record` goes to the datasets that describe records, and `content` to the others. */
  async visit(content: Content | undefined, report: ItemReport, record?: ArchiveRecord): Promise<void> {
    const { step, withLinks } = this;
    const context: RowContext = { options: step.params.options, withLinks, report, step, made: new Map() };
    if (content && this.mustSniff(content.item)) content.item.detected = await content.detectedType();
    for (const { dataset, writer } of this.ofInput) {
      if ('record' in dataset) {
        if (record) writer.writeMember(await dataset.record(record, this.input?.name ?? '', content, context));
      } else if (content && dataset.wants(content.item))
        await dataset.lines(content, (value) => writer.write(`${JSON.stringify(value)}\n`), context);
      await writer.drain();
    }
    if (!content) return;
    for (const { dataset, writer, emit } of this.tables) {
      if (!dataset.wants(content.item)) continue;
      await dataset.rows(content, emit, context);
      await writer.drain();
    }
    const fault = await content.fault();
    if (fault) report('damaged', fault);
  }

  async finish(): Promise<Pieces> {
    await this.enter(undefined);
    const tables = this.tables.map(async ({ dataset, writer, tally }) => ({
      [dataset.id]: { ...(await writer.finish()), weights: tally?.heaviest() },
    }));
    return joinPieces([...(await Promise.all(tables)), ...this.finished]);
  }
}

export async function joinPieces(parts: AsyncIterable<Pieces> | Iterable<Pieces>): Promise<Pieces> {
  const joined: Pieces = {};
  for await (const part of parts) {
    for (const [name, { keys, rows, bytes, input, weights }] of Object.entries(part)) {
      const piece = joined[name] ?? { keys: [], rows: 0, bytes: 0, input };
      joined[name] = piece;
      for (const key of keys) piece.keys.push(key);
      piece.rows += rows;
      piece.bytes += bytes;
      if (weights) piece.weights = addWeights(piece.weights ?? [], weights);
    }
  }
  return joined;
}
