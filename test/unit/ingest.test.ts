import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { entriesOf } from '../../lib/api/client.js';
import { findCollection } from '../../lib/archive/collections.js';
import { IngestBatch } from '../../lib/archive/ingest/store.js';
import { collect } from '../../lib/formats/streams.js';
import { describeFailure } from '../../lib/jobs/calls.js';
import { bytesOf, fonds, ingest, openStore, spawnFonds, tempFile, tempFolder } from '../support/fonds.js';
import { html, record, response, revisit, sha1, warcGz } from '../support/warc.js';

const { client, home, archive } = await openStore();
const run = (...args: string[]) => fonds([...args, '--home', home]);
const total = async (collection: string, q = '*') => (await client.call('search', { collection, q })).total;
const page = (path: string, text = 'text', options = {}) =>
  response(`http://example.org/${path}`, html(path, text), options);

async function body(collection: string, url: string, at?: string) {
  const { id } = await client.call('findCapture', { collection, url, at });
  return String(await bytesOf(await client.call('itemContent', { collection, item: id })));
}

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true })
    .map((name) => [name, statSync(join(folder, String(name)))] as const)
    .flatMap(([name, stats]) => (stats.isFile() ? [`${name} ${stats.mtimeMs}`] : []));

describe('fonds ingest', () => {
  it('keeps the file byte for byte, and changes nothing the second time', async () => {
    const file = warcGz(page('a'), page('b'));
    const path = tempFile('crawl.warc.gz', file);
    const first = await run('ingest', '-c', 'Twice', path, '--json');
    expect([first.code, first.json().items]).toEqual([0, 2]);
    const stored = filesUnder(join(home, 'objects/archive'));
    const second = await run('ingest', '-c', 'twice', path, tempFile('same bytes.warc.gz', file));
    expect([second.code, second.stdout]).toEqual([
      0,
      'Added 0 items from 0 files to twice; it already held 2 files.\n',
    ]);
    expect(filesUnder(join(home, 'objects/archive'))).toEqual(stored);
    expect(await total('twice')).toBe(2);
    expect((await run('container', 'get', '-c', 'twice', first.json().containers[0].container)).bytes).toEqual(file);
  });

  it('names damage by file, offset and cause, reads the rest, and exits 3', async () => {
    const members = [
      page('a'),
      page('b', 'text', { fields: { 'WARC-Payload-Digest': sha1('other') } }),
      page('c', 'text', { fields: { 'WARC-Block-Digest': sha1('other') } }),
      page('d', 'text', { fields: { 'WARC-Date': 'never' } }),
    ].map((each) => gzipSync(each));
    const path = tempFile('damaged.warc.gz', Buffer.concat(members));
    for (const _ of ['first', 'again']) {
      const { code, stderr } = await run('ingest', '-c', 'damaged', path);
      expect(code).toBe(3);
      expect(stderr).toContain(
        `damaged.warc.gz at byte ${members[0].length}: the body of http://example.org/b does not match its payload digest`,
      );
      expect(stderr).toMatch(/example.org\/c does not match its block digest.*no valid date/s);
    }
    expect(await total('damaged')).toBe(3);
  });

  it('refuses by name what is no archive, while the others go on', async () => {
    const folder = tempFolder();
    tempFile('sub/good.WARC.GZ', warcGz(page('a')), folder);
    tempFile('._good.warc.gz', 'litter', folder);
    tempFile('notes.txt', 'notes', folder);
    const quiet = await run('ingest', '-c', 'folder', folder);
    expect([quiet.code, quiet.stderr]).toEqual([
      0,
      expect.stringMatching(/^Created.*\nskipped: .*notes.txt: it is not a WARC, ARC or WACZ file\n$/),
    ]);
    const { code, stderr } = await run(
      'ingest',
      '-c',
      'folder',
      tempFile('empty.warc', ''),
      tempFile('photo.warc', 'JFIF'),
      join(folder, 'absent.warc'),
      tempFile('b.warc', page('b')),
    );
    expect(code).toBe(1);
    for (const cause of [
      'empty.warc: the file is empty',
      'photo.warc: it is not a WARC',
      'absent.warc: there is no such file',
    ])
      expect(stderr).toContain(cause);
    expect(await total('folder')).toBe(2);
  });

  it('finishes the work when it is run again after a kill', async () => {
    const [own, folder] = [tempFolder(), tempFolder()];
    for (let file = 0; file < 12; file++)
      tempFile(
        `${file}.warc.gz`,
        warcGz(...Array.from({ length: 300 }, (_, index) => page(`${file}/${index}`, `word${file}`))),
        folder,
      );
    const child = spawnFonds(['ingest', '-c', 'killed', folder, '--home', own, '--workers', '1']);
    const closed = once(child, 'close');
    await expect
      .poll(() => readdirSync(join(own, 'objects/archive/holdings/killed')).length, { interval: 2, timeout: 60_000 })
      .toBeGreaterThan(0);
    child.kill('SIGKILL');
    await closed;
    const { client: reopened } = await openStore(own);
    const counts = async () => [
      (await reopened.call('search', { collection: 'killed' })).total,
      (await collect(entriesOf(reopened, 'listCaptures', { collection: 'killed', url: '*.example.org' }))).length,
    ];
    const [found, listed] = await counts();
    expect([found % 300, listed]).toEqual([0, found]);
    expect((await fonds(['ingest', '-c', 'killed', folder, '--home', own])).code).toBe(0);
    expect(await counts()).toEqual([3600, 3600]);
  });
});

