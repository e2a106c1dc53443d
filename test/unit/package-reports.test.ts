import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { servingGeneration } from '../../lib/archive/generations.js';
import { tarEntries } from '../../lib/formats/tar.js';
import { writeTar } from '../../lib/formats/tar-writer.js';
import { scanXml } from '../../lib/formats/xml.js';
import { inChunks } from '../../lib/packages/writing/files.js';
import { representationMets } from '../../lib/packages/writing/layout.js';
import {
  AWKWARD,
  archiveOf,
  bagOf,
  deposit,
  dipOf,
  filesBelow,
  folderOf,
  keysIn,
  pathsIn,
  sha256,
  sipOf,
  unpack,
  utf8,
} from '../support/deposits.js';
import { bytesOf, openStore, tempFile } from '../support/fonds.js';

// Each case is a fault that was reported against another preservation system.

const SUBMISSION = 'representations/submission/data/';
const DATA = 'representations/rep1/data/';
const collection = 'reports';
let store: Awaited<ReturnType<typeof openStore>>;
let trip: Awaited<ReturnType<typeof ingested>> & { sip; dip };

async function ingested(path: string) {
  const done = await deposit(store.client, collection, path);
  expect(done.job.problems).toEqual([]);
  const aip = await unpack(await bytesOf(await store.client.call('packageContent', done.named)));
  expect(aip).toMatchObject({ kind: 'AIP', errors: [] });
  const read = async (file: string) =>
    (await bytesOf(await store.client.call('packageFileContent', { ...done.named, path: file }))).toString();
  return { ...done, aip, read, kept: filesBelow(SUBMISSION, aip.files) };
}

const text = (files) =>
  Object.fromEntries(Object.entries(files).map(([path, bytes]) => [path, Buffer.from(bytes).toString('latin1')]));

beforeAll(async () => {
  store = await openStore();
  const sip = await sipOf(folderOf(AWKWARD));
  const done = await ingested(sip);
  const dip = await unpack(await dipOf(store.client, { collection, packages: [done.id] }));
  trip = { ...done, sip: await unpack(readFileSync(sip)), dip };
});

test('folder to SIP to AIP to DIP gives the same names and bytes, and each package is valid', () => {
  expect([trip.sip, trip.dip]).toMatchObject([
    { kind: 'SIP', errors: [] },
    { kind: 'DIP', errors: [] },
  ]);
  expect(filesBelow(DATA, trip.sip.files)).toEqual(AWKWARD);
  expect(trip.kept).toEqual(trip.sip.files);
  expect(filesBelow(DATA, trip.dip.files)).toEqual(AWKWARD);
});

test('1: a decomposed name is kept, loose or zipped, beside its composed twin', async () => {
  const [decomposed, composed] = ['NFD', 'NFC'].map((form) => 'Smörgåsbord.txt'.normalize(form));
  expect(await trip.read(DATA + decomposed)).toBe('decomposed');
  expect(await trip.read(DATA + composed)).toBe('decomposed');
  const files = { [utf8(decomposed)]: 'one', [utf8(composed)]: 'two' };
  const zipped = await ingested(await archiveOf('twins.zip', files));
  expect(zipped.kept).toEqual(files);
  expect([await zipped.read(decomposed), await zipped.read(composed)]).toEqual(['one', 'two']);
});

test('2: a zipped bag may have a name that is not UTF-8', async () => {
  const bag = bagOf({ 'Th\xe9r\xe8se': 'Latin-1' });
  expect((await ingested(await archiveOf('bag.zip', bag, 'bag'))).kept).toEqual(text(bag));
});

test("3: a ZIP file's only folder may have an accent in a legacy encoding", async () => {
  const files = { 'r\x82sum\x82s/a.txt': 'in code page 437' };
  // Its directory is made to say that it was written on MS-DOS.
  const zip = readFileSync(await archiveOf('unix.zip', files), 'latin1').replace('PK\x01\x02-\x03', 'PK\x01\x02-\0');
  const done = await ingested(tempFile('legacy.zip', Buffer.from(zip, 'latin1')));
  expect(done.kept).toEqual(files);
  expect(await done.read('résumés/a.txt')).toBe('in code page 437');
});

test('4: a plus sign stays one', async () => {
  expect(await trip.read(`${DATA}fail+ingest.txt`)).toBe('plus');
});

test('5 and 6: METS escapes every sign in a name, and no slash', () => {
  const mets = trip.sip.files['representations/rep1/METS.xml'];
  expect(mets).toContain('xlink:href="data/a%20%231%2C%20100%25%20%245%20%40home%3F.txt"');
  expect(mets).toContain('xlink:href="data/full/nothing.bin"');
  expect(mets).not.toMatch(/%2F/i);
});

test('7 and 8: hrefs may begin with ./, and a ZIP file need not be named as its root folder', async () => {
  const { files, root } = await unpack(readFileSync(await sipOf(folderOf({ 'a.txt': 'a' }))));
  files['METS.xml'] = files['METS.xml'].replaceAll('xlink:href="', 'xlink:href="./');
  const done = await ingested(await archiveOf('another name.zip', text(files), root));
  expect(await store.client.call('getPackage', done.named)).toMatchObject({
    kind: 'e-ark',
    title: 'Papers',
    submission: root,
  });
  expect(await done.read(`${DATA}a.txt`)).toBe('a');
});

