import { contentOfRecord } from '../archive/ingest/capture.js';
import { forEachInput } from '../archive/ingest/job.js';
import { openWebArchive } from '../archive/ingest/store.js';
import { isDependent } from '../archive/item.js';
import type { JobContext } from '../archive/registry.js';
import type { Input } from '../archive/sources.js';
import { digestOf } from '../formats/digest.js';
import { type JobType, singleStage } from '../jobs/stage.js';
import { assembleStage } from './assemble.js';
import { passingRecord } from './from-files.js';
import { type DeriveParams, Pass } from './pass.js';
import { visitRecords } from './reading.js';
import { PROBES, reportUnfinished, Sample } from './sample.js';

type Context = JobContext<DeriveParams & { inputs: Input[] }>;

/** How much of the head of a file is read, unless `PROBES.items` come sooner. */
const HEAD_BYTES = 32e6;

// Files that were never ingested have no summaries, so their heads are probed, more of them in each round.
const probe = singleStage('read', async (context: Context) => {
  const pass = await Pass.open(context);
  const sample = new Sample(pass.datasets);
  async function readHead(input: Input): Promise<void> {
    const source = await openWebArchive(context, input);
    const holding = passingRecord(context, input, source.size);
    let seen = 0;
    await visitRecords(context, holding, source, async (record, report) => {
      context.progress(0);
      const content = contentOfRecord(record, holding.collection, holding.id, report);
      if (content?.item.kind !== 'capture' || isDependent(content.item)) return true;
      if (pass.mustSniff(content.item)) content.item.detected = await content.detectedType();
      if (sample.takes(content.item)) {
        content.item.digest ??= await digestOf(content.payload.stored, 'sha1');
        await pass.enter(holding);
        await pass.visit(content, report, record);
      }
      return !sample.isFull && ++seen < PROBES.items && record.offset < HEAD_BYTES;
    });
  }
  const unread = [...context.params.inputs];
  for (const size of PROBES.rounds)
    if (sample.lacking.length > 0) await forEachInput(context, { weight: 0, inputs: unread.splice(0, size) }, readHead);
  if (sample.lacking.length > 0 && unread.length > 0) reportUnfinished(context, sample);
  return pass.finish();
});

export const sampleFilesJob: JobType<Context> = {
  stages: [probe, assembleStage((context) => context.outputOf(probe))],
};
