import type { JobContext } from '../archive/registry.js';
import { MIB } from '../formats/bytes.js';
import { putJson } from '../ports/object-store.js';
import { ChartTally, chartData, NO_CHART, type Weights } from './charts.js';
import type { RowSource, Table } from './dataset.js';
import { type DatasetFile, type Glance, glanceName, storedName } from './results.js';
import { storedBytes } from './row-writer.js';

const PREVIEW_ROWS = 100;
const PREVIEW_CHARACTERS = 2000;
/** A counted table has its heaviest rows first. */
const CHARTED_ROWS = 100_000;

const shortened = (cell: string) =>
  cell.length > PREVIEW_CHARACTERS ? `${cell.slice(0, PREVIEW_CHARACTERS).toWellFormed()}…` : cell;

const store = (context: JobContext<unknown>, dataset: string, glance: Glance) =>
  putJson(context.archive.objects, context.resultKey(glanceName(dataset)), glance);

/** Stores the preview and the chart of a table. Without `weights`, the chart is made from its first rows. */
export async function storeTableGlance(
  context: JobContext<unknown>,
  { id, columns, chart }: Table,
  source: RowSource,
  weights: Weights | undefined,
): Promise<void> {
  const rows: string[][] = [];
  const tally = chart && !weights ? new ChartTally(chart) : undefined;
  let seen = 0;
  for await (const batch of source()) {
    for (const row of batch) {
      if (rows.length < PREVIEW_ROWS) rows.push(row.map(shortened));
      tally?.add(row);
    }
    seen += batch.length;
    if (seen >= (tally ? CHARTED_ROWS : PREVIEW_ROWS)) break;
  }
  await store(context, id, {
    columns: columns.map(({ name }) => name),
    rows,
    chart: chart ? chartData(chart, weights ?? tally?.heaviest() ?? []) : NO_CHART,
  });
}

/** The preview of a dataset that is no table: the first lines of JSON in its files. */
export async function storeTextGlance(
  context: JobContext<unknown>,
  dataset: string,
  files: DatasetFile[],
): Promise<void> {
  const { objects } = context.archive;
  const rows: string[][] = [];
  for (const { name } of files) {
    if (rows.length >= PREVIEW_ROWS) break;
    const key = context.resultKey(storedName(name));
    const start: Buffer[] = [];
    let size = 0;
    for await (const chunk of name.endsWith('.gz') ? storedBytes(objects, [key]) : objects.stream(key)) {
      start.push(chunk);
      size += chunk.length;
      if (size >= 4 * MIB) break;
    }
    const lines = Buffer.concat(start).toString().split('\n');
    for (const line of lines.filter((each) => each.startsWith('{')).slice(0, PREVIEW_ROWS - rows.length))
      rows.push([name, shortened(line.trimEnd())]);
  }
  await store(context, dataset, { columns: ['file', 'line'], rows, chart: NO_CHART });
}
