import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { WARCParser } from 'warcio';
import { entriesOf } from '../../lib/api/client.js';
import { fieldUrl } from '../../lib/formats/fields.js';
import { collect } from '../../lib/formats/streams.js';
import { surt } from '../../lib/formats/surt.js';
import { bytesOf, fonds, ingest, openStore, readCsv, sharedData, tempFolder } from '../support/fonds.js';
import { readAll } from '../support/records.js';

const web = (path: string) => sharedData(`web/${path}`);
const linesOf = (path: string) => readFileSync(web(path), 'utf8').trim().split('\n');
const { client, home } = await openStore(tempFolder(), 2);

async function body(collection: string, url: string, at?: string) {
  const { id } = await client.call('findCapture', { collection, url, at });
  return bytesOf(await client.call('itemContent', { collection, item: id }));
}

describe.each(['example.warc.gz', 'example.arc.gz'])('the 2008 crawl as %s', (name) => {
  it.each(['a collection', 'the file'])('gives the five datasets from %s', async (from) => {
    const [out, path, collection] = [tempFolder(), web(`aut/${name}`), name.replaceAll('.', '-')];
    if (from === 'a collection') expect((await ingest(client, collection, [path])).problems).toEqual([]);
    const input = from === 'the file' ? [path] : ['-c', collection, '--home', home];
    expect(
      (await fonds(['derive', 'domain-frequency,web-pages,web-graph,image-graph,domain-graph', ...input, '--out', out]))
        .code,
    ).toBe(0);
    const rows = (dataset: string) => readCsv(join(out, `${dataset}.csv.gz`)).rows;
    expect(rows('web-pages')).toHaveLength(94);
    expect(rows('web-pages')[0]).toMatchObject({
      crawl_date: '20080430204826',
      last_modified_date: '20080109231829',
      url: 'http://www.archive.org/',
      domain: 'archive.org',
      language: 'en',
    });
    expect(rows('web-pages').filter(({ content }) => content.includes('Please visit our website at'))).toHaveLength(1);
    expect(rows('domain-frequency').map(Object.values)).toEqual([
      ['archive.org', '91'],
      ['deadlists.com', '2'],
      ['hideout.com.br', '1'],
    ]);
    expect(rows('web-graph')).toHaveLength(37_826);
    expect(rows('web-graph')[0]).toMatchObject({
      source: 'http://www.archive.org/',
      target: 'http://www.archive.org',
      anchor_text: 'http://www.archive.org',
    });
    expect(rows('image-graph')).toHaveLength(788);
    expect(rows('image-graph')[0]).toMatchObject({ url: 'http://www.archive.org/images/logoc.jpg', alt_text: '' });
    expect(rows('domain-graph').map((row) => Object.values(row).join(' '))).toEqual([
      '20080430 archive.org archive.org 88',
      '20080430 archive.org etree.org 7',
      '20080430 archive.org creativecommons.org 6',
    ]);
  });
});

it("makes pywb's keys", () => {
  const rows = linesOf('surt-keys.tsv').map((line) => line.split('\t'));
  expect(rows.length).toBeGreaterThan(50);
  // The last row is pywb's key for a URL that still has wget's brackets; Fonds strips those first.
  const [bracketed] = rows.pop();
  expect(surt(fieldUrl(bracketed))).toBe('com,example)/');
  expect(rows.map(([url]) => [url, surt(url)])).toEqual(rows);
});

it.each(['iana', 'dupes', 'example', 'post-test'])('lists the captures of %s as pywb does', async (name) => {
  expect((await ingest(client, name, [web(`pywb/${name}.warc.gz`)])).problemCounts.damaged).toBe(0);
  const parse = (line: string) => ({
    start: line.slice(0, line.indexOf(' {')),
    fields: JSON.parse(line.slice(line.indexOf(' {'))),
  });
  const order = (a, b) => a.fields.offset - b.fields.offset;
  const listings = await Promise.all(
    ['com', 'org'].map((domain) => fonds(['captures', '--home', home, '-c', name, domain, '--match', 'domain'])),
  );
  const lines = listings.flatMap(({ stdout }) => stdout.split('\n').filter(Boolean)).map(parse);
  expect(lines.map(({ start }) => start)).toEqual(lines.map(({ start }) => start).sort());
  expect(lines.sort(order)).toMatchObject(linesOf(`pywb/${name}.cdxj`).map(parse).sort(order));
});