describe('a step that fails', () => {
  async function ingestWith(collection: string, path: string) {
    await client.call('createCollection', { name: collection });
    const context = { archive, job: { owner: 'test' }, report: () => {} } as never;
    const batch = new IngestBatch(context, await findCollection(archive, collection), ['first'], false);
    await batch.add({ name: 'a.warc', size: 1, path }, () => {});
    await batch.commit();
  }

  it('for a full disk shows nothing, says why, and is made good by the same command', async () => {
    const path = tempFile('a.warc', page('full'));
    vi.spyOn(archive.host.search, 'upsert').mockRejectedValueOnce(
      Object.assign(new Error('database or disk is full'), { code: 'SQLITE_FULL' }),
    );
    expect(describeFailure(await ingestWith('full', path).catch((error) => error))).toEqual({
      final: true,
      message: expect.stringContaining('The disk is full'),
    });
    await expect(body('full', 'example.org/full')).rejects.toThrow(/no capture/);
    await ingest(client, 'full', [path]);
    expect([await total('full', 'text'), await body('full', 'example.org/full')]).toEqual([1, html('full', 'text')]);
  });

  it('in the index does not hold up storage, and the index is filled later', async () => {
    const path = tempFile('a.warc', page('late'));
    vi.spyOn(archive.host.search, 'upsert').mockRejectedValueOnce(new Error('the index is away'));
    await ingestWith('late', path);
    expect([await total('late'), await body('late', 'example.org/late')]).toEqual([0, html('late', 'text')]);
    await ingest(client, 'late', [path]);
    expect(await total('late', 'text')).toBe(1);
  });
});

describe('--in-place', () => {
  it('searches while the disk is away, and never serves a changed file', async () => {
    const path = tempFile('disk/crawl.warc', page('a', 'original'));
    utimesSync(path, 1e9, 1e9);
    chmodSync(path, 0o444);
    const { container } = (await run('ingest', '-c', 'disk', path, '--in-place', '--json')).json().containers[0];
    expect(await archive.objects.head(`archive/originals/${container}`)).toBeUndefined();
    expect(await body('disk', 'example.org/a')).toContain('original');

    renameSync(path, `${path}.away`);
    expect((await run('search', '-c', 'disk', 'original')).stdout).toContain('1 result');
    expect(await run('get', '-c', 'disk', 'example.org/a')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('is its disk connected?'),
    });
    expect((await run('rebuild')).code).toBe(0);
    expect(await total('disk', 'original')).toBe(1);

    writeFileSync(path, readFileSync(`${path}.away`, 'latin1').replace('original', 'tampered'), 'latin1');
    utimesSync(path, 1e9, 1e9);
    expect(await run('get', '-c', 'disk', 'example.org/a')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('has changed'),
    });
    expect((await run('derive', 'web-pages', '-c', 'disk', '--out', tempFolder())).stderr).toContain('has changed');

    await ingest(client, 'disk', [`${path}.away`], { inPlace: true });
    expect([await total('disk'), await body('disk', 'example.org/a')]).toEqual([1, html('a', 'original')]);
  });
});

