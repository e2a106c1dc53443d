import { expect, it } from 'vitest';
import { bytesOf } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';
import { ON_LAMBDA } from './rig/rig.js';
import { keysIn, stagedJobs, stagedText, succeeded, useRig } from './support.js';

const rig = await useRig(ON_LAMBDA);
const warc = (name: string) => warcGz(response(`http://example.org/${name}`, html(name)));
const namesIn = async (collection: string) =>
  (await rig.admin.call('listContainers', { collection })).entries.map(({ name }) => name).sort();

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

it('takes a folder as one package, and gives it out again', async () => {
  const { admin } = rig;
  const collection = 'papers';
  await admin.call('createCollection', { name: collection });
  await rig.stage('staging/papers/club/minutes/1952 réunion.txt', Buffer.from('The regatta is put off.'));
  await rig.stage('staging/papers/club/accounts.csv', Buffer.from('year,pounds\n1952,12\n'));
  await rig.stage('staging/papers/club.ready', Buffer.alloc(0));
  expect(await stagedJobs(rig, collection)).toMatchObject([{ state: 'succeeded', problems: [] }]);
  await rig.events.tick();
  expect((await keysIn(rig, 'Staging')).filter((key) => /papers|_packages/.test(key))).toEqual([]);
  expect((await admin.call('listPackages', { collection })).entries).toMatchObject([{ state: 'stored' }]);
  const { id: job } = await succeeded(admin, admin.call('createDip', { collection, q: 'regatta' }));
  expect((await bytesOf(await admin.call('madePackageContent', { job }))).includes('réunion.txt')).toBe(true);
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
