// biome-ignore-all lint/suspicious/noTemplateCurlyInString: toolspecs write placeholders so
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { submitAddition } from '../../lib/archive/ingest/submit.js';
import { OPERATOR } from '../../lib/archive/users.js';
import { openView } from '../../lib/archive/view.js';
import { claimStagedFolder } from '../../lib/packages/staged.js';
import {
  archiveOf,
  bagOf,
  deposit,
  dipOf,
  filesBelow,
  finished,
  folderOf,
  keysIn,
  pathsIn,
  sha256,
  sipOf,
  unpack,
  within,
} from '../support/deposits.js';
import { bytesOf, fonds, openStore, tempFile, tempFolder } from '../support/fonds.js';
import { html, response, revisit, warcGz } from '../support/warc.js';

let store: Awaited<ReturnType<typeof openStore>>;
const call = (name, input) => store.client.call(name, input);
const total = async (collection: string, q: string, more = {}) =>
  (await call('search', { collection, q, ...more })).total;
const aipOf = async (named, version?: number) =>
  unpack(await bytesOf(await call('packageContent', { ...named, version })));

const toolspec = (command: string, output = '') => `<tool xmlns="http://scape-project.eu/tool" name="t" version="1">
<operations><operation name="run"><description/><command>${command}</command>
<inputs><input name="input" required="true"/></inputs><outputs>${output}</outputs></operation></operations></tool>`;

beforeAll(async () => {
  store = await openStore();
  const tools = {
    scanner: toolspec('grep -q jam ${input} &amp;&amp; exit 2; ! grep -o virus ${input}'),
    shout: toolspec(
      'grep -q locked ${input} &amp;&amp; exit 3; tr a-z A-Z &lt; ${input} > ${output}',
      '<output name="output" required="true"><extension>txt</extension></output>',
    ),
  };
  for (const [tool, xml] of Object.entries(tools))
    await store.client.call('registerToolspec', { tool }, Buffer.from(xml));
});

async function collectionWith(name: string, settings) {
  await call('createCollection', { name });
  await call('setPackageSettings', { collection: name, ...settings });
}

describe('fonds ingest', () => {
  test('takes a SIP folder, a bag, a gzipped tar and a web archive together, and gives receipts', async () => {
    const home = tempFolder();
    const folder = folderOf({
      ...within('sip/', (await unpack(readFileSync(await sipOf('examples/package')))).files),
      ...within(
        'bag/',
        bagOf({ 'a.txt': 'gannet' }, 'External-Identifier: BAG/1\nSource-Organization: The Bird Club\n'),
      ),
      'loose.tgz': gzipSync(readFileSync(await archiveOf('loose.tar', { 'docs/b.txt': 'puffin' }))),
      'crawl.warc.gz': warcGz(response('http://example.org/', html('Home'))),
      'letter.docx': readFileSync(await archiveOf('letter.zip', { 'word/document.xml': '<a/>' })),
    });
    const first = await fonds(['ingest', '-c', 'all', folder, '--home', home, '--json']);
    expect(first.code, first.stderr).toBe(0);
    expect(first.stderr).toMatch(/skipped: .*letter\.docx/);
    const { containers, packages } = first.json();
    expect(containers).toHaveLength(4);
    expect(packages.map(({ title }) => title)).toEqual(['bag', 'loose', 'Papers']);
    expect(packages[1]).toMatchObject({ files: 1, deliverySha256: sha256(readFileSync(join(folder, 'loose.tgz'))) });
    expect(
      (await fonds(['package', 'get', '-c', 'all', packages[1].package, 'docs/b.txt', '--home', home])).stdout,
    ).toBe('puffin');
    const found = await fonds([
      'search',
      '-c',
      'all',
      'gannet',
      '--filter',
      'identifier=BAG/1',
      '--facet',
      'package',
      '--home',
      home,
      '--json',
    ]);
    expect(found.json().facets.package).toEqual([{ value: packages[0].id, count: 1 }]);

    const again = await fonds(['ingest', '-c', 'all', join(folder, 'bag'), '--home', home, '--json']);
    expect(again.json()).toMatchObject({
      items: 0,
      containers: [{ added: false }],
      packages: [{ id: packages[0].id }],
    });
  });
});

