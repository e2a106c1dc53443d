import type { HoldingRecord } from '../archive/holdings.js';
import { forEachInput, type InputShard, planInputs } from '../archive/ingest/job.js';
import { restoreRows } from '../archive/ingest/reindex.js';
import { scanContainer } from '../archive/ingest/scan.js';
import { openWebArchive } from '../archive/ingest/store.js';
import { isDependent } from '../archive/item.js';
import { PASSING } from '../archive/item-reader.js';
import { type ItemShard, planItems } from '../archive/item-shards.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import type { Input } from '../archive/sources.js';
import { digestOf, shortHash } from '../formats/digest.js';
import { collect } from '../formats/streams.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { assembleStage } from './assemble.js';
import { type DeriveParams, joinPieces, Pass, type Pieces } from './pass.js';

// Straight from files, in a store that is thrown away afterwards. The files are read once; only if some hold revisits
// are their manifests made into rows, so that those can be resolved as in any collection.

type FileContext = JobContext<DeriveParams & { inputs: Input[] }>;

interface Scanned {
  pieces: Pieces;
  files: { record: HoldingRecord; dependents: number }[];
}

export function passingRecord({ job }: JobContext<unknown>, input: Input, size: number): HoldingRecord {
  const { path, name } = input as Input & { path: string };
  return {
    collection: job.collection ?? '',
    id: PASSING + shortHash(path, 32),
    name,
    size,
    added: job.submitted,
    inPlace: path,
  };
}

const scan: Stage<FileContext, InputShard, Scanned, Scanned> = {
  name: 'read',
  plan: ({ params, archive }) => planInputs(params.inputs, archive.host.parallelism),
  async map(context, shard) {
    const pass = await Pass.open(context);
    const files = await forEachInput(context, shard, async (input, progress) => {
      const source = await openWebArchive(context, input);
      const holding = passingRecord(context, input, source.size);
      await pass.enter(holding);
      const { statistics } = await scanContainer(context, holding, source, {
        async visit(record, content, report) {
          const whole = content?.item.kind === 'capture' && !isDependent(content.item) ? content : undefined;
          if (whole) whole.item.digest ??= await digestOf(whole.payload.stored, 'sha1');
          await pass.visit(whole, report, record);
        },
        progress,
      });
      return { record: holding, dependents: statistics.dependents };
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
    const [pass, { feedItems }] = await Promise.all([Pass.open(context), import('./reading.js')]);
    // What a revisit is, its own headers may not say.
    if (pass.datasets.some((dataset) => !('record' in dataset)))
      await feedItems(context, await jobView(context), shard, pass, isDependent, false);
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
