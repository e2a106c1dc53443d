import { expect, it } from 'vitest';
import { ON_BATCH } from './rig/rig.js';
import { derive, locally, searched, stageExample, useRig } from './support.js';

// This deployment sends every shard to Batch, and spreads its index over three shards.
const [rig, local] = await Promise.all([useRig(ON_BATCH), locally('crawl')]);

it('ingests in a container, and does again a task that is killed', async () => {
  let writes = 0;
  rig.proxy.faults.push((call, forward) => {
    if (call.action === 'dynamodb:BatchWriteItem' && call.role.includes('computeworker') && ++writes === 3)
      rig.processes.bySession.get(call.session).child.kill('SIGKILL');
    return forward();
  });
  expect(await stageExample(rig, 'crawl')).toMatchObject([{ state: 'succeeded', attempt: 1 }]);
  expect(rig.batch.tasks.slice(0, 2).map(({ exitCode }) => exitCode)).toEqual([null, 0]);
  expect(await searched(rig.admin, 'crawl')).toEqual(local.searched);
});

it.each([
  ['full', false],
  ['example', true],
])("makes the local host's datasets in the %s queue", async (lane, example) => {
  const { job, tables } = await derive(rig.admin, 'crawl', example);
  expect(tables).toEqual(example ? (await derive(local.client, 'crawl', true)).tables : local.tables);
  const tasks = rig.batch.tasks.filter(({ run }) => run.job === job.id);
  expect([...new Set(tasks.map(({ queue }) => queue))]).toEqual([expect.stringContaining(`${lane}Queue`)]);
  const mapped = rig.functions.invocations.filter(({ event }) => event.step === 'map' && !event.collect);
  expect(mapped).toEqual([]);
});

it('fails the job of a task that dies every time, and says so', async () => {
  rig.proxy.faults.push((call, forward) => {
    if (call.role.includes('computeworker')) rig.processes.bySession.get(call.session)?.child.kill('SIGKILL');
    return forward();
  });
  const { id } = await rig.admin.call('derive', { collection: 'crawl', datasets: ['domain-frequency'], example: true });
  expect(await rig.admin.wait(id)).toMatchObject({ state: 'failed', error: expect.stringContaining('Batch died') });
});
