import type { HoldingRecord } from '../archive/holdings.js';
import { forEachInput, type InputShard, planInputs } from '../archive/ingest/job.js';
import { restoreRows } from '../archive/ingest/reindex.js';
import { scanContainer } from '../archive/ingest/scan.js';
import { openWebArchive } from '../archive/ingest/store.js';
import { isDependent } from '../archive/item.js';
import { PASSING } from '../archive/item-reader.js';
import { type ItemShard, planItems, visitItems } from '../archive/item-shards.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import type { Input } from '../archive/sources.js';
import { digestOf, shortHash } from '../formats/digest.js';
import { collect } from '../formats/streams.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { assembleStage } from './assemble.js';
import { type DeriveParams, joinPieces, Pass, type Pieces } from './pass.js';

type Context = JobContext<DeriveParams>;

const read: Stage<Context, ItemShard, Pieces, Pieces> = {
  name: 'read',
  async *plan(context) {
    yield* planItems(await jobView(context));
  },
  async map(context, shard) {
    const pass = new Pass(context);
    await visitItems(context, await jobView(context), shard, pass);
    return pass.finish();
  },
  reduce: (_, parts) => joinPieces(parts),
};

/** Makes datasets from a collection or sub-collection. */
export const deriveJob: JobType<Context> = { stages: [read, assembleStage((context) => context.outputOf(read))] };

// Straight from files, in a store that is thrown away afterwards. The files are read once; only if some hold revisits
// are their manifests made into rows, so that those can be resolved as in any collection.

type FileContext = JobContext<DeriveParams & { inputs: Input[] }>;

interface Scanned {
  pieces: Pieces;
  files: { record: HoldingRecord; dependents: number }[];
}

const scan: Stage<FileContext, InputShard, Scanned, Scanned> = {
  name: 'read',
  plan: ({ params, archive }) => planInputs(params.inputs, archive.host.parallelism),
  async map(context, shard) {
    const pass = new Pass(context);
    const files = await forEachInput(context, shard, async (input, progress) => {
      const source = await openWebArchive(context, input);
      const { path } = input as Input & { path: string };
      const record: HoldingRecord = {
        collection: context.job.collection ?? '',
        id: PASSING + shortHash(path, 32),
        name: input.name,
        size: source.size,
        added: context.job.submitted,
        inPlace: path,
      };
      const { statistics } = await scanContainer(context, record, source, {
        async visit(_, content, report) {
          if (content?.item.kind !== 'capture' || isDependent(content.item)) return;
          content.item.digest ??= await digestOf(content.payload.stored, 'sha1');
          if (pass.wants(content.item)) await pass.visit(content, report);
        },
        progress,
      });
      return { record, dependents: statistics.dependents };
    });
    return { files, pieces: await pass.finish() };
  },
  async reduce(_, parts) {
    const all = await collect(parts);
    return { files: all.flatMap(({ files }) => files), pieces: await joinPieces(all.map(({ pieces }) => pieces)) };
  },
};

const list: Stage<FileContext, Shard & { record: HoldingRecord }, void, void> = {
  name: 'list',
  async *plan(context) {
    const { files } = await context.outputOf(scan);
    if (files.some(({ dependents }) => dependents > 0))
      yield* files.map(({ record }) => ({ record, weight: record.size }));
  },
  map: ({ archive }, { record }) => restoreRows(archive, record),
  async reduce() {},
};

const revisits: Stage<FileContext, ItemShard, Pieces, Pieces> = {
  name: 'revisits',
  async *plan(context) {
    yield* planItems(await jobView(context), ({ statistics }) => statistics.dependents > 0);
  },
  async map(context, shard) {
    const pass = new Pass(context);
    // What a revisit is, its own headers may not say.
    await visitItems(context, await jobView(context), shard, {
      wants: isDependent,
      visit: (content, report) => pass.visit(content, report),
    });
    return pass.finish();
  },
  reduce: (_, parts) => joinPieces(parts),
};

export const deriveFromFilesJob: JobType<FileContext> = {
  stages: [
    scan,
    list,
    revisits,
    assembleStage(async (context) =>
      joinPieces([(await context.outputOf(scan)).pieces, await context.outputOf(revisits)]),
    ),
  ],
};
