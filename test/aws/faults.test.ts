import { randomBytes } from 'node:crypto';
import { CopyObjectCommand } from '@aws-sdk/client-s3';
import { describe, expect, it } from 'vitest';
import { html, response, warcGz } from '../support/warc.js';
import { json } from './rig/http.js';
import { type Fault, jsonError, s3Error } from './rig/proxy.js';
import { ON_LAMBDA } from './rig/rig.js';
import { AWKWARD, archiveOn, derive, keysIn, locally, searched, stagedJobs, stageExample, useRig } from './support.js';

const [rig, local] = await Promise.all([useRig(ON_LAMBDA), locally('crawl')]);
const { objects, rows } = archiveOn(rig);
const met: Record<string, number> = {};

/** A fault for every `nth` call that it fits, counted under its name. */
function every(nth: number, name: string, fits: (call) => boolean, fault: Fault): Fault {
  let calls = 0;
  return (call, forward) => {
    if (!fits(call) || ++calls % nth !== 0) return forward();
    met[name] = (met[name] ?? 0) + 1;
    return fault(call, forward);
  };
}

function once(name: string, fits: (call) => boolean, fault: Fault): Fault {
  return every(1, name, (call) => !met[name] && fits(call), fault);
}

const stepOf = (call) => rig.processes.bySession.get(call.session)?.event;
const isStep = (step: string) => (call) =>
  call.role.includes('step') && stepOf(call)?.step === step && !stepOf(call).collect;
const isBulk = ({ resource }) => resource.endsWith('/_bulk');

const dies =
  (death?: string): Fault =>
  async (call) => {
    Object.assign(rig.processes.bySession.get(call.session), { death }).child.kill('SIGKILL');
    return { status: 500 };
  };

const halfWritten: Fault = async ({ body }, forward) => {
  const [[table, requests]] = Object.entries<unknown[]>(JSON.parse(String(body)).RequestItems);
  const half = Math.ceil(requests.length / 2);
  await forward(JSON.stringify({ RequestItems: { [table]: requests.slice(0, half) } }));
  return json({ UnprocessedItems: half < requests.length ? { [table]: requests.slice(half) } : {} });
};

const halfIndexed: Fault = async ({ body }, forward) => {
  const documents = String(body).match(/[^\n]*\n[^\n]*\n/g);
  const half = Math.ceil(documents.length / 2);
  const { items } = JSON.parse(String((await forward(documents.slice(0, half).join(''))).body));
  const rejected = { index: { status: 429, error: { type: 'es_rejected_execution_exception' } } };
  return json({ items: [...items, ...documents.slice(half).map(() => rejected)] });
};

const answerLost: Fault = (_, forward) => forward().then(() => ({ status: 500 }));

it("gives the local host's results through duplicated events, throttling, partial batches and deaths", async () => {
  const encoded = (event) => {
    const key = encodeURIComponent(event.detail.object.key).replaceAll('%2F', '/').replaceAll('%20', '+');
    return { ...event, detail: { ...event.detail, object: { key } } };
  };
  rig.events.rewrite = (event) => (event.source === 'aws.s3' ? [event, event, encoded(event), event] : [event]);
  // A download by signed URL has no session, and is the reader's to try again.
  const is = (prefix: string) => (call) => call.session && call.action.startsWith(prefix);
  rig.proxy.faults = [
    once('killed map', (call) => isStep('map')(call) && isBulk(call), dies()),
    once('plan out of memory', isStep('plan'), dies('Runtime.OutOfMemory')),
    once('reduce out of time', isStep('reduce'), dies('Sandbox.Timedout')),
    every(23, 'throttled rows', is('dynamodb:'), async () => jsonError('ThrottlingException')),
    every(17, 'throttled objects', is('s3:'), async () => s3Error(503, 'SlowDown')),
    every(5, 'throttled index', is('es:'), async () => json({}, 429)),
    every(7, 'lost answer of S3', is('s3:PutObject'), answerLost),
    every(7, 'lost answer of DynamoDB', is('dynamodb:PutItem'), answerLost),
    every(3, 'unprocessed rows', is('dynamodb:BatchWriteItem'), halfWritten),
    once('rejected documents', isBulk, halfIndexed),
  ];
  expect(await stageExample(rig, 'crawl', AWKWARD)).toMatchObject([{ state: 'succeeded', problems: [] }]);
  const { entries } = await rig.admin.call('listContainers', { collection: 'crawl' });
  expect(entries).toMatchObject([{ name: AWKWARD, state: 'ready', indexed: true }]);
  expect(await searched(rig.admin, 'crawl')).toEqual(local.searched);
  expect((await derive(rig.admin, 'crawl')).tables).toEqual(local.tables);
  expect(Object.keys(met)).toHaveLength(rig.proxy.faults.length);
  expect(rig.batch.tasks.map(({ step }) => step)).toEqual(['plan', 'map', 'reduce']);
  expect(await keysIn(rig, 'Staging')).toEqual([]);
});

