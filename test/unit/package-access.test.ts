import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import {
  AWKWARD,
  archiveOf,
  deposit,
  dipOf,
  filesBelow,
  finished,
  folderOf,
  pathsIn,
  sha256,
  unpack,
} from '../support/deposits.js';
import { bytesOf, fonds, startFonds, tempFile, tempFolder } from '../support/fonds.js';

const collection = 'open';
let server: Awaited<ReturnType<typeof startFonds>>;
let reader: typeof server.admin;
let first: Awaited<ReturnType<typeof deposit>>;
let item: string;

beforeAll(async () => {
  server = await startFonds(undefined, ['--workers', '1']);
  reader = (await server.signIn('rita')).client;
  await server.admin.call('createCollection', { name: collection });
  await server.admin.call('updateCollection', { collection, public: true });
  first = await deposit(
    server.admin,
    collection,
    await archiveOf('one.tar', { 'a.txt': 'plover open', 'staff/b.txt': 'plover closed' }),
  );
  await finished(
    server.admin,
    server.admin.call('correctPackage', { ...first.named, description: { title: 'Shore birds' } }),
  );
  item = (await server.admin.call('getPackageFile', { ...first.named, path: 'staff/b.txt', restricted: true })).id;
});

async function expectClosed() {
  const { named, id } = first;
  expect((await reader.call('listPackages', { collection })).entries).toEqual([]);
  expect(await reader.call('search', { collection, q: '*', facet: ['package-title'] })).toMatchObject({
    total: 0,
    facets: { 'package-title': [] },
  });
  const { versions } = await server.admin.call('getPackage', named);
  const ways = [
    ...['getPackage', 'listPackageFiles', 'packageEvents', 'packageContent', 'packageChecksums'].map((name) => [
      name,
      named,
    ]),
    ['packageFileContent', { ...named, path: 'a.txt' }],
    ['itemContent', { collection, item }],
    ['createDip', { collection, packages: [id] }],
    ['createDip', { collection, items: [item] }],
    ['listPackages', { collection, parent: id }],
    ...versions.map(({ container }) => ['containerContent', { collection, container }]),
  ];
  for (const [name, input] of ways)
    await expect(reader.call(name, input), name).rejects.toMatchObject({ kind: 'not-found' });
  await expect(dipOf(reader, { collection, q: '*' })).rejects.toThrow(/No file/);
}

test('in a public collection a new package is for curators alone, until one releases it', async () => {
  expect(await server.admin.call('getPackage', first.named)).toMatchObject({ state: 'held', files: 2 });
  await expectClosed();
  await server.admin.call('releasePackage', first.named);
  const shown = await server.anonymous.call('getPackage', first.named);
  expect(shown).toMatchObject({ state: 'stored', title: 'Shore birds', files: 2, tasks: [] });
  const events = await server.anonymous.call('packageEvents', first.named);
  expect(events.entries.at(-1).type).toBe('policy assignment');
  expect(JSON.stringify([shown, events])).not.toContain('admin');
  expect((await unpack(await bytesOf(await reader.call('packageContent', first.named)))).errors).toEqual([]);
});

test('a DIP takes files from several packages, by search and by hand', async () => {
  const earlier = await finished(reader, reader.call('createDip', { collection, q: 'plover' }));
  const second = await deposit(
    server.admin,
    collection,
    await archiveOf('two.zip', { 'a.txt': 'plover again', 'c.txt': 'tern' }),
  );
  // A package that awaits release was never in the earlier DIP, so that stays open.
  expect(await reader.call('madePackage', { job: earlier.job.id })).toMatchObject({ files: 2 });
  await server.admin.call('releasePackage', second.named);
  const dip = await unpack(await dipOf(reader, { collection, q: 'plover -closed', items: [item], format: 'tar' }));
  expect(dip).toMatchObject({ kind: 'DIP', errors: [] });
  expect(filesBelow(`representations/${first.id}.rep1/data/`, dip.files)).toEqual({
    'a.txt': 'plover open',
    'staff/b.txt': 'plover closed',
  });
  expect(filesBelow(`representations/${second.id}.rep1/data/`, dip.files)).toEqual({ 'a.txt': 'plover again' });
  expect(dip.files[`metadata/descriptive/${first.id}.xml`]).toContain('Shore birds');
  await server.admin.call('removeContainer', { collection, container: second.container });
});