describe('a refusal names rule and file, and leaves nothing', () => {
  const linked = () => {
    const folder = folderOf({ 'a.txt': 'a' });
    symlinkSync('a.txt', join(folder, 'link'));
    return folder;
  };
  const cut = async () =>
    tempFile('cut.tar', readFileSync(await archiveOf('a.tar', { a: 'x'.repeat(5000) })).subarray(0, 3000));
  const rotten = async () =>
    tempFile(
      'rotten.zip',
      Buffer.from(
        readFileSync(await archiveOf('a.zip', { 'a.txt': 'sound' }), 'latin1').replace('sound', 'rot!!'),
        'latin1',
      ),
    );
  const altered = async () => {
    const { files } = await unpack(readFileSync(await sipOf(folderOf({ 'a.txt': 'sent' }))));
    return folderOf({ ...files, 'representations/rep1/data/a.txt': 'bent' });
  };
  const entity = '<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a>';
  test.each([
    [
      'a bag with a wrong checksum',
      () => folderOf({ ...bagOf({ 'a.txt': 'a' }), 'data/a.txt': 'b' }),
      /^BAGIT-.*data\/a\.txt/,
    ],
    ['a SIP with a wrong checksum', altered, /^CSIP71: .*a\.txt/],
    ['a path that leaves it', () => archiveOf('up.tar', { '../a': 'a' }), /^FONDS-PATH: .*\.\.\/a/],
    ['a link', linked, /^FONDS-LINK: link/],
    ['a tar file that is cut short', cut, /^FONDS-ARCHIVE: .*cut short/],
    ['a ZIP file with a damaged file', rotten, /^FONDS-ARCHIVE: a\.txt/],
    [
      'an external entity',
      () => folderOf({ 'metadata/descriptive/a.xml': entity }),
      /^FONDS-XML: metadata\/descriptive\/a\.xml/,
    ],
  ])('%s', async (_, make, cause) => {
    const { result, job, causes } = await deposit(store.client, 'refusals', await make());
    expect(result.containers).toEqual([]);
    expect(job.problems[0].level).toBe('failed');
    expect(causes[0]).toMatch(cause);
    expect(await keysIn(store.archive, 'staging/')).toEqual([]);
    expect((await call('listContainers', { collection: 'refusals' })).entries).toEqual([]);
  });

  test('an invalid bag can still be kept as plain files', async () => {
    const folder = folderOf({ ...bagOf({ 'a.txt': 'a' }), 'data/a.txt': 'c' });
    const { named } = await deposit(store.client, 'plain', folder, { plain: true });
    expect(await call('getPackage', named)).toMatchObject({ state: 'stored', kind: 'files', files: 4 });
  });
});