test('9, 10 and 11: a zipped bag may hold .DS_Store, a name with %0A in it, and one that ends in a carriage return', async () => {
  const payload = { '.DS_Store': 'desktop', 'file%0A1.txt': 'percent', 'Icon\r': 'icon' };
  const bag = bagOf(payload, '', (path) => path.replaceAll('%', '%25').replaceAll('\r', '%0D'));
  const done = await ingested(await archiveOf('mac.zip', bag, 'bag'));
  expect(done.kept).toEqual(text(bag));
  const checksums = (await bytesOf(await store.client.call('packageChecksums', done.named))).toString();
  expect(checksums).toContain(`\\${sha256('icon')}  data/Icon\\r\n`);
  expect(checksums).toContain(`${sha256('percent')}  data/file%0A1.txt\n`);
});

test('12: a name may end in a dot, since no name of a file is part of any stored key', async () => {
  expect(await trip.read(`${DATA}ends in a dot.`)).toBe('dot');
  expect((await keysIn(store.archive, 'archive/')).filter((key) => key.includes('dot'))).toEqual([]);
});

test('13: an empty folder is refused, once', async () => {
  for (const folder of [folderOf({}), folderOf({ 'a/b/': '' })]) {
    const { result, causes } = await deposit(store.client, collection, folder);
    expect(result.containers).toEqual([]);
    expect(causes).toEqual(['FONDS-EMPTY: It holds no file.']);
  }
});

test("14: the record of empty folders has the producer's and no others", async () => {
  const recorded = [
    ...trip.aip.files['representations/submission/METS.xml'].matchAll(/TYPE="Directory" LABEL="(.*?)"/g),
  ];
  expect(recorded.map(([, label]) => label)).toEqual([`data/${DATA}empty/`, `data/${DATA}full/hollow/%E9/`]);
  expect(Object.keys(trip.aip.files).filter((path) => path.endsWith('/'))).toHaveLength(2);
});

test('15: the METS of 200,000 files is written as a stream', async () => {
  let [made, listed, lead] = [0, 0, 0];
  function* files() {
    for (; made < 200_000; made++)
      yield { path: `${made}.txt`, size: 1, modified: 0, sha256: sha256(''), mime: 'text/plain' };
  }
  const header = { type: 'AIP', label: 'Many', category: 'Mixed', created: '2020-01-01T00:00:00Z', agents: [] };
  await scanXml(inChunks(representationMets(header, 'many', files())), {
    open({ name }) {
      if (name === 'FLocat') lead = Math.max(lead, made - ++listed);
    },
  });
  expect(listed).toBe(200_000);
  expect(lead).toBeLessThan(10_000);
});

test('16: each file is a small document of its own, however many the package has', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 1200 }, (_, number) => [`${number % 7}/${number}.txt`, `word${number}`]),
  );
  const { named, id } = await deposit(store.client, collection, await archiveOf('many.tar', files));
  const found = await store.client.call('search', { collection, filter: [`package=${id}`], limit: 500 });
  expect(found.total).toBe(1200);
  const generation = await servingGeneration(store.archive);
  const documents = await store.archive.host.search.get(
    generation,
    collection,
    found.hits.map((hit) => hit.id),
  );
  expect(Math.max(...documents.map((document) => JSON.stringify(document).length))).toBeLessThan(3000);
  expect(await pathsIn(store.client, named, { limit: 333 })).toEqual(Object.keys(files).sort());
  expect(await pathsIn(store.client, named, { folder: '/', limit: 2 })).toEqual([
    '0/',
    '1/',
    '2/',
    '3/',
    '4/',
    '5/',
    '6/',
  ]);
  expect(await pathsIn(store.client, named, { folder: '6' })).toEqual(
    Object.keys(files)
      .filter((path) => path[0] === '6')
      .sort(),
  );
});

test.each([2.2e9, 9e9])('17: a file of %d bytes, and what follows it, is found in the tar file', async (size) => {
  const zeros = Buffer.alloc(1e7);
  const members = [
    { name: Buffer.from('large'), size, modified: 0, stream: () => Array(size / zeros.length).fill(zeros) },
    { name: Buffer.from('next'), size: 4, modified: 0, stream: () => [Buffer.from('next')] },
  ];
  const written: [number, Buffer][] = [];
  const offsets: number[] = [];
  let length = 0;
  for await (const chunk of writeTar(members, (_, __, offset) => offsets.push(offset))) {
    if (chunk !== zeros) written.push([length, chunk]);
    length += chunk.length;
  }
  async function read(offset: number, wanted: number) {
    const bytes = Buffer.alloc(Math.min(wanted, length - offset));
    for (const [at, chunk] of written)
      if (at < offset + wanted && at + chunk.length > offset)
        chunk.copy(bytes, Math.max(0, at - offset), Math.max(0, offset - at));
    return bytes;
  }
  const entries = [];
  for await (const entry of tarEntries({ size: length, read })) entries.push([entry.size, entry.offset]);
  expect(entries).toEqual([
    [size, offsets[0]],
    [4, offsets[1]],
  ]);
  expect((await read(offsets[1], 4)).toString()).toBe('next');
});