test('a closed file is left out of listings, checksums and DIPs, and closes the whole AIP', async () => {
  const { named, id } = first;
  const earlier = await finished(reader, reader.call('createDip', { collection, packages: [id] }));
  await server.admin.call('addRestriction', { collection, item, reason: 'personal' });
  await expect(reader.call('madePackageContent', { job: earlier.job.id })).rejects.toThrow(/withheld/);
  expect(await reader.call('getPackage', named)).toMatchObject({ files: 1 });
  expect(await pathsIn(reader, named, { folder: '/' })).toEqual(['a.txt']);
  expect((await bytesOf(await reader.call('packageChecksums', named))).toString()).toBe(
    `${sha256('plover open')}  a.txt\n`,
  );
  await expect(reader.call('packageContent', named)).rejects.toThrow(/closed to you/);
  expect((await dipOf(reader, { collection, packages: [id] })).toString()).not.toMatch(/staff|plover closed/);
  await server.admin.call('addRestriction', { collection, package: id, reason: 'embargo' });
  await server.admin.call('releasePackage', named);
  await expectClosed();
});

test('a SIP is made of uploads, to download or to ingest', async () => {
  const { admin } = server;
  await admin.call('createCollection', { name: 'made' });
  const offer = (content: string) => admin.offer('made', tempFile('upload', content));
  const details = {
    collection: 'made',
    description: { title: 'A <b> & "c"' },
    submitter: 'Someone',
    category: 'textual works - digital',
  };
  const files = async () => [
    { file: await offer('one'), path: 'in/a.txt' },
    { file: await offer('two'), path: 'a.txt', representation: 'typed' },
    { file: await offer('three'), path: 'guide.txt', role: 'documentation' },
    { path: 'empty' },
  ];
  await expect(
    admin.call('createSip', { ...details, files: [{ file: await offer('x'), path: '../x' }] }),
  ).rejects.toThrow(/FONDS-PATH/);
  const { job } = await finished(admin, admin.call('createSip', { ...details, files: await files() }));
  const sip = await unpack(await bytesOf(await admin.call('madePackageContent', { job: job.id })));
  expect(sip).toMatchObject({
    errors: [],
    files: {
      'representations/rep1/data/in/a.txt': 'one',
      'representations/rep1/data/empty/': '',
      'representations/typed/data/a.txt': 'two',
      'documentation/guide.txt': 'three',
      'METS.xml': expect.stringContaining(Buffer.from('TYPE="Textual works – Digital"').toString('latin1')),
    },
  });
  const { result } = await finished(admin, admin.call('createSip', { ...details, files: await files(), ingest: true }));
  expect(await admin.call('getPackage', { collection: 'made', package: result.package })).toMatchObject({
    state: 'stored',
    title: 'A <b> & "c"',
  });
});

test('a folder is ingested through a server with its names intact', async () => {
  const run = (...args: string[]) =>
    fonds([...args, '-c', 'sent', '--endpoint', server.url, '--json'], { FONDS_TOKEN: server.token });
  const sent = await run('ingest', '--package', folderOf(AWKWARD));
  expect(sent.code, sent.stderr).toBe(0);
  const out = join(tempFolder(), 'dip.tar');
  const made = await run('package', 'dip', sent.json().packages[0].id, '--out', out);
  const bytes = readFileSync(out);
  expect(made.json().sha256).toBe(sha256(bytes));
  expect(filesBelow('representations/rep1/data/', (await unpack(bytes)).files)).toEqual(AWKWARD);
});
