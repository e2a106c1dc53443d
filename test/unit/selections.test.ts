import { hash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { bufferSource } from '../../lib/formats/bytes.js';
import { collect } from '../../lib/formats/streams.js';
import { zipEntries } from '../../lib/formats/zip.js';
import { derive, exportOf, jsonLinesOf, MEDIA, warcioRecords } from '../support/datasets.js';
import { fonds, ingest, openStore, startFonds, tempFile, tempFolder } from '../support/fonds.js';
import { html, record, response, revisit, warcGz } from '../support/warc.js';

const server = await startFonds();
const client = server.admin;

const at = (year: number) => ({ date: `${year}-06-01T00:00:00Z` });
const OLD = html('Old', 'harbour');
const post = (body: string) =>
  record(
    'request',
    {
      'WARC-Target-URI': 'http://a.example/find',
      'WARC-Date': at(2020).date,
      'Content-Type': 'application/http; msgtype=request',
    },
    `POST /find HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n${body}`,
  );
const first = warcGz(
  response('http://a.example/', OLD, at(2010)),
  response('http://a.example/', html('New', 'airport'), at(2016)),
  response('http://a.example/news/', html('News', 'harbour'), at(2016)),
  response('http://a.example/news/1', html('Gone'), { ...at(2016), status: 404 }),
  response('http://a.example/newsletter', html('Letter'), at(2016)),
  response('http://img.a.example/..%2f..%2fcon?x', gzipSync(MEDIA.gif), {
    ...at(2016),
    type: '=image',
    headers: { 'Content-Encoding': 'gzip' },
  }),
  response('http://aa.example/a.gif', MEDIA.gif, { ...at(2016), type: 'image/gif' }),
  response('http://a.example/', '', { ...at(2012), status: 301, headers: { Location: 'https://a.example/' } }),
);
const second = warcGz(
  revisit('http://a.example/', OLD, at(2020)),
  post('q=1'),
  response('http://a.example/find', html('One'), at(2020)),
  post('q=2'),
  response('http://a.example/find', html('Two'), at(2020)),
);

beforeAll(async () => {
  await ingest(client, 'crawl', [first, second]);
  await ingest(client, 'other', [warcGz(response('http://b.example/', html('Other', 'harbour')))]);
});

let count = 0;
async function create(definition: object, maker = client) {
  const { name, job } = await maker.call('createSubCollection', {
    name: `part${count++}`,
    from: ['crawl'],
    ...definition,
  });
  if (job) expect((await maker.wait(job)).state).toBe('succeeded');
  return name;
}

const found = async (collection: string, reader = client) =>
  (await reader.call('search', { collection, q: '*', limit: 100, group: false })).hits
    .map(({ title, url }) => title || url)
    .sort();

async function entriesOf(bytes: Buffer) {
  const entries = await collect(zipEntries(bufferSource(bytes)));
  return Object.fromEntries(
    await Promise.all(entries.map(async (entry) => [entry.name, Buffer.concat(await collect(entry.stream()))])),
  );
}

describe('a sub-collection', () => {
  it.each([
    [{ urls: ['https://www.A.example/news/'] }, ['Gone', 'News']],
    [{ surts: ['example,a)/news'], status: ['2xx'] }, ['Letter', 'News']],
    [{ surts: ['http://(example,a,www,)/news/'] }, ['Gone']],
    [
      { domains: ['A.example'], since: '2016', until: '2016-06', status: ['200'], q: '-mime:text/html' },
      ['http://img.a.example/..%2f..%2fcon?x'],
    ],
    [{ types: ['Image'] }, ['http://aa.example/a.gif']],
    [{ until: '2010' }, ['Old']],
    [{ q: 'harbour', from: ['crawl', 'other'], filter: ['year=2016', 'year=2020'] }, ['News', 'Old', 'Other']],
    [{ nearest: '2012-06', q: 'url:a.example/' }, ['Old']],
    [
      { nearest: '2015', domains: ['a.example'], types: ['text/html'], status: ['200'] },
      ['Letter', 'New', 'News', 'One', 'Two'],
    ],
  ])('by %j shows the same to a search and to a job', async (definition, expected) => {
    const name = await create(definition);
    expect(await found(name)).toEqual(expected);
    expect((await derive(client, name, ['wat'])).entries.reduce((sum, { rows }) => sum + rows, 0)).toBe(
      expected.length,
    );
    expect(await client.call('getSelection', { collection: name })).toMatchObject(definition);
  });

  it('can be part of a union, and picks its nearest captures again when that job is rerun', async () => {
    await ingest(client, 'growing', [warcGz(response('http://c.example/', html('Far'), at(2000)))]);
    const { name, job } = await client.call('createSubCollection', {
      name: 'then',
      from: ['growing'],
      nearest: '2010',
    });
    await client.wait(job);
    const union = await create({ from: [name, 'other'] });
    await ingest(client, 'growing', [warcGz(response('http://c.example/', html('Near'), at(2010)))]);
    expect(await found(union)).toEqual(['Far', 'Other']);
    await client.wait((await client.call('rerunJob', { job })).id);
    expect(await found(union)).toEqual(['Near', 'Other']);
  });

  it.each([
    [{ surts: ['example.org'] }, /not the start of a SURT/],
    [{ domains: ['example.org/news'] }, /not a domain/],
    [{ urls: [' '] }, /urls/],
    [{ status: ['ok'] }, /not a status/],
    [{ types: ['pdf'] }, /not a media type/],
    [{ since: '2020', until: '2019' }, /ends/],
    [{ nearest: 'spring' }, /spring/],
    [{ from: ['nothing'] }, /no such collection/],
    [{ domains: Array.from({ length: 2000 }, (_, index) => `site${index}.example.org`) }, /too long/],
  ])('refuses a wrong definition (%#)', (definition, message) => expect(create(definition)).rejects.toThrow(message));

  it("is granted by its sources' owner, but a mere reader cannot pass their access on", async () => {
    const [ann, bob] = [await server.signIn('ann'), await server.signIn('bob')];
    await expect(create({}, ann.client)).rejects.toThrow('no such collection');
    const news = await create({ urls: ['a.example/news/'] });
    await client.call('setGrant', { collection: news, user: 'ann', role: 'reader' });
    expect(await found(news, ann.client)).toEqual(['Gone', 'News']);
    expect((await exportOf(ann.client, news)).entries[0].rows).toBe(2);
    expect(await found(await create({ from: [news], public: true }, ann.client), bob.client)).toEqual([]);
  });

  it('of 1% of the items reads under 3% of the bytes', async () => {
    const { client: local, archive } = await openStore();
    const page = (index) =>
      response(
        `http://${index % 100 ? 'usual' : 'rare'}.example/${index}`,
        html('Page', `<!--${randomBytes(9000).toString('base64')}-->`),
      );
    const bytes = warcGz(...Array.from({ length: 1000 }, (_, index) => page(index)));
    await ingest(local, 'big', [bytes]);
    await local.call('createSubCollection', { name: 'rare', from: ['big'], domains: ['rare.example'] });
    const { job } = await derive(local, 'rare', ['html-file-information', 'wat']);

    // The same steps again in this process, where every read of the store can be counted.
    let read = 0;
    const { objects } = archive;
    const [get, stream] = [objects.get.bind(objects), objects.stream.bind(objects)];
    objects.get = async (key, range) => {
      const found = await get(key, range);
      read += found?.length ?? 0;
      return found;
    };
    objects.stream = async function* (key, range) {
      for await (const chunk of stream(key, range)) {
        read += chunk.length;
        yield chunk;
      }
    };
    const [{ params }] = await archive.jobs.linksOf(job.id);
    const context = {
      archive,
      params,
      job: await archive.jobs.get(job.id),
      workKey: (name) => `work/x/${count++}-${name}`,
      progress() {},
      report() {},
    };
    const [stage] = (await archive.registry.jobTypes.derive()).stages;
    let rows = 0;
    for await (const shard of stage.plan(context))
      rows += (await stage.map(context, shard))['html-file-information'].rows;
    expect(rows).toBe(10);
    expect(read / bytes.length).toBeGreaterThan(0.009);
    expect(read / bytes.length).toBeLessThan(0.03);
  });
});

describe('an export', () => {
  it('as WARC has the originals of its revisits and the requests of its POSTs, and ingests alike', async () => {
    const { bytes, job } = await exportOf(client, await create({ since: '2020' }));
    expect(job.problems).toEqual([]);
    const records = await warcioRecords(await bytes());
    expect(records.map(({ type }) => type)).toEqual([
      'warcinfo',
      'response',
      'revisit',
      'response',
      'request',
      'response',
      'request',
    ]);
    expect([1, 3, 4].map((index) => records[index].body.toString())).toEqual([OLD, html('One'), 'q=1']);
    await ingest(client, 'again', [await bytes()]);
    expect(await found('again')).toEqual(['Old', 'Old', 'One', 'Two']);
    const keys = async (collection) =>
      (await client.call('listCaptures', { collection, url: 'a.example/find*' })).entries.map(({ key }) => key);
    expect(await keys('again')).toEqual(await keys('crawl'));
  });

  it('has an original once if it is selected too, and turns ARC into WARC', async () => {
    const body = 'HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nold';
    const arc = `filedesc://a.arc 0.0.0.0 19990101000000 text/plain 9\n1 0 test\n\nhttp://arc.example/ 192.0.2.1 19990101000000 text/plain ${body.length}\n${body}\n`;
    await ingest(client, 'arc', [tempFile('a.arc', arc)]);
    const { bytes } = await exportOf(client, await create({ from: ['arc', 'crawl'] }), { q: 'title:old OR year:1999' });
    const records = (await warcioRecords(await bytes())).slice(1);
    expect(records.map(({ type, body }) => `${type} ${body}`).sort()).toEqual([
      `response ${OLD}`,
      'response old',
      'revisit ',
    ]);
    expect(records.find(({ url }) => url.includes('arc')).field('WARC-IP-Address')).toBe('192.0.2.1');
  });

  it('as WACZ has true hashes, pages, and an index that leads to each record', async () => {
    const { bytes } = await exportOf(client, 'crawl', { format: 'wacz' });
    const files = await entriesOf(await bytes());
    const { resources } = JSON.parse(files['datapackage.json']);
    expect(resources).toHaveLength(4);
    for (const { path, ...rest } of resources)
      expect(rest).toMatchObject({ hash: `sha256:${hash('sha256', files[path])}`, bytes: files[path].length });
    const lines = gunzipSync(files['indexes/index.cdx.gz']).toString().trimEnd().split('\n');
    expect([lines.length, lines]).toEqual([11, lines.toSorted()]);
    for (const line of lines) {
      const { url, offset, length } = JSON.parse(line.slice(line.indexOf(' {')));
      expect(
        await warcioRecords(files['archive/data.warc.gz'].subarray(offset, Number(offset) + Number(length))),
      ).toMatchObject([{ url }]);
    }
    expect(jsonLinesOf(files['pages/pages.jsonl'])).toContainEqual(
      expect.objectContaining({ title: 'News', ts: at(2016).date }),
    );
    expect((await ingest(client, 'unpacked', [tempFile('a.wacz', await bytes())])).problems).toEqual([]);
    expect(await found('unpacked')).toEqual(await found('crawl'));
  });

  it('as ZIP has decoded files under safe names, and lists every item', async () => {
    const { 'manifest.csv': manifest, ...files } = await entriesOf(
      await (await exportOf(client, 'crawl', { format: 'zip' })).bytes(),
    );
    const names = Object.keys(files);
    expect(names).toHaveLength(9);
    const image = names.find((name) => name.startsWith('files/img.a.example/'));
    expect([image.split('/').length, image.endsWith('.gif'), files[image]]).toEqual([3, true, MEDIA.gif]);
    expect(files[names.find((name) => /a.example\/index_2020.*\.html$/.test(name))].toString()).toBe(OLD);
    expect(manifest.toString().trimEnd().split('\r\n')).toHaveLength(12);
    expect(manifest.toString()).toContain(`"'=image",${MEDIA.gif.length},"${hash('sha256', MEDIA.gif)}"`);
  });

  it('leaves out what is restricted', async () => {
    await ingest(client, 'closed', [first, second]);
    await client.call('addRestriction', { collection: 'closed', urlPrefix: 'a.example/news', reason: 'test' });
    const urls = (await warcioRecords(await (await exportOf(client, 'closed')).bytes())).map(({ url }) => url);
    expect([urls.includes('http://a.example/newsletter'), urls.includes('http://a.example/news/')]).toEqual([
      true,
      false,
    ]);
  });
});

it('works from the command line, and never writes over an archive', async () => {
  const run = (...args: string[]) =>
    fonds([...args, '--endpoint', server.url, '--json'], { FONDS_TOKEN: server.token });
  const created = await run(
    'sub-collection',
    'create',
    'site',
    '--from',
    'crawl, other',
    '--domain',
    'aa.example,b.example',
    '--nearest',
    '2016',
  );
  expect(created.json()).toMatchObject({ items: 2, isSubCollection: true });
  const out = join(tempFolder(), 'site.wacz');
  expect((await run('export', '-c', 'site', '--out', out)).json().files).toMatchObject([
    { path: out, rows: 2, sha256: hash('sha256', readFileSync(out)) },
  ]);
  expect(await run('export', '-c', 'site', '--out', out)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exists'),
  });
  expect((await client.call('listExports', { collection: 'site' })).entries).toMatchObject([{ format: 'wacz' }]);
});
