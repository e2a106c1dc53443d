import pMap from 'p-map';
import { jsonLines } from '../../formats/streams.js';
import { workPrefix } from '../../jobs/job.js';
import { ORIGINALS_PREFIX } from './names.js';
import type { State } from './replies.js';
import type { S3Objects } from './s3-objects.js';

/**
 * Restores every container that a stage's shards name, once for each attempt. Met one by one, each would cost its own
 * wait of hours. Shards differ from stage to stage, but a container's id always looks the same.
 */
export async function restoreStage(objects: S3Objects, { run, plan }: State): Promise<void> {
  const prefix = `${workPrefix(run.job)}${plan.stage}/`;
  const done = `${prefix}restored-${run.attempt}`;
  if (await objects.head(done)) return;
  const seen = new Set<string>();
  async function* containers() {
    for await (const shard of jsonLines(objects.stream(`${prefix}shards`))) {
      for (const [id] of JSON.stringify(shard).matchAll(/\b[\da-f]{64}\b/g)) {
        if (!seen.has(id)) yield id;
        seen.add(id);
      }
    }
  }
  await pMap(containers(), (id) => objects.restore(ORIGINALS_PREFIX + id), { concurrency: 32 });
  await objects.put(done, Buffer.alloc(0));
}
