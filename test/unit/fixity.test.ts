import { existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { scheduleAudits } from '../../lib/fixity/schedule.js';
import { deposit, finished, folderOf, sha256 } from '../support/deposits.js';
import { bytesOf, fonds, ingest, openStore, tempFile, tempFolder } from '../support/fonds.js';
import { response, warcGz } from '../support/warc.js';

const collection = 'kept';
const warc = warcGz(response('http://example.org/', 'page'));
const container = sha256(warc);

afterEach(() => vi.useRealTimers());

async function storeWith({ second = true, inPlace = false } = {}) {
  const [home, disk, source] = [tempFolder(), tempFolder(), tempFile('crawl.warc.gz', warc)];
  if (second) symlinkSync(disk, join(home, 'second-copy'));
  const store = await openStore(home);
  await ingest(store.client, collection, [source], { inPlace });
  const audit = async (options = {}) =>
    finished(store.client, store.client.call('auditFixity', { collection, ...options }));
  const history = async () => (await store.client.call('fixityHistory', { collection, container })).entries;
  const [first, copy] = [join(home, 'objects'), disk].map((root) => join(root, 'archive/originals', container));
  return { ...store, audit, history, first, copy, disk, source };
}

const flipped = Buffer.from(warc.map((byte, index) => (index === 40 ? byte ^ 1 : byte)));

test('an audit makes the second copy, repairs either copy from the other, and never from a damaged one', async () => {
  const { audit, history, first, copy, client, archive } = await storeWith();
  expect((await audit()).result).toMatchObject({ containers: 1, copied: 1, repaired: 0, unsound: 0 });
  for (const harm of [
    () => writeFileSync(first, flipped),
    () => rmSync(first),
    () => writeFileSync(copy, ''),
    () => rmSync(copy),
  ]) {
    harm();
    expect((await audit({ repair: false })).result).toMatchObject({ unsound: 1 });
    expect((await audit()).result).toMatchObject({ repaired: 1, unsound: 0 });
    expect([readFileSync(first), readFileSync(copy)]).toEqual([warc, warc]);
  }
  writeFileSync(first, flipped);
  writeFileSync(copy, 'other');
  expect((await audit()).job.problems).toMatchObject([{ level: 'damaged', file: 'crawl.warc.gz', container }]);
  expect([readFileSync(first), readFileSync(copy, 'utf8')]).toEqual([flipped, 'other']);
  const checks = await history();
  expect(checks).toHaveLength(10);
  expect(checks[0]).toMatchObject({ first: 'damaged', second: 'damaged', sound: false });

  await archive.rows.delete({ partition: `fixity|${collection}`, sort: container });
  await finished(client, client.call('rebuild', {}));
  expect((await client.call('listFixity', { collection, unsound: true })).entries).toMatchObject([{ last: checks[0] }]);
});

test('an AIP has its second copy from the start, and a purge takes that too unless another collection holds it', async () => {
  const { client, disk, copy, audit } = await storeWith();
  const aip = (await deposit(client, collection, folderOf({ 'a.txt': 'a' }))).container;
  expect(sha256(readFileSync(join(disk, 'archive/originals', aip)))).toBe(aip);
  await audit();
  await ingest(client, 'other', [warc]);
  const purge = async (from: string, id: string) =>
    client.wait((await client.call('removeContainer', { collection: from, container: id, now: true })).job);
  await purge(collection, aip);
  await purge(collection, container);
  expect([existsSync(join(disk, 'archive/originals', aip)), existsSync(copy)]).toEqual([false, true]);
  await purge('other', container);
  expect(existsSync(copy)).toBe(false);
});

test("a file in place that has changed is never written: the store serves the second copy's bytes", async () => {
  const { audit, source, client } = await storeWith({ inPlace: true });
  await audit();
  renameSync(source, `${source}.away`);
  expect((await audit()).causes).toEqual([expect.stringMatching(/disk connected/)]);
  writeFileSync(source, flipped);
  expect((await audit()).result).toMatchObject({ repaired: 1 });
  expect(readFileSync(source)).toEqual(flipped);
  expect(await bytesOf(await client.call('containerContent', { collection, container }))).toEqual(warc);
});

test('a second disk that is away is a fault, and holds up neither audits nor ingests', async () => {
  const { audit, history, disk, client } = await storeWith();
  rmSync(disk, { recursive: true });
  expect((await audit()).result).toMatchObject({ unsound: 1 });
  expect(await history()).toMatchObject([{ first: 'intact', second: 'unreachable' }]);
  const { causes, result } = await deposit(client, collection, folderOf({ 'a.txt': 'a' }));
  expect([causes, result.containers.length]).toEqual([[expect.stringMatching(/second copy was not made/)], 1]);
});

test('without a second copy, the command reports damage and fails', async () => {
  const { home, first } = await storeWith({ second: false });
  expect((await fonds(['fixity', 'audit', '-c', collection, '--home', home])).code).toBe(0);
  writeFileSync(first, flipped);
  const { code, stderr } = await fonds(['fixity', 'audit', '-c', collection, '--home', home]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining(`damaged: crawl.warc.gz: the container has ${warc.length} bytes`),
  ]);
});

test('a service starts an audit when a container is due, and only one', async () => {
  const { archive, client } = await storeWith({ second: false });
  const submit = vi.spyOn(archive.jobs, 'submit');
  vi.spyOn(archive.host.runner, 'start').mockResolvedValue();
  const start = Date.now();
  const auditsAfter = async (days: number) => {
    vi.setSystemTime(start + days * 86_400_000);
    await Promise.all([scheduleAudits(archive), scheduleAudits(archive)]);
    return submit.mock.calls.length;
  };
  expect(await auditsAfter(89)).toBe(0);
  await client.call('setAuditSchedule', { collection, everyDays: 0 });
  expect(await auditsAfter(91)).toBe(0);
  await client.call('setAuditSchedule', { collection, everyDays: 30 });
  expect([await auditsAfter(92), await auditsAfter(93)]).toEqual([1, 1]);
  expect(submit.mock.calls[0][0].links).toEqual([{ type: 'audit', params: { everyDays: 30, repair: true } }]);
});