describe('oddities', () => {
  const expected = JSON.parse(readFileSync(web('odd/expected.json'), 'utf8'));

  it('has an expectation for each file', () => {
    expect([...Object.keys(expected.files), 'expected.json', 'posts.warc'].sort()).toEqual(
      readdirSync(web('odd')).sort(),
    );
  });

  it.each(Object.entries<{ whole: string[]; damageReported: boolean }>(expected.files))(
    '%s',
    async (name, { whole, damageReported }) => {
      const collection = name.replaceAll('.', '-');
      const job = await ingest(client, collection, [web(`odd/${name}`)]);
      expect(job.problems.map(({ level, file }) => [level, file])).toEqual(damageReported ? [['damaged', name]] : []);
      for (const url of whole) {
        expect(String(await body(collection, url, name.startsWith('rv-') ? '20210101000000' : undefined))).toBe(
          expected.body,
        );
        const { hits } = await client.call('search', {
          collection,
          q: 'hello body',
          filter: [`url=${url}`],
          order: 'newest',
        });
        expect(hits[0]).toMatchObject({
          status: 200,
          size: expected.body.length,
          kind: name.startsWith('rv-') ? 'revisit' : 'capture',
        });
      }
    },
  );

  it('files five POSTs to one URL under the keys that pywb gives', async () => {
    await ingest(client, 'posts', [web('odd/posts.warc')]);
    const captures = await collect(entriesOf(client, 'listCaptures', { collection: 'posts', url: 'odd.example/api*' }));
    const bodies = await Promise.all(
      captures.map(async ({ id, key }) => [
        String(await bytesOf(await client.call('itemContent', { collection: 'posts', item: id }))),
        key.split('?')[1],
      ]),
    );
    expect(Object.fromEntries(bodies)).toEqual({
      'HELLO-form': '2&__wb_method=post&a=1&b=two%20words',
      'HELLO-json': '__wb_method=post&e=&l=1&l.2_=2&n=null&q=x+y&q.2_=2&t=true',
      'HELLO-bin': '__wb_method=post&__wb_post_data=ap8bag==',
      'HELLO-text': '__wb_method=post&__wb_post_data=agvsbg8=',
      'HELLO-mp': '__wb_method=post&f=v+1',
    });
  });
});

it("reads other writers' files", async () => {
  const names = [
    'pywb/example-wget-1-14.warc.gz',
    'pywb/example-wpull.warc.gz',
    'pywb/example.arc',
    'pywb/valid_example_1.wacz',
    'warcio/example-resource.warc.gz',
    'warcio/example-bad-non-chunked.warc.gz',
  ];
  for (const [index, name] of names.entries()) {
    expect((await ingest(client, `writer${index}`, [web(name)])).problems, name).toEqual([]);
    expect(
      (await client.call('search', { collection: `writer${index}`, q: 'title:"example domain"' })).total,
      name,
    ).toBeGreaterThan(0);
  }
  await ingest(client, 'status', [web('pywb/missing-status-text.warc')]);
  expect(await client.call('findCapture', { collection: 'status', url: 'iana.org/bads' })).toMatchObject({
    status: 302,
    redirect: 'http://www.iana.org/badst',
  });
});

it('decodes one site in four encodings alike, and gzipped pages', async () => {
  const files = readdirSync(web('solrwayback')).filter((name) => name.endsWith('.warc.gz'));
  const out = tempFolder();
  expect(
    (
      await fonds([
        'derive',
        'web-pages',
        '--out',
        out,
        web('aut/issue-493.warc'),
        web('aut/issue-514.warc'),
        ...files.map((name) => web(`solrwayback/${name}`)),
      ])
    ).code,
  ).toBe(0);
  const { rows } = readCsv(join(out, 'web-pages.csv.gz'));
  expect(rows.filter(({ mime_type_tika: type, domain }) => !/html/.test(type) || !domain)).toEqual([]);
  expect(rows.map(({ content }) => content)).toEqual(
    expect.arrayContaining(['makkaronisch fuer niedlich', 'makkaronisch fuer niedlich die melodie']),
  );
  expect(rows).toContainEqual(
    expect.objectContaining({ crawl_date: '20210511181401', url: 'https://wiki.archiveteam.org/' }),
  );
});

it('resolves a revisit of another URL that is ingested before its original', async () => {
  const first = await ingest(client, 'agnostic', [web('pywb/example-url-agnostic-revisit.warc.gz')]);
  expect(first.problems).toMatchObject([{ level: 'skipped', cause: expect.stringContaining('no original') }]);
  await ingest(client, 'agnostic', [web('pywb/example-url-agnostic-orig.warc.gz')]);
  const { hits } = await client.call('search', { collection: 'agnostic', q: 'kind:revisit illustrative' });
  expect(String(await body('agnostic', hits[0].url, hits[0].date))).toContain('Example Domain');
});

it.each(['aut/example.warc.gz', 'aut/example.pdf.warc.gz', 'pywb/iana.warc.gz', 'aut/issue-493.warc'])(
  'reads the same records from %s as warcio',
  async (name) => {
    const file = readFileSync(web(name));
    const theirs = [];
    const parser = new WARCParser([file], { parseHttp: false });
    for await (const record of parser) theirs.push([record.warcType, (await record.readFully()).length, parser.offset]);
    const { records, damage } = await readAll(file);
    expect(damage).toEqual([]);
    expect(records.map(({ type, block, offset }) => [type, block.length, offset])).toEqual(theirs);
  },
);
