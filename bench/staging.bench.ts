import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { openHome } from '../bin/local.js';
import { createCollection } from '../lib/archive/collections.js';
import { visibleHoldings } from '../lib/archive/holdings.js';
import { OPERATOR } from '../lib/archive/users.js';
import { warcRecord } from '../lib/formats/records/writer.js';
import { collect, inBatches } from '../lib/formats/streams.js';
import { takeStaged } from '../lib/imports/staging.js';
import { hasEnded } from '../lib/jobs/job.js';
import { report, scratch } from './measure.js';

const UPLOADS = 10_000;

/** A flood of uploads, each announced twice, in batches as SQS gives them. On the local host, since moto is too slow. */
export default async function run(): Promise<void> {
  const { archive, close } = await openHome({ home: join(scratch, 'staging'), temporary: true });
  await createCollection(archive, OPERATOR.user, 'flood');
  const keys = Array.from({ length: UPLOADS }, (_, number) => `staging/flood/${number}.warc.gz`);
  for (const key of keys)
    await archive.objects.put(
      key,
      warcRecord({ type: 'resource', url: `http://example.org/${key}` }, Buffer.from(key)),
    );
  const start = performance.now();
  const events = keys.flatMap((key, index) => [key, keys.at(index - 150) as string]);
  await pMap(inBatches(events, 200), (batch) => takeStaged(archive, batch), { concurrency: 2 });
  const jobs = () => collect(archive.jobs.list('all'));
  while (!(await jobs()).every(hasEnded)) await sleep(500);
  const ended = await jobs();
  const named = await pMap(ended, async ({ id }) => JSON.stringify(await archive.jobs.linksOf(id)).match(/"object"/g));
  report(`jobs for ${UPLOADS} uploads`, ended.length, '');
  report('files submitted', named.flat().length, '', UPLOADS);
  report('files not ingested', UPLOADS - (await collect(visibleHoldings(archive, 'flood'))).length, '', 0);
  report('time', (performance.now() - start) / 1000, 's');
  await close();
}
