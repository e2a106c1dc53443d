import { hash, randomBytes } from 'node:crypto';
import {
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  PutObjectCommand,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { expect, it } from 'vitest';
import { bytesOf } from '../support/fonds.js';
import { response, warcGz } from '../support/warc.js';
import { send } from './rig/http.js';
import { createBucket, motoS3 } from './rig/moto.js';
import { ON_BATCH } from './rig/rig.js';
import { AWKWARD, derive, keysIn, locally, searched, stageExample, succeeded, useRig } from './support.js';

// This deployment sends every shard to Batch, and spreads its index over three shards.
const [rig, local] = await Promise.all([useRig(ON_BATCH), locally('crawl')]);

it('ingests in a container, and does again a task that is killed', async () => {
  let writes = 0;
  rig.proxy.faults.push((call, forward) => {
    if (call.action === 'dynamodb:BatchWriteItem' && call.role.includes('computeworker') && ++writes === 3)
      rig.processes.bySession.get(call.session).child.kill('SIGKILL');
    return forward();
  });
  expect(await stageExample(rig, 'crawl')).toMatchObject([{ state: 'succeeded', problems: [] }]);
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

it('imports each file of a bucket once, and refuses one that does not match its checksum', async () => {
  const Bucket = 'old-crawls';
  await createBucket(Bucket);
  const warc = (name: string, body: string | Buffer = name) => warcGz(response(`http://example.org/${name}`, body));
  const put = (Key: string, Body: Buffer) => motoS3.send(new PutObjectCommand({ Bucket, Key: `2019/${Key}`, Body }));
  await Promise.all([put(AWKWARD, warc('1')), put('rotten.warc.gz', warc('2')), put('index.cdx', Buffer.from('x'))]);
  const large = warc('large', randomBytes(5.5 * 2 ** 20));
  const upload = { Bucket, Key: '2019/large.warc.gz' };
  const { UploadId } = await motoS3.send(new CreateMultipartUploadCommand(upload));
  const Parts = [];
  for (const Body of [large.subarray(0, 5_300_000), large.subarray(5_300_000)]) {
    const PartNumber = Parts.length + 1;
    const { ETag } = await motoS3.send(new UploadPartCommand({ ...upload, UploadId, PartNumber, Body }));
    Parts.push({ PartNumber, ETag });
  }
  await motoS3.send(new CompleteMultipartUploadCommand({ ...upload, UploadId, MultipartUpload: { Parts } }));
  rig.proxy.faults.push(async ({ method, resource }, forward) => {
    const answer = await forward();
    if (method === 'GET' && resource.endsWith('rotten.warc.gz')) (answer.body as Buffer)[40] ^= 1;
    return answer;
  });

  const { admin } = rig;
  await admin.call('createCollection', { name: 'old' });
  const run = (source = `s3://${Bucket}/2019/`) => admin.call('importFiles', { collection: 'old', source });
  const { problems } = await succeeded(admin, run());
  expect(problems.filter(({ level }) => level === 'failed')).toMatchObject([
    { file: 'rotten.warc.gz', cause: expect.stringContaining('that S3 states') },
  ]);
  expect((await admin.call('listContainers', { collection: 'old' })).entries.map(({ name }) => name).sort()).toEqual([
    AWKWARD,
    'large.warc.gz',
  ]);

  rig.proxy.faults = [];
  rig.proxy.calls.length = 0;
  await succeeded(admin, run());
  const fetched = rig.proxy.calls.filter(({ method, resource }) => method === 'GET' && resource.includes(`${Bucket}/`));
  expect(fetched.map(({ resource }) => resource.split('/').at(-1))).toEqual(['rotten.warc.gz']);

  expect((await admin.wait((await run('s3://not-named/')).id)).error).toContain('sourceBuckets');
  expect(rig.check).toThrow(/s3:ListBucket on arn:aws:s3:::not-named/);
});

it('replays a private collection on a host name of its own', async () => {
  const link = new URL((await rig.admin.call('replayLink', { collection: 'old', url: 'http://example.org/1' })).url);
  expect(link.hostname).toBe('old.localhost');
  const get = (path: string, headers = {}) => send(rig.contentUrl, 'GET', path, headers, undefined, link.host);
  const [cookie] = (await get(link.pathname)).headers['set-cookie'][0].split(';');
  const page = '/old/2030id_/http://example.org/1';
  expect((await get(page)).status).toBe(403);
  expect((await get(page, { cookie })).status).toBeLessThan(400);
});

it('repairs a container from the second copy', async () => {
  const { admin, s3 } = rig;
  const [{ id: container }] = (await admin.call('listContainers', { collection: 'old' })).entries;
  const audit = () => succeeded(admin, admin.call('auditFixity', { collection: 'old', containers: [container] }));
  const object = { Bucket: rig.bucket('Archive'), Key: `archive/originals/${container}` };
  await audit();
  expect(await keysIn(rig, 'SecondCopy')).toContain(object.Key);
  await s3.send(new PutObjectCommand({ ...object, Body: Buffer.from('rot') }));
  await audit();
  const bytes = await bytesOf(await admin.call('containerContent', { collection: 'old', container }));
  expect(hash('sha256', bytes)).toBe(container);
});