describe('tasks', () => {
  test('run one by one in the order that they declare, roll back, and survive the loss of the rows', async () => {
    const own = await openStore();
    const { named } = await deposit(own.client, 'steps', folderOf({ 'a.txt': 'heron' }), { until: 'extract' });
    expect(await own.client.call('getPackage', named)).toMatchObject({ state: 'paused', nextTasks: ['scan'] });
    await expect(own.client.call('continuePackage', { ...named, from: 'pack' })).rejects.toThrow(
      /cannot come now.*scan/,
    );
    await finished(own.client, own.client.call('continuePackage', { ...named, from: 'scan', until: 'scan' }));
    expect((await own.client.call('packageEvents', named)).entries.at(-1)).toMatchObject({
      type: 'virus check',
      outcome: 'not performed',
    });

    await finished(own.client, own.client.call('continuePackage', { ...named, until: 'index' }));
    expect((await own.client.call('search', { collection: 'steps', q: 'heron' })).total).toBe(0);
    expect(await keysIn(own.archive, 'archive/originals/')).toHaveLength(1);
    await finished(own.client, own.client.call('rollBackPackage', { ...named, to: 'identify' }));
    for (const area of ['originals', 'containers', 'fields', 'fixity'])
      expect(await keysIn(own.archive, `archive/${area}/`)).toEqual([]);
    await finished(own.client, own.client.call('continuePackage', { ...named, until: 'index' }));

    await own.client.close();
    for (const name of ['rows.sqlite', 'rows.sqlite-wal', 'rows.sqlite-shm', 'index'])
      rmSync(join(own.home, name), { recursive: true, force: true });
    const { client, archive } = await openStore(own.home);
    await finished(client, client.call('rebuild', {}));
    expect(await client.call('getPackage', named)).toMatchObject({ state: 'paused', nextTasks: ['publish'] });
    await finished(client, client.call('continuePackage', named));
    expect((await client.call('search', { collection: 'steps', q: 'heron' })).total).toBe(1);
    expect(await keysIn(archive, 'staging/')).toEqual([]);
    await expect(client.call('rollBackPackage', named)).rejects.toThrow(/stored package cannot be rolled back/);
  });

  test('a package that is given up leaves nothing', async () => {
    const { named, id } = await deposit(store.client, 'given-up', folderOf({ 'a.txt': 'a' }), { until: 'verify' });
    await finished(store.client, call('rollBackPackage', named));
    expect((await call('listPackages', { collection: 'given-up' })).entries).toEqual([]);
    expect((await call('listContainers', { collection: 'given-up' })).entries).toEqual([]);
    expect(
      [...(await keysIn(store.archive, 'archive/')), ...(await keysIn(store.archive, 'staging/'))].join(),
    ).not.toContain(id);
  });

  test('a delivery that changes while its ingest is paused is refused', async () => {
    const folder = folderOf({ 'a.txt': 'before' });
    const { named } = await deposit(store.client, 'changed', folder, { until: 'assign-id' });
    writeFileSync(join(folder, 'a.txt'), 'behind');
    expect((await finished(store.client, call('continuePackage', named))).causes).toEqual([
      expect.stringMatching(/^FONDS-DELIVERY/),
    ]);
    expect(await call('getPackage', named)).toMatchObject({
      state: 'refused',
      ingest: { failure: { task: 'extract' } },
    });
  });

  test('a tar file that is not read back as it was written is never published', async () => {
    const { named } = await deposit(store.client, 'read-back', folderOf({ 'a.txt': 'a' }), { until: 'store' });
    const [{ id }] = (await call('listContainers', { collection: 'read-back' })).entries;
    await store.archive.objects.put(`archive/originals/${id}`, Buffer.from('rot'));
    expect((await store.client.wait((await call('continuePackage', named)).id)).error).toMatch(/read back/);
    expect(await call('getPackage', named)).toMatchObject({ state: 'failed', ingest: { failure: { task: 'verify' } } });
    await finished(store.client, call('rollBackPackage', { ...named, to: 'pack' }));
    expect((await finished(store.client, call('continuePackage', named))).result.containers).toMatchObject([
      { container: id },
    ]);
  });

  test('the same delivery, sent twice at once, gives one package', async () => {
    await call('createCollection', { name: 'twice' });
    const tar = await archiveOf('a.tar', { 'a.txt': 'a' });
    const both = await Promise.all([deposit(store.client, 'twice', tar), deposit(store.client, 'twice', tar)]);
    expect(both.flatMap(({ result }) => result.containers).filter(({ added }) => added)).toHaveLength(1);
    expect((await call('listContainers', { collection: 'twice' })).entries).toMatchObject([{ state: 'ready' }]);
  });

  test('a folder in staging is one package, and leaves staging once it is stored', async () => {
    const { archive, client } = store;
    await call('createCollection', { name: 'staged' });
    for (const [path, content] of Object.entries({ ...bagOf({ 'a.txt': 'a' }), '.ready': '' }))
      await archive.objects.put(`staging/staged/bag/${path}`, Buffer.from(content));
    const view = await openView(archive, OPERATOR, 'staged');
    const { result } = await finished(
      client,
      submitAddition(view, await claimStagedFolder(view, 'staging/staged/bag/'), { attached: true }),
    );
    expect(await call('getPackage', { collection: 'staged', package: result.package })).toMatchObject({
      kind: 'bag',
      files: 4,
    });
    expect(await keysIn(archive, 'staging/staged/')).toEqual(['staging/staged/bag/.ready']);
  });
});

