import pMap from 'p-map';
import type { Archive } from '../archive/archive.js';
import { liveGenerations } from '../archive/generations.js';
import { forEachInput, type IngestParams, ingestJob } from '../archive/ingest/job.js';
import { IngestBatch, type Ingested } from '../archive/ingest/store.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import type { Input } from '../archive/sources.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { MIB } from '../formats/bytes.js';
import { shortHash } from '../formats/digest.js';
import { hasWebArchiveName } from '../formats/records/names.js';
import { collect, inBatches } from '../formats/streams.js';
import type { JobType, Stage } from '../jobs/stage.js';
import { bucketSource } from './bucket-source.js';
import { credentialsOf, forgetCredentialsOf } from './credentials.js';
import type { Source, SourceFile, SourceShard } from './source.js';
import { wasapiSource } from './wasapi.js';

export interface ImportParams {
  /** `s3://BUCKET/PREFIX`, or a WASAPI query. */
  source: string;
  signsIn?: boolean;
}

type Context = JobContext<ImportParams>;
type Taken = Ingested & { input: Input };

const SHARD = { weight: 64 * MIB, files: 50 };

async function open(context: Context): Promise<{ view: View; source: Source }> {
  const { archive, job, params } = context;
  const view = await jobView(context, 'curator');
  // A job can be run again by others than its submitter.
  if (!view.principal.admin) throw new FondsError('forbidden', 'Only an administrator may import.');
  if (params.source.startsWith('s3://'))
    return { view, source: bucketSource(await archive.host.buckets(), params.source) };
  const authorization = await credentialsOf(archive, job.id);
  if (params.signsIn && !authorization)
    throw new FondsError('conflict', 'The password is not kept once an import has ended. Start the import again.');
  return { view, source: wasapiSource(params.source, authorization) };
}

const importsPartition = (collection: string) => `imported|${collection}`;
/** Its value is the container that the file became. */
const importedKey = ({ name }: View, { identity }: SourceFile) => ({
  partition: importsPartition(name),
  sort: shortHash(identity, 40),
});

/** A file that was imported and has since been removed stays removed. */
const isImported = (view: View, file: SourceFile) => view.archive.rows.get(importedKey(view, file));

export async function forgetImports({ rows }: Archive, collection: string): Promise<void> {
  const partition = importsPartition(collection);
  for await (const some of inBatches(rows.scan(partition), 1000))
    await rows.batch(some.map(({ sort }) => ({ partition, sort, value: undefined })));
}

/** It has the name and output of an ingest's first stage, so that the rest of an ingest can follow. */
const store: Stage<Context, SourceShard, Taken[], Taken[]> = {
  name: 'store',
  async *plan(context) {
    const { view, source } = await open(context);
    let shard: SourceShard = { weight: 0, files: [] };
    let [archives, others] = [0, 0];
    for await (const listed of inBatches(source.list(), 200)) {
      const files = listed.filter(({ name }) => hasWebArchiveName(name));
      archives += files.length;
      others += listed.length - files.length;
      const known = await pMap(files, (file) => isImported(view, file), { concurrency: 16 });
      for (const file of files.filter((_, index) => !known[index])) {
        shard.weight += file.size;
        if (shard.files.push(file) < SHARD.files && shard.weight < SHARD.weight) continue;
        yield shard;
        shard = { weight: 0, files: [] };
      }
    }
    if (shard.files.length > 0) yield shard;
    const file = context.params.source;
    // Archive-It answers a caller who has not signed in with an empty list.
    if (archives === 0)
      throw new FondsError('not-found', `${file} lists no WARC, ARC or WACZ file. Check the address, and any sign-in.`);
    if (others > 0)
      context.report({ level: 'skipped', file, cause: `${others} of its files are not named as WARC, ARC or WACZ` });
  },
  async map(context, { weight, files }) {
    const { archive } = context;
    const { view, source } = await open(context);
    const batch = new IngestBatch(context, view.collection, await liveGenerations(archive), false);
    const inputs = files.map(({ name, size }, index) => ({ name, size, object: context.workKey(String(index)) }));
    const fileOf = (input: Input) => files[(inputs as Input[]).indexOf(input)] as SourceFile;
    const taken = await forEachInput(context, { weight, inputs }, async (input, progress) => {
      const { object, name } = input as (typeof inputs)[number];
      if (!(await source.copy(fileOf(input), (bytes) => archive.objects.put(object, bytes))))
        context.report({ level: 'skipped', file: name, cause: 'the source has no checksum to check the copy against' });
      const ingested = await batch.add(input, progress);
      await archive.objects.delete(object);
      return { ...ingested, input };
    });
    await batch.commit();
    await archive.rows.batch(
      taken.map(({ input, container }) => ({ ...importedKey(view, fileOf(input)), value: container })),
    );
    return taken;
  },
  async reduce({ archive, job }, parts) {
    const taken = (await collect(parts)).flat();
    await forgetCredentialsOf(archive, job.id);
    return taken;
  },
};

export const importJob: JobType<Context & JobContext<IngestParams>> = { stages: [store, ...ingestJob.stages.slice(1)] };
