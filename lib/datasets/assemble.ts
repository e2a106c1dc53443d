import { findCollection } from '../archive/collections.js';
import type { JobContext } from '../archive/registry.js';
import type { Input } from '../archive/sources.js';
import { MIB } from '../formats/bytes.js';
import { csvLine, ownCsvRows } from '../formats/csv.js';
import { collect } from '../formats/streams.js';
import type { Shard, Stage } from '../jobs/stage.js';
import { VERSION } from '../version.js';
import { datasetsNamed } from './catalogue.js';
import { totals } from './counter.js';
import type { Dataset, JsonLines, RecordFile, Table, TextFile } from './dataset.js';
import type { DeriveParams, Piece, Pieces } from './pass.js';
import { type DatasetFile, type DeriveResult, type Provenance, storeFile } from './results.js';
import { compress, gzipped, type Scratch, scratchOf, storedBytes } from './row-writer.js';

type Context = JobContext<DeriveParams & { inputs?: Input[] }>;

interface FileShard extends Shard {
  dataset: string;
  /** A table has one. `input` is then the name of the file to be made. */
  pieces: Piece[];
  /** It is the dataset's first shard, which stores its preview. */
  isFirst: boolean;
}

const GZIP = 'application/gzip';

async function* joined({ archive }: Context, opening: Buffer, keys: string[]): AsyncGenerator<Buffer> {
  yield opening;
  for (const key of keys) yield* archive.objects.stream(key);
}

/** Adds up the runs of a counted table, and stores its rows as any other's. */
async function ranked(context: Context, scratch: Scratch, { keys }: Piece, floor: number): Promise<Piece> {
  const piece = { keys: [scratch.newKey()], rows: 0, bytes: 0 };
  async function* lines() {
    for await (const counts of totals(scratch, keys, floor)) {
      piece.rows += counts.length;
      context.progress(0);
      yield counts.map(([line, count]) => `${line},${count}\n`).join('');
    }
  }
  await scratch.objects.put(piece.keys[0] as string, gzipped(lines()));
  return piece;
}

function storeText(context: Context, { id }: Table, { name, type, text }: TextFile): Promise<DatasetFile> {
  const tally = { rows: 0 };
  async function* plain() {
    for await (const part of text(tally)) yield Buffer.from(part);
  }
  return storeFile(context, { dataset: id, name, type }, name.endsWith('.gz') ? gzipped(text(tally)) : plain(), tally);
}

async function writeTable(context: Context, table: Table, stored: Piece): Promise<DatasetFile[]> {
  const { id: dataset, columns, chart } = table;
  const { format, options, kept } = context.params;
  const scratch = scratchOf(context);
  const piece = table.countAbove ? await ranked(context, scratch, stored, table.countAbove(options)) : stored;
  const rows = () => ownCsvRows(storedBytes(scratch.objects, piece.keys));
  const files: DatasetFile[] = [];
  if (table.files) for (const file of table.files(rows, scratch)) files.push(await storeText(context, table, file));
  else if (format === 'parquet') {
    const { parquetFile } = await import('../formats/parquet.js');
    const file = { dataset, name: `${dataset}.parquet`, type: 'application/vnd.apache.parquet' };
    files.push(await storeFile(context, file, parquetFile(columns, rows()), piece));
  } else {
    const header = compress(Buffer.from(csvLine(columns.map(({ name }) => name))));
    const file = { dataset, name: `${dataset}.csv.gz`, type: GZIP };
    files.push(await storeFile(context, file, joined(context, header, piece.keys), piece));
  }
  if (format === 'gexf' && chart?.kind === 'network') {
    const { gexfFile } = await import('./graph-file.js');
    files.push(await storeText(context, table, gexfFile(dataset, chart, rows, scratch)));
  }
  if (kept && !table.files) await (await import('./glance.js')).storeTableGlance(context, table, rows, stored.weights);
  return files;
}