describe('tools', () => {
  test('a scanner refuses what is infected, and a scan that fails clears nothing', async () => {
    await collectionWith('scanned', { scanner: { tool: 'scanner', operation: 'run' } });
    const infected = await deposit(store.client, 'scanned', folderOf({ 'a.txt': 'a', 'in/b.exe': 'a virus' }));
    expect(infected.causes).toEqual([expect.stringMatching(/^FONDS-VIRUS: in\/b\.exe/)]);
    await expect(deposit(store.client, 'scanned', folderOf({ 'a.txt': 'jam' }))).rejects.toThrow(
      /a\.txt could not be scanned/,
    );
    const { named } = await deposit(store.client, 'scanned', folderOf({ 'a.txt': 'a', 'empty/': '' }));
    const { entries } = await call('packageEvents', named);
    expect(entries.find(({ type }) => type === 'virus check')).toMatchObject({
      outcome: 'success',
      agents: [{ name: 'Fonds' }, { name: expect.stringContaining('scanner') }],
    });
  });

  const rule = { name: 'loud', from: ['text/*'], tool: 'shout', operation: 'run' };
  const files = { 'a b.txt': 'curlew', 'b.txt': 'locked', 'c.bin': Buffer.from([0, 1, 2]) };

  test('migration adds a representation, records each attempt, and ties a copy to its original', async () => {
    await collectionWith('migrated', { migrations: [rule] });
    const { named, causes, id } = await deposit(store.client, 'migrated', folderOf(files));
    expect(causes).toEqual([expect.stringMatching(/loud made no copy/)]);
    const aip = await aipOf(named);
    expect(aip.errors).toEqual([]);
    expect(filesBelow('representations/loud/data/', aip.files)).toEqual({ 'a b.txt.txt': 'CURLEW' });
    expect(aip.files['representations/loud/metadata/preservation/premis.xml']).toMatch(
      /has source[\s\S]*a%20b\.txt<[\s\S]*<eventOutcome>success/,
    );
    expect(aip.files['representations/submission/metadata/preservation/premis.xml']).toContain('<eventOutcome>failure');
    const dip = await unpack(await dipOf(store.client, { collection: 'migrated', packages: [id] }));
    expect(dip).toMatchObject({ errors: [], files: { 'representations/rep1.loud/data/a b.txt.txt': 'CURLEW' } });
    expect(await total('migrated', 'curlew')).toBe(2);
    const original = await call('getPackageFile', { ...named, path: 'a b.txt' });
    await call('addRestriction', { collection: 'migrated', digest: original.contentDigest, reason: 'closed' });
    expect(await total('migrated', 'curlew')).toBe(0);
    expect(await pathsIn(store.client, named)).toEqual(['b.txt', 'c.bin']);
  });

  test('a required migration that fails stops the ingest, and a curator may go on without it', async () => {
    await collectionWith('strict', { migrations: [{ ...rule, to: ['image/tiff'], required: true }] });
    await expect(deposit(store.client, 'strict', folderOf(files))).rejects.toThrow(
      /a b\.txt: .*text\/plain, not image\/tiff/,
    );
    const [{ id, state }] = (await call('listPackages', { collection: 'strict' })).entries;
    const named = { collection: 'strict', package: id };
    expect([state, (await call('getPackage', named)).nextTasks]).toEqual([
      'failed',
      ['check-migrations', 'write-premis'],
    ]);
    await finished(store.client, call('continuePackage', { ...named, from: 'write-premis' }));
    expect(await call('getPackage', named)).toMatchObject({ state: 'stored', representations: ['submission'] });
  });

  test('settings that cannot work are refused', async () => {
    await call('createCollection', { name: 'unset' });
    const set = (settings) => call('setPackageSettings', { collection: 'unset', ...settings });
    await expect(set({ scanner: { tool: 'absent', operation: 'run' } })).rejects.toThrow(/absent/);
    await expect(set({ migrations: [{ ...rule, tool: 'scanner' }] })).rejects.toThrow(/does not write one file/);
    await expect(set({ migrations: [{ ...rule, name: 'submission' }] })).rejects.toThrow(/taken/);
    await expect(set({ fields: [{ name: 'creator', type: 'text' }] })).rejects.toThrow(/taken/);
  });
});