describe('a job', () => {
  const submit = (example = true) =>
    rig.admin.call('derive', { collection: 'small', datasets: ['domain-frequency'], example });
  const executionOf = (id: string) => [...rig.machines.executions.values()].find(({ arn }) => arn.includes(id));
  const stall = () =>
    rig.proxy.faults.push((call, forward) => (isStep('plan')(call) ? new Promise(() => {}) : forward()));
  const killSteps = () => {
    for (const { id, child } of rig.processes.bySession.values()) if (id.includes('exampleStep')) child.kill();
  };

  it('waits for a cold container, says so, and goes on once it is restored', async () => {
    await rig.admin.call('createCollection', { name: 'small' });
    for (const site of ['a', 'b'])
      await rig.stage(`staging/small/${site}.warc.gz`, warcGz(response(`http://${site}.org/`, html(site))));
    await stagedJobs(rig, 'small');
    const { entries } = await rig.admin.call('listContainers', { collection: 'small' });
    const Bucket = rig.bucket('Archive');
    for (const Key of entries.map(({ id }) => `archive/originals/${id}`))
      await rig.s3.send(
        new CopyObjectCommand({ Bucket, Key, CopySource: `${Bucket}/${Key}`, StorageClass: 'GLACIER' }),
      );
    // moto restores at once, so the requests are held back.
    const restores = new Map<string, () => Promise<unknown>>();
    rig.proxy.faults.push(async (call, forward) => {
      if (call.action !== 's3:RestoreObject') return forward();
      restores.set(call.resource, forward);
      return { status: 202 };
    });
    // An example would read only one of the two.
    const { id: job } = await submit(false);
    await expect.poll(async () => (await rig.admin.call('getJob', { job })).waiting).toMatch(/cold storage/);
    await expect.poll(() => restores.size).toBe(2);
    const download = rig.admin.call('containerContent', { collection: 'small', container: entries[0].id });
    await expect(download).rejects.toThrow(/cold storage/);
    for (const restore of restores.values()) await restore();
    const ended = await rig.admin.wait(job);
    expect([ended.state, ended.waiting]).toEqual(['succeeded', undefined]);
  });

  it.each([
    ['ABORTED', /stopped outside Fonds/],
    ['TIMED_OUT', /ran out of time/],
    ['FAILED', /execution failed/],
  ])('is failed when its execution ends as %s', async (status, error) => {
    stall();
    const { id } = await submit();
    rig.machines.end(executionOf(id), status);
    expect(await rig.admin.wait(id)).toMatchObject({ state: 'failed', error: expect.stringMatching(error) });
    killSteps();
  });

  it('is failed by the next upkeep if the status event is lost', async () => {
    stall();
    rig.events.rewrite = () => [];
    const { id: job } = await submit();
    rig.machines.end(executionOf(job), 'ABORTED');
    const afterUpkeep = () => rig.events.tick().then(() => rig.admin.call('getJob', { job }));
    await expect.poll(afterUpkeep, { interval: 1000 }).toMatchObject({ state: 'failed' });
    killSteps();
  });

  it('fails, and so does the rig, when its role lacks one grant', async () => {
    rig.iam.revoke(/exampleStepRole/, 'dynamodb:Query');
    const ended = await rig.admin.wait((await submit()).id);
    expect(ended).toMatchObject({ state: 'failed', error: expect.stringContaining('AccessDenied') });
    expect(rig.check).toThrow(/may not dynamodb:Query/);
  });
});

describe('the stores', () => {
  it('write again after a 409', async () => {
    rig.proxy.faults.push(
      once(
        '409',
        () => true,
        async () => s3Error(409, 'ConditionalRequestConflict'),
      ),
    );
    expect(await objects.put('work/raced', Buffer.from('mine'), { ifAbsent: true })).toBe(true);
    expect([met[409], String(await objects.get('work/raced'))]).toEqual([1, 'mine']);
  });

  it('know their own conditional write when its answer is lost', async () => {
    rig.proxy.faults.push(
      ...['s3:PutObject', 'dynamodb:PutItem'].map((a) => once(a, (c) => c.action === a, answerLost)),
    );
    expect(await objects.put('work/once', Buffer.from('1'), { ifAbsent: true })).toBe(true);
    expect(await rows.put({ partition: 'once', sort: 'once' }, 1, { ifVersion: null })).toBe(true);
  });

  it('go on with a body that breaks off', async () => {
    const bytes = randomBytes(300_000);
    await objects.put('work/broken', bytes);
    const cut: Fault = async (_, forward) => {
      const { status, headers, body } = await forward();
      return { status, headers: { ...headers, connection: 'close' }, body: (body as Buffer).subarray(0, 100_000) };
    };
    rig.proxy.faults.push(once('cut', ({ resource }) => resource.endsWith('/broken'), cut));
    expect((await objects.get('work/broken')).equals(bytes)).toBe(true);
    expect(met.cut).toBe(1);
  });

  it('scan up to a bound that is longer than a key', async () => {
    const sorts = ['a', 'b'].map((last) => 'é'.repeat(511) + last);
    await rows.batch(sorts.map((sort) => ({ partition: 'long', sort, value: 0 })));
    const found = await Array.fromAsync(rows.scan('long', { from: sorts[0], to: `${sorts[0]}\u{10ffff}` }));
    expect(found.map(({ sort }) => sort)).toEqual([sorts[0]]);
  });
});