async function writeFiles(context: Context, { dataset: id, pieces, isFirst }: FileShard): Promise<DatasetFile[]> {
  const [dataset] = (await datasetsNamed(context.archive.registry, [id])) as [Dataset];
  const files: DatasetFile[] = [];
  for (const piece of pieces) {
    if ('rows' in dataset) files.push(...(await writeTable(context, dataset, piece)));
    else {
      const name = piece.input ?? '';
      const opening =
        'opening' in dataset ? await dataset.opening(name, context.job.submitted) : compress(Buffer.alloc(0));
      files.push(
        await storeFile(context, { dataset: id, name, type: GZIP }, joined(context, opening, piece.keys), piece),
      );
    }
  }
  if (context.params.kept && isFirst && (!('rows' in dataset) || dataset.files))
    await (await import('./glance.js')).storeTextGlance(context, id, files);
  return files;
}

/** The pieces of a dataset that has a file for each container, each with the name of its file, those with rows first. */
function namedPieces({ id, suffix }: JsonLines | RecordFile, all: Pieces): Piece[] {
  const taken = new Set<string>();
  const pieces = Object.entries(all).flatMap(([key, piece]) => {
    if (!key.startsWith(`${id} `)) return [];
    const stem = (piece.input ?? '')
      .replace(/^.*[/\\]|\.(?:gz|zst)$/gis, '')
      .replace(/^\.|[^\p{L}\p{N}._+-]/gu, '_')
      .slice(-(/^[\0-\x7f]*$/.test(piece.input ?? '') ? 180 : 60))
      .toWellFormed();
    // Containers may share a name, and some file systems ignore its case.
    const unique = taken.has(stem.toLowerCase()) ? `${key.slice(-12)}-${stem}` : stem;
    taken.add(stem.toLowerCase());
    return [{ ...piece, input: `${unique}.${suffix}.gz` }];
  });
  return pieces.sort((a, b) => Math.sign(b.rows) - Math.sign(a.rows));
}

function* shardsOf(dataset: Dataset, all: Pieces, { format }: DeriveParams): Generator<FileShard> {
  if ('rows' in dataset) {
    const piece = all[dataset.id] ?? { keys: [], rows: 0, bytes: 0 };
    // Rows that are decoded again take as long as many times their bytes of an archive.
    const effort = dataset.files || format !== 'csv' ? 8 : dataset.countAbove ? 3 : 1;
    return yield { dataset: dataset.id, pieces: [piece], weight: piece.bytes * effort + 1, isFirst: true };
  }
  let shard: FileShard = { dataset: dataset.id, pieces: [], weight: 1, isFirst: true };
  for (const piece of namedPieces(dataset, all)) {
    if (shard.pieces.length === 100 || shard.weight > 64 * MIB) {
      yield shard;
      shard = { ...shard, pieces: [], weight: 1, isFirst: false };
    }
    shard.pieces.push(piece);
    shard.weight += piece.bytes;
  }
  yield shard;
}

async function provenanceOf({ archive, job, params: { inputs } }: Context): Promise<Provenance> {
  if (inputs) return { files: inputs.map(({ name, size }) => ({ name, size })) };
  const collection = await findCollection(archive, job.collection ?? '');
  return {
    collection: job.collection,
    title: collection?.title,
    definition: collection?.settings?.selection as Provenance['definition'],
    restricted: job.basis?.restricted !== undefined,
  };
}

/** The last stage of making datasets: joins what the shards stored into files. */
export function assembleStage(
  piecesOf: (context: Context) => Promise<Pieces>,
): Stage<Context, FileShard, DatasetFile[], DeriveResult> {
  return {
    name: 'assemble',
    async *plan(context) {
      const all = await piecesOf(context);
      for (const dataset of await datasetsNamed(context.archive.registry, context.params.datasets))
        yield* shardsOf(dataset, all, context.params);
    },
    map: writeFiles,
    reduce: async (context, parts) => ({
      files: (await collect(parts)).flat(),
      version: VERSION,
      selection: await provenanceOf(context),
    }),
  };
}