describe('metadata', () => {
  const ead = (
    extent: string,
  ) => `\ufeff<ead xmlns="urn:isbn:1-931666-22-9" xmlns:xlink="http://www.w3.org/1999/xlink">\r
<archdesc level="fonds"><did><unitid>F/7</unitid><origination><persname>Ada Quill</persname></origination></did>
<scopecontent><head>Scope</head><p>Letters on</p><p>beekeeping</p></scopecontent><odd type="Boxes">${extent}</odd>
<dsc><c01><did><unittitle>A letter home</unittitle><unitid>F/7/1</unitid>
<dao xlink:href="../../representations/rep1/data/a%20letter.txt"/></did><odd type="sent">1921-3-4</odd></c01></dsc></archdesc></ead>`;
  const sip = (extent: string, ...more: string[]) =>
    sipOf(
      folderOf({ 'a letter.txt': 'swarm', 'b.txt': 'hive' }),
      'sip.tar',
      '--metadata',
      tempFile('ead.xml', ead(extent)),
      ...more,
    );
  const fields = [
    { name: 'boxes', type: 'integer', required: true },
    { name: 'posted', type: 'date', from: 'sent' },
  ];
  const collection = 'described';
  let first: Awaited<ReturnType<typeof deposit>>;
  beforeAll(async () => {
    await collectionWith(collection, { fields });
    first = await deposit(
      store.client,
      collection,
      await sip('012', '--representation', `scans=${folderOf({ 'p.txt': 'page' })}`),
    );
  });

  test('EAD describes the package and single files, with typed fields', async () => {
    expect(await call('getPackage', first.named)).toMatchObject({
      description: {
        title: 'Papers',
        identifier: ['F/7'],
        creator: ['Ada Quill'],
        description: 'Letters on beekeeping',
      },
      fields: { boxes: ['12'] },
      submitter: 'A producer',
    });
    const { hits } = await call('search', {
      collection,
      q: 'beekeeping boxes:12 posted:1921-03-04 identifier:F/7/1 identifier:F/7',
    });
    expect(hits).toMatchObject([{ title: 'A letter home', digest: `sha256:${sha256('swarm')}`, size: 5 }]);
    expect(await total(collection, 'part:content')).toBe(3);
    expect((await deposit(store.client, collection, await sip('a dozen'))).causes[0]).toMatch(
      /^FONDS-FIELD: .*ead\.xml: "a dozen" is no integer/,
    );
  });

  test('a child is found through its parent', async () => {
    const child = await deposit(
      store.client,
      collection,
      await sip('1', '--parent', `urn:uuid:${first.id}`, '--child', 'F/9 [a]'),
    );
    expect((await call('listPackages', { collection, parent: first.id })).entries).toMatchObject([{ id: child.id }]);
    expect((await call('getPackage', child.named)).children).toEqual(['F/9 [a]']);
  });

  test('a correction is a new version that copies no file, and outlasts a rebuild', async () => {
    const { named, id } = first;
    const path = 'representations/rep1/data/b.txt';
    const [before, v1] = [await call('getPackageFile', { ...named, path }), await aipOf(named)];
    await expect(call('correctPackage', { ...named, fields: { boxes: ['many'] } })).rejects.toThrow(/no integer/);
    await expect(call('correctPackage', { ...named, description: { title: 'Papers' } })).rejects.toThrow(
      /already says/,
    );
    await Promise.all([
      finished(store.client, call('correctPackage', { ...named, description: { title: 'Apiary notes', creator: [] } })),
      finished(store.client, call('correctPackage', { ...named, fields: { boxes: ['13'] } })),
    ]);
    const { versions } = await call('getPackage', named);
    expect(versions.map(({ number }) => number)).toEqual([1, 2, 3]);
    const own = await unpack(await store.archive.objects.get(`archive/originals/${versions[2].container}`));
    expect(Object.keys(own.files).sort()).toEqual([
      'METS.xml',
      'metadata/descriptive/dc-v3.xml',
      'metadata/preservation/premis-v3.xml',
    ]);
    const latest = await aipOf(named);
    expect(latest).toMatchObject({ kind: 'AIP', errors: [], files: { ...v1.files, ...own.files } });
    expect(await aipOf(named, 1)).toEqual(v1);
    for (const rebuild of [false, true]) {
      if (rebuild) await finished(store.client, call('rebuild', {}));
      expect(await call('getPackageFile', { ...named, path })).toEqual(before);
      expect(await total(collection, `hive apiary boxes:13 package:${id}`)).toBe(1);
      expect(await total(collection, `hive package:${id} (papers OR boxes:12 OR creator:"Ada Quill")`)).toBe(0);
    }
  });

  test('a purge takes the package with all its versions', async () => {
    const { versions } = await call('getPackage', first.named);
    const { job } = await call('removeContainer', { collection, container: first.container, now: true });
    expect((await store.client.wait(job)).state).toBe('succeeded');
    await expect(call('getPackage', first.named)).rejects.toThrow(/no such package/);
    const keys = (await keysIn(store.archive, 'archive/')).join();
    for (const id of [first.id, ...versions.map(({ container }) => container)]) expect(keys).not.toContain(id);
  });
});

