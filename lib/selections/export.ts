import type { Item } from '../archive/item.js';
import { itemRow } from '../archive/item-rows.js';
import { type ItemShard, itemsOf } from '../archive/item-shards.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import { View } from '../archive/view.js';
import { planSelected } from '../datasets/reading.js';
import { type DatasetFile, type FilesResult, storeFile } from '../datasets/results.js';
import { scratchOf } from '../datasets/row-writer.js';
import { folded, mergeRuns, Sorter } from '../datasets/sorter.js';
import { warcinfo } from '../formats/records/writer.js';
import { collect, compareText, inBatches } from '../formats/streams.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { and, type Query } from '../ports/query.js';
import { notesOf, type Stretch, StretchWriter, stretchBytes } from './stretch.js';
import { waczFile } from './wacz-export.js';
import { type Exported, WarcExporter } from './warc-export.js';
import { ZipExporter, zipFile } from './zip-export.js';

export interface ExportParams {
  format: 'warc' | 'wacz' | 'zip';
  /** Narrows the collection, as in a search. */
  query: Query;
}

type Context = JobContext<ExportParams>;

async function exportView(context: Context): Promise<View> {
  const { archive, principal, collection, role, sources } = await jobView(context);
  const narrowed = sources.map((source) => ({ ...source, selected: and([source.selected, context.params.query]) }));
  return new View(archive, principal, collection, role, narrowed);
}

/** `originals` are sorted runs that name the captures which its revisits repeat, where those are not selected. */
type Read = { stretch: Stretch; originals: string[] };

const read: Stage<Context, ItemShard, Read, Read[]> = {
  name: 'read',
  async *plan(context) {
    yield* planSelected(await exportView(context));
  },
  async map(context, shard) {
    const [view, scratch] = [await exportView(context), scratchOf(context)];
    const [out, originals] = [new StretchWriter(scratch), new Sorter(scratch)];
    const exporter =
      context.params.format === 'zip'
        ? new ZipExporter(context, view, out)
        : new WarcExporter(context, view, out, originals);
    async function* chunks() {
      let done = 0;
      for await (const { items, bytes } of itemsOf(view, shard)) {
        yield* exporter.write(items);
        done += bytes;
        context.progress(done);
      }
    }
    const stretch = await out.store(chunks());
    await originals.spill();
    return { stretch, originals: originals.runs };
  },
  reduce: (_, parts) => collect(parts),
};

const originals: Stage<Context, Shard & { items: Item[] }, Stretch, Stretch[]> = {
  name: 'originals',
  async *plan(context) {
    const runs = (await context.outputOf(read)).flatMap((part) => part.originals);
    async function* named() {
      for await (const batch of folded(mergeRuns(scratchOf(context), runs), () => true)) yield* batch;
    }
    for await (const names of inBatches(named(), 500)) {
      const rows = names.map(([name]) => itemRow(context.archive.rows, ...(name.split(' ') as [string, string])));
      const items = (await Promise.all(rows)).filter((item) => item !== undefined);
      items.sort((a, b) => compareText(a.container, b.container) || a.offset - b.offset);
      yield { items, weight: items.reduce((sum, { length }) => sum + length, 1) };
    }
  },
  async map(context, { items }) {
    const view = await exportView(context);
    const out = new StretchWriter(scratchOf(context));
    return out.store(new WarcExporter(context, view, out).write(items.filter((item) => !view.isRestricted(item))));
  },
  reduce: (_, parts) => collect(parts),
};

const stretchesOf = async (context: Context): Promise<Stretch[]> => [
  ...(await context.outputOf(originals)),
  ...(await context.outputOf(read)).map(({ stretch }) => stretch),
];

async function writeFile(context: Context): Promise<DatasetFile> {
  const { objects } = context.archive;
  const { collection, name } = await jobView(context);
  const stretches = await stretchesOf(context);
  const created = context.job.submitted;
  const opening = warcinfo(`${name}.warc.gz`, { isPartOf: collection.title ?? name }, created);
  async function* warc() {
    yield opening;
    yield* stretchBytes(objects, stretches);
  }
  async function* items() {
    for await (const [notes, base] of notesOf<Exported>(objects, stretches, opening.length))
      yield notes.map((item) => ({ ...item, offset: base + item.offset }));
  }
  const tally = { rows: stretches.reduce((sum, stretch) => sum + stretch.items, 0) };
  const store = (extension: string, type: string, bytes: AsyncIterable<Buffer>) =>
    storeFile(context, { dataset: 'export', name: `${name}.${extension}`, type }, bytes, tally);
  if (context.params.format === 'warc') return store('warc.gz', 'application/gzip', warc());
  if (context.params.format === 'zip') return store('zip', 'application/zip', zipFile(objects, stretches, created));
  const source = { title: collection.title ?? name, description: collection.description, created, warc: warc(), items };
  return store('wacz', 'application/wacz', waczFile(source, scratchOf(context)));
}

const assemble: Stage<Context, Shard, DatasetFile, FilesResult> = {
  name: 'assemble',
  async *plan(context) {
    yield { weight: (await stretchesOf(context)).reduce((sum, { size }) => sum + size, 1) };
  },
  map: writeFile,
  reduce: async (_, parts) => ({ files: await collect(parts) }),
};

/** Writes a selection as one file. */
export const exportJob: JobType<Context> = { stages: [read, originals, assemble] };
