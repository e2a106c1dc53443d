import { randomBytes } from 'node:crypto';
import {
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  PutObjectCommand,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { describe, expect, it } from 'vitest';
import { html, response, warcGz } from '../support/warc.js';
import { createBucket, motoS3 } from './rig/moto.js';
import { ON_BATCH, ON_LAMBDA, startRig } from './rig/rig.js';
import { AWKWARD, keysIn, stagedJobs, stagedText, succeeded, useRig } from './support.js';

const rig = await useRig(ON_LAMBDA);
const warc = (name: string, body: string | Buffer = html(name)) => warcGz(response(`http://example.org/${name}`, body));
const namesIn = async (collection: string, client = rig.admin) =>
  (await client.call('listContainers', { collection })).entries.map(({ name }) => name).sort();

it('leaves what cannot be ingested in staging, with a report', async () => {
  await rig.admin.call('createCollection', { name: 'mixed' });
  await rig.stage('staging/mixed/good.warc.gz', warc('good'));
  await rig.stage('staging/mixed/notes.warc', Buffer.from('Not a crawl.'));
  await rig.stage('staging/unheard/lost.warc.gz', warc('lost'));
  await stagedJobs(rig, 'mixed');
  await rig.events.tick();
  expect(await namesIn('mixed')).toEqual(['good.warc.gz']);
  expect(await keysIn(rig, 'Staging')).toEqual([
    'staging/_reports/mixed/notes.warc.txt',
    'staging/_reports/unheard/lost.warc.gz.txt',
    'staging/mixed/notes.warc',
    'staging/unheard/lost.warc.gz',
  ]);
  expect(await stagedText(rig, 'staging/_reports/mixed/notes.warc.txt')).toContain('not a WARC');
  expect(await stagedText(rig, 'staging/_reports/unheard/lost.warc.gz.txt')).toContain('no such collection');
});

it('starts nothing for the parts of an upload, and refuses a file outside staging/', async () => {
  const before = rig.functions.invocations.length;
  await rig.stage('staging/_uploads/mixed/abc/0', warc('part'));
  await rig.events.drained();
  expect(rig.functions.invocations.slice(before).filter(({ id }) => id.includes('Uploads'))).toEqual([]);
  await expect(rig.stage('mixed/astray.warc.gz', warc('astray'))).rejects.toThrow('AccessDenied');
});

it('waits with a folder for its marker', async () => {
  await rig.admin.call('createCollection', { name: 'folders' });
  await rig.stage('staging/folders/june/week 1/a.warc.gz', warc('a'));
  expect(await stagedJobs(rig, 'folders')).toEqual([]);
  expect(await stagedText(rig, 'staging/_reports/folders/june%2F.txt')).toContain('june/.ready');
  await rig.stage('staging/folders/june/.ready', Buffer.alloc(0));
  expect(await stagedJobs(rig, 'folders')).toMatchObject([{ state: 'succeeded' }]);
  await rig.events.tick();
  expect(await namesIn('folders')).toEqual(['june/week 1/a.warc.gz']);
  expect((await keysIn(rig, 'Staging')).filter((key) => key.includes('folders'))).toEqual([]);
});

it('sends an event that cannot be read to the dead letters, and takes the rest of its batch', async () => {
  rig.events.rewrite = (event) => [{ detail: {} }, { detail: {} }, event];
  await rig.stage('staging/folders/b.warc.gz', warc('b'));
  await stagedJobs(rig, 'folders');
  expect(await namesIn('folders')).toContain('b.warc.gz');
  expect(rig.events.deadLetters).toHaveLength(2);
});

it('plans a job over 300,000 containers in one function', async () => {
  const COUNT = 300_000;
  await rig.admin.call('createCollection', { name: 'national' });
  // moto would take hours over so many rows, so their pages are made here, at DynamoDB's megabyte each.
  const statistics = { items: 4300, dependents: 0, damaged: 0, types: { '200 text/html text/html': 4300 } };
  const rowOf = (number: number) => {
    const id = String(number).padStart(64, '0');
    const holding = { collection: 'national', id, name: `${number}.warc.gz`, size: 107e6, statistics, indexedIn: [] };
    return { p: { S: 'containers|national' }, s: { S: id }, j: { S: JSON.stringify(holding) }, v: { S: 'v' } };
  };
  rig.proxy.faults.push(async (call, forward) => {
    const running = rig.processes.bySession.get(call.session);
    // The maps would find no bytes, so they are kept waiting.
    if (running?.event?.step === 'map') return new Promise(() => {});
    if (running?.event?.step !== 'plan' || !call.body.includes('"containers|national"')) return forward();
    const { ExclusiveStartKey, Limit } = JSON.parse(String(call.body));
    const from = Number(ExclusiveStartKey?.s.S ?? -1) + 1;
    const Items = Array.from({ length: Math.min(Limit, 2500, COUNT - from) }, (_, index) => rowOf(from + index));
    const { p, s } = Items.at(-1);
    return {
      status: 200,
      body: JSON.stringify({ Items, LastEvaluatedKey: from + Items.length < COUNT ? { p, s } : undefined }),
    };
  });
  const { id: job } = await rig.admin.call('derive', { collection: 'national', datasets: ['web-pages'] });
  const plan = () => rig.functions.invocations.find(({ event }) => event.state?.run.job === job && event.state.plan);
  await expect.poll(plan).toBeDefined();
  expect(plan().event.state.plan).toMatchObject({ weight: COUNT * 107e6, shards: COUNT / 5 });
  expect(rig.batch.tasks).toEqual([]);
  await rig.admin.call('cancelJob', { job });
});

describe('an import from S3', () => {
  it('copies each file once, and refuses one that does not match its checksum', async ({ onTestFinished }) => {
    const own = await startRig(ON_BATCH);
    onTestFinished(own.close);
    const Bucket = 'old-crawls';
    await createBucket(Bucket);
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
    own.proxy.faults.push(async ({ method, resource }, forward) => {
      const answer = await forward();
      if (method === 'GET' && resource.endsWith('rotten.warc.gz')) (answer.body as Buffer)[40] ^= 1;
      return answer;
    });

    const { admin } = own;
    await admin.call('createCollection', { name: 'old' });
    const run = (source = `s3://${Bucket}/2019/`) => admin.call('importFiles', { collection: 'old', source });
    const { problems } = await succeeded(admin, run());
    expect(problems.filter(({ level }) => level === 'failed')).toMatchObject([
      { file: 'rotten.warc.gz', cause: expect.stringContaining('that S3 states') },
    ]);
    expect(await namesIn('old', admin)).toEqual([AWKWARD, 'large.warc.gz']);

    own.proxy.faults = [];
    own.proxy.calls.length = 0;
    await succeeded(admin, run());
    const fetched = own.proxy.calls.filter(
      ({ method, resource }) => method === 'GET' && resource.includes(`${Bucket}/`),
    );
    expect(fetched.map(({ resource }) => resource.split('/').at(-1))).toEqual(['rotten.warc.gz']);

    expect((await admin.wait((await run('s3://not-named/')).id)).error).toContain('sourceBuckets');
    expect(own.check).toThrow(/s3:ListBucket on arn:aws:s3:::not-named/);
  });
});