test('the captures of a WARC file in a package can be read, and close the file when one is restricted', async () => {
  const collection = 'crawled';
  const page = html('Home', 'oystercatcher');
  const records = [
    response('http://example.org/', page),
    revisit('http://example.org/', page),
    response('http://example.org/b', 'b'),
  ];
  const files = {
    'a.warc.gz': warcGz(...records),
    'plain.warc': response('http://plain.example/', 'dunlin'),
    'whole.warc.gz': gzipSync(
      Buffer.concat([response('http://whole.example/', 'knot'), response('http://whole.example/2', 'stint')]),
    ),
  };
  const { named, id, job } = await deposit(store.client, collection, await archiveOf('crawl.tar', files));
  expect(job.problems).toEqual([]);
  const bodyOf = async (url: string) =>
    (
      await bytesOf(
        await call('itemContent', { collection, item: (await call('findCapture', { collection, url })).id }),
      )
    ).toString();
  expect(
    await Promise.all(['http://example.org/', 'http://plain.example/', 'http://whole.example/2'].map(bodyOf)),
  ).toEqual([page, 'dunlin', 'stint']);
  expect([await total(collection, `oystercatcher package:${id}`), await total(collection, 'dunlin')]).toEqual([2, 1]);
  expect(await pathsIn(store.client, named)).toEqual(Object.keys(files));

  await call('addRestriction', { collection, urlPrefix: 'http://plain.example/', reason: 'closed' });
  expect(await total(collection, 'dunlin')).toBe(0);
  await expect(call('packageFileContent', { ...named, path: 'plain.warc' })).rejects.toThrow(/restricted/);
  expect(
    Object.keys(
      filesBelow(
        'representations/rep1/data/',
        (await unpack(await dipOf(store.client, { collection, packages: [id] }))).files,
      ),
    ),
  ).toEqual(['a.warc.gz', 'whole.warc.gz']);
  await call('addRestriction', {
    collection,
    item: (await call('getPackageFile', { ...named, path: 'a.warc.gz' })).id,
    reason: 'closed',
  });
  expect((await call('listCaptures', { collection, url: 'example.org', match: 'host' })).entries).toEqual([]);
  expect(await total(collection, 'oystercatcher')).toBe(0);
});
