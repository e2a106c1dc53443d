import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { bytesOf, fonds } from '../support/fonds.js';
import { ON_LAMBDA } from './rig/rig.js';
import { derive, EXAMPLE, keysIn, locally, searched, stageExample, useRig } from './support.js';

const [rig, local] = await Promise.all([useRig(ON_LAMBDA), locally('crawl')]);

it('ingests an upload to staging, and takes it away', async () => {
  expect(await stageExample(rig, 'crawl')).toMatchObject([{ state: 'succeeded' }]);
  expect(await keysIn(rig, 'Staging')).toEqual([]);
});

it('searches and counts as the local host does', async () => {
  expect(local.searched.map(({ total }) => total)).not.toContain(0);
  expect(await searched(rig.admin, 'crawl')).toEqual(local.searched);
});

it.each([
  ['full', false],
  ['example', true],
])("makes the local host's datasets on the %s function", async (lane, example) => {
  const { job, tables } = await derive(rig.admin, 'crawl', example);
  expect(tables).toEqual(example ? (await derive(local.client, 'crawl', true)).tables : local.tables);
  expect(tables['web-graph'].rows.length).toBeGreaterThan(50);
  const steps = rig.functions.invocations.filter(({ event }) => event.state?.run.job === job.id);
  expect([...new Set(steps.map(({ id }) => id))]).toEqual([expect.stringContaining(`${lane}Step`)]);
  expect(rig.batch.tasks).toEqual([]);
});

it('serves a container by way of the content origin and S3', async () => {
  const container = createHash('sha256').update(readFileSync(EXAMPLE)).digest('hex');
  const bytes = await bytesOf(await rig.admin.call('containerContent', { collection: 'crawl', container }));
  expect(bytes.equals(readFileSync(EXAMPLE))).toBe(true);
  expect(rig.proxy.calls.at(-1)).toMatchObject({
    role: expect.stringContaining('content'),
    resource: expect.stringContaining(container),
    session: undefined,
  });
});

it('keeps a private collection from visitors, and both origins from robots', async () => {
  expect((await fetch(`${rig.url}/api/v1/collections/crawl/search?q=*`)).status).toBe(404);
  for (const origin of [rig.url, rig.contentUrl])
    expect(await (await fetch(`${origin}/robots.txt`)).text()).toBe('User-agent: *\nDisallow: /\n');
});

it('answers nothing that has not come through CloudFront', async () => {
  const parts = [];
  const event = { httpMethod: 'GET', multiValueHeaders: { 'x-fonds-host': ['archive.example.org'] } };
  await rig.functions.invoke(rig.assembly.find('Lambda::Function', /Api/).name, event, (part) => parts.push(part));
  expect(parts[0].metadata.statusCode).toBe(403);
});

it('passes fonds doctor, which leaves nothing behind', async () => {
  const before = await keysIn(rig, 'Archive', 'archive/originals/');
  const { code, json } = await fonds(['doctor', '--endpoint', rig.url, '--json'], { FONDS_TOKEN: rig.token });
  expect(json().checks.filter(({ ok }) => !ok)).toEqual([]);
  expect([code, json().checks.length]).toEqual([0, 8]);
  expect(await keysIn(rig, 'Archive', 'archive/originals/')).toEqual(before);
  expect(await keysIn(rig, 'Staging')).toEqual([]);
});