describe('parts in different files', () => {
  const content = html('Kept', 'lighthouse');
  const id = '<urn:uuid:00000000-0000-4000-8000-000000000001>';
  const original = response('http://example.org/first', gzipSync(content), {
    headers: { 'Content-Encoding': 'gzip' },
    fields: { 'WARC-Record-ID': id },
  });
  const noDigest = { 'WARC-Payload-Digest': undefined };
  const revisits = [
    revisit('http://example.org/by-digest', gzipSync(content)),
    revisit('http://example.org/by-id', '', { fields: { ...noDigest, 'WARC-Refers-To': id } }),
    revisit('http://example.org/by-url', '', {
      fields: {
        ...noDigest,
        'WARC-Refers-To-Target-URI': 'http://example.org/first',
        'WARC-Refers-To-Date': '2020-01-01T00:00:00Z',
      },
    }),
    record('revisit', {
      'WARC-Target-URI': 'http://example.org/first',
      'WARC-Date': '2021-01-01T00:00:00Z',
      'WARC-Profile': 'http://netpreserve.org/warc/1.0/revisit/server-not-modified',
    }),
  ];
  const block = `HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n${content}`;
  const segment = { 'WARC-Target-URI': 'http://example.org/pieces', 'WARC-Segment-Origin-ID': '<urn:x:first>' };
  const files = [
    warcGz(
      original,
      record(
        'continuation',
        { ...segment, 'WARC-Segment-Number': '2', 'WARC-Segment-Total-Length': String(block.length) },
        block.slice(70),
      ),
    ),
    warcGz(
      ...revisits,
      record(
        'response',
        {
          'WARC-Target-URI': 'http://example.org/pieces',
          'WARC-Record-ID': '<urn:x:first>',
          'WARC-Segment-Number': '1',
        },
        block.slice(0, 70),
      ),
    ),
  ];

  it.each([
    ['in-order', files],
    ['reversed', files.toReversed()],
  ])('are joined when ingested %s', async (collection, order) => {
    for (const file of order) await ingest(client, collection, [file]);
    for (const path of ['by-digest', 'by-id', 'by-url', 'first', 'pieces'])
      expect(await body(collection, `example.org/${path}`), path).toBe(content);
    expect(await total(collection, 'lighthouse title:kept status:200 mime:text/html')).toBe(6);
  });

  it('are joined when datasets are made straight from the files', async () => {
    const { json } = await fonds([
      'derive',
      'web-pages',
      '--json',
      '--out',
      tempFolder(),
      ...files.map((file) => tempFile('a.warc.gz', file)),
    ]);
    expect(json().files.find(({ name }) => name === 'web-pages.csv.gz').rows).toBe(6);
  });
});

describe('captures and get', () => {
  it('match exactly, by prefix, by host and by domain, in pages', async () => {
    const long = `http://example.org/long?${'x'.repeat(3000)}`;
    const urls = [
      'http://example.org/a',
      'http://example.org/a/b',
      'http://example.org/ab',
      `${long}1`,
      `${long}2`,
      'http://sub.example.org/',
      'http://example.org:8080/',
      'http://example-two.org/',
    ];
    await ingest(client, 'urls', [warcGz(...urls.map((url) => response(url, url)))]);
    const listed = async (url: string, match?: string, reverse?: boolean) =>
      (await collect(entriesOf(client, 'listCaptures', { collection: 'urls', url, match, reverse, limit: 2 } as never)))
        .map((capture) => urls.indexOf(capture.url))
        .join('');
    expect(await listed('https://WWW.example.org/a/')).toBe('0');
    expect(await listed('example.org/a/', 'prefix')).toBe('1');
    expect(await listed('example.org/a*')).toBe('012');
    expect([await listed(`${long}2`), await listed(`${long}1`, 'prefix')]).toEqual(['4', '3']);
    expect(await listed('example.org/any', 'host')).toMatch(/^012(34|43)$/);
    expect(await listed('*.example.org')).toMatch(/^012..56$/);
    expect(await listed('org', 'domain', true)).toMatch(/^675..210$/);
  });

  it('takes the nearest capture of the URL as it is spelt', async () => {
    const at = (year: number, url = 'http://example.org/') =>
      response(url, `${url} ${year}`, { date: `${year}-06-01T00:00:00Z` });
    await ingest(client, 'times', [
      warcGz(
        at(2000),
        at(2010),
        at(2020),
        at(2009, 'http://www2.example.org/'),
        response('http://example.org/', '', {
          status: 301,
          date: '2021-01-01T00:00:00Z',
          headers: { Location: 'https://example.org/' },
        }),
      ),
    ]);
    const answers = await Promise.all(
      ['1990', '2008', '2015-05', '20150701', undefined].map((time) => body('times', 'example.org', time)),
    );
    expect(answers.map((text) => text.slice(-4))).toEqual(['2000', '2010', '2010', '2020', '2020']);
    expect((await run('get', '-c', 'times', 'www2.example.org')).stdout).toBe('http://www2.example.org/ 2009');
  });
});

it('indexes only titles and metadata when full text is off', async () => {
  await run('collection', 'create', 'brief', '--no-full-text');
  await ingest(client, 'brief', [warcGz(page('heading', 'prose'))]);
  expect([await total('brief', 'heading'), await total('brief', 'prose')]).toEqual([1, 0]);
});

it('refuses a store of a later format', async () => {
  const own = tempFolder();
  tempFile('objects/archive/format.json', '{"version":99}', own);
  expect(await fonds(['collection', 'list', '--home', own])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Upgrade Fonds'),
  });
});

it('keeps archived text from acting on the terminal, and exits 2 for wrong usage', async () => {
  await ingest(client, 'escape', [
    warcGz(response('http://example.org/', 'red \u009b31m \u001b[31m text', { type: 'text/plain' })),
  ]);
  expect((await run('search', '-c', 'escape', 'red')).stdout).toContain('red  31m  [31m text');
  for (const args of [
    ['search'],
    ['ingest', 'x'],
    ['search', '-c', 'escape', '*', '--facet', 'colour'],
    ['derive', 'nothing', '-c', 'escape', '--out', tempFolder()],
  ])
    expect((await run(...args)).code, args.join(' ')).toBe(2);
});
