import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import CFB from 'cfb';
import { parquetReadObjects } from 'hyparquet';
import { beforeAll, describe, expect, it } from 'vitest';
import { registry } from '../../bin/registry.js';
import { allDatasets } from '../../lib/datasets/catalogue.js';
import { collect } from '../../lib/formats/streams.js';
import { childAt, childrenNamed, readXml } from '../../lib/formats/xml.js';
import { ZipWriter } from '../../lib/formats/zip-writer.js';
import { derive, exportOf, MEDIA, warcioRecords } from '../support/datasets.js';
import { bytesOf, fonds, ingest, readCsv, startFonds, tempFile, tempFolder } from '../support/fonds.js';
import { html, record, response, revisit, warcGz } from '../support/warc.js';

const server = await startFonds();
const client = server.admin;

async function zipOf(entries: Record<string, string | Buffer>) {
  const zip = new ZipWriter();
  async function* bytes() {
    const records = [];
    for (const [name, text] of Object.entries(entries))
      records.push(yield* zip.entry(name, '2020', Buffer.from(text), false));
    yield* zip.directory([records]);
  }
  return Buffer.concat(await collect(bytes()));
}

function oleOf(...streams: string[]) {
  const file = CFB.utils.cfb_new();
  for (const name of streams) CFB.utils.cfb_add(file, name, Buffer.alloc(5000, 1));
  return Buffer.from(CFB.write(file, { type: 'buffer' }));
}

const officeOf = (type: string) =>
  zipOf({ '[Content_Types].xml': `<Types><Override ContentType="${type}.main+xml"/></Types>`, 'a.xml': '<a/>' });
const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
const link = (href: string, text = 'x') => `<a href="${href}">${text}</a>`;
const file = (name: string, body: string | Buffer, type = 'application/octet-stream', options = {}) =>
  response(`http://files.example/${name}`, body, { type, ...options });
const FORMULA = '=cmd|\' /C calc\'!A0, "quoted"';

const crawl = warcGz(
  record('warcinfo', { 'Content-Type': 'application/warc-fields' }, 'software: test\r\n'),
  record('request', { 'WARC-Target-URI': 'http://a.example/' }, 'GET / HTTP/1.1\r\nHost: a.example\r\n\r\n'),
  response(
    'http://a.example/',
    html(
      'Home',
      `<nav>${link('/about', 'Menu')}</nav><h1>Head</h1><p>Body text.</p>${link('http://blog.b.example/?a=1&amp;b=<2>', FORMULA)}`,
    ),
  ),
  response(
    'http://a.example/about',
    html('About', `${link('/')}${link('/#top')}<form action="/find"></form>${link('mailto:x@a.example')}`),
  ),
  revisit(
    'http://a.example/about',
    html('About', `${link('/')}${link('/#top')}<form action="/find"></form>${link('mailto:x@a.example')}`),
  ),
  file('data.json', '{"a":1}', 'application/json'),
  revisit('http://files.example/data.json', '{"a":1}', { type: 'application/json' }),
  response('<http://wget.example/>', html('Brackets')),
  response('http://deflate.example/', deflateSync(html('Deflated')), { headers: { 'Content-Encoding': 'deflate' } }),
  response('http://whole.example/', html('Not chunked'), { headers: { 'Transfer-Encoding': 'chunked' } }),
  record('resource', { 'WARC-Target-URI': 'http://warcit.example/', 'Content-Type': 'text/html' }, html('Resource')),
  response('http://minutes.example/', html('Minutes'), { date: '2020-03-04T05:06Z' }),
  response('http://base.example/a/', html('Base', `<base href="http://other.example/x/">${link('y')}`)),
  response('http://bare.example/', `Hello ${link('http://xn--bcher-kva.example/')}${link('http://192.0.2.1/')} bye`),
  response('http://WWW.City.Kawasaki.JP/', html('Exception')),
  response('http://someone.github.io/', html('Private')),
  response('http://latin.example/', Buffer.from(html('\xc1\xc2'), 'latin1'), {
    type: 'text/html; x=y; CHARSET=KOI8-R',
  }),
  file('picture?f=html', MEDIA.gif, 'image/gif'),
  file('this_is_a_gif', MEDIA.gif, ''),
  file('this_is_a_jpeg.mp3', MEDIA.jpeg, 'audio/mpeg'),
  file('broken.png', Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1'), 'image/png'),
  file('gone.gif', MEDIA.gif, 'image/gif', { status: 404 }),
  file('feniz.mp3', MEDIA.mp3, 'audio/mpeg', { headers: { 'Last-Modified': 'Sunday, 06-Nov-94 08:49:37 GMT' } }),
  file('film.mp4', MEDIA.mp4, 'video/mp4', { headers: { 'Last-Modified': 'Sun, 6 Nov 1994 08:49:37 -0100' } }),
  file('a.pdf', MEDIA.pdf, 'application/pdf', { headers: { 'Last-Modified': 'Sun Nov  6 08:49:37 1994' } }),
  file('a.ai', MEDIA.pdf, 'application/illustrator'),
  file('a.docx', await officeOf(DOCX), DOCX),
  file('a.docm', await officeOf('application/vnd.ms-word.document.macroEnabled')),
  file('a.pptm', await officeOf('application/vnd.ms-powerpoint.presentation.macroEnabled')),
  file('a.numbers', await zipOf({ 'Index/Document.iwa': 'a', 'Index/Tables/Tile.iwa': 'b' })),
  file('doc.php', oleOf('ObjectPool/_1/Workbook', 'WordDocument')),
  file('xls.php', oleOf('Workbook', 'MBD1/WordDocument')),
  file('ppt.php', oleOf('Current User', 'PowerPoint Document')),
  file('a.CSV?x=1', 'a,b\r\n1,2\r\n'),
  file('packed.css', gzipSync('a{content:"\r\n"}'), 'text/css', { headers: { 'Content-Encoding': 'gzip' } }),
);

let ids: string[];
let made: Awaited<ReturnType<typeof derive>>;
const column = async (dataset: string, name: string) => (await made.rows(dataset)).map((row) => row[name]);
const page = async (host: string) => (await made.rows('web-pages')).find(({ url }) => url.includes(host));
const wat = async () =>
  (await warcioRecords(await made.bytes('crawl-0.warc.wat.gz')))
    .slice(1)
    .map(({ body }) => JSON.parse(body.toString()).Envelope);

beforeAll(async () => {
  await ingest(client, 'crawl', [crawl]);
  ids = (await allDatasets({ ...registry, datasets: [] })).map(({ id }) => id);
  made = await derive(client, 'crawl', ids, { threshold: 0 });
});

describe('file formats', () => {
  it('go by the bytes, not by the name or the served type', async () => {
    const cells = async (dataset, ...names) =>
      (await made.rows(dataset)).map((row) => names.map((name) => row[name]).join(' '));
    expect(
      await cells('image-information', 'filename', 'extension', 'mime_type_web_server', 'width', 'height'),
    ).toEqual([
      'picture gif image/gif 21 16',
      'this_is_a_gif gif unknown 21 16',
      'this_is_a_jpeg.mp3 jpg audio/mpeg 70 56',
      'broken.png png image/png 0 0',
    ]);
    expect(await cells('audio-information', 'filename', 'extension', 'md5')).toEqual([
      `feniz.mp3 mp3 ${hash('md5', MEDIA.mp3)}`,
    ]);
    expect(await cells('video-information', 'extension', 'sha1')).toEqual([`mp4 ${hash('sha1', MEDIA.mp4)}`]);
    expect(await column('pdf-information', 'filename')).toEqual(['a.pdf']);
  });

  it('take macro forms and Numbers, and tell OLE2 files apart by their own streams', async () => {
    expect(await column('word-document-information', 'extension')).toEqual(['docx', 'docm', 'doc']);
    expect(await column('powerpoint-information', 'extension')).toEqual(['pptm', 'ppt']);
    expect(await column('spreadsheet-information', 'extension')).toEqual(['numbers', 'xls', 'csv']);
  });

  it('are listed from the files of a package too, which are sampled and exported as any item', async () => {
    const payload = { 'data/a.gif': MEDIA.gif, 'data/report.pdf': MEDIA.pdf, 'data/notes.txt': Buffer.from('Notes') };
    const bag = await zipOf({
      'bagit.txt': 'BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n',
      'manifest-sha256.txt': Object.entries(payload)
        .map(([path, bytes]) => `${hash('sha256', bytes)}  ${path}\n`)
        .join(''),
      ...payload,
    });
    await ingest(client, 'papers', [tempFile('bag.zip', bag)]);
    for (const example of [false, true]) {
      const { rows } = await derive(client, 'papers', ids, { example });
      expect(await rows('image-information')).toMatchObject([
        { filename: 'a.gif', width: '21', md5: hash('md5', MEDIA.gif) },
      ]);
      expect(await rows('pdf-information')).toMatchObject([{ filename: 'report.pdf' }]);
      expect(await rows('plain-text-file-information')).toContainEqual(expect.objectContaining({ content: 'Notes' }));
    }
    const exported = await warcioRecords(await (await exportOf(client, 'papers', { q: 'detected:image/gif' })).bytes());
    expect(exported.slice(1)).toMatchObject([{ type: 'resource', body: MEDIA.gif }]);
  });

  it('come out the same straight from the file, each with a manifest', async () => {
    const out = tempFolder();
    const { code } = await fonds([
      'derive',
      ids.join(),
      tempFile('crawl-0.warc.gz', crawl),
      '--out',
      out,
      '--threshold',
      '0',
    ]);
    expect(code).toBe(0);
    const sorted = (bytes: Buffer) =>
      gunzipSync(bytes)
        .toString()
        .split('\n')
        .filter((line) => /^(?!WARC-)/.test(line))
        .sort();
    for (const { name } of made.entries)
      expect(sorted(readFileSync(join(out, name))), name).toEqual(sorted(await made.bytes(name)));
    expect(readdirSync(out).filter((name) => name.endsWith('.manifest.json'))).toHaveLength(ids.length);
  });
});

describe("ARCH's faults are not copied", () => {
  it("a revisit has its original's body", async () => {
    const rows = await made.rows('json-file-information');
    expect(rows.map(({ md5, content }) => [md5, content])).toEqual(Array(2).fill([hash('md5', '{"a":1}'), '{"a":1}']));
  });

  it('a page over 1 MiB is read whole, and a lower limit says what it cuts', async () => {
    await ingest(client, 'long', [
      warcGz(response('http://long.example/', html('Long', `${link('/1')}${'x '.repeat(600_000)}${link('/2')}`))),
    ]);
    const whole = await derive(client, 'long', ['web-graph', 'wat']);
    expect(await whole.rows('web-graph')).toHaveLength(2);
    expect(gunzipSync(await whole.bytes('crawl-0.warc.wat.gz')).toString()).toContain('"url":"/2"');
    const cut = await derive(client, 'long', ['web-graph', 'lga'], { pageLimit: 1 << 20 });
    expect([(await cut.rows('web-graph')).length, cut.job.problemCounts.cut]).toEqual([1, 1]);
    expect(await cut.lines('id.graph.gz')).toHaveLength(1);
  });

  it('damage is told with its place, and what follows it is read', async () => {
    const members = [1, 2, 3].map((number) => warcGz(file(`${number}.gif`, MEDIA.gif)));
    members[1].fill(7, 30, 60);
    const out = tempFolder();
    expect(
      (await fonds(['derive', 'image-information', tempFile('bad.warc.gz', Buffer.concat(members)), '--out', out]))
        .code,
    ).toBe(3);
    expect(JSON.parse(readFileSync(join(out, 'image-information.manifest.json'), 'utf8'))).toMatchObject({
      rows: 2,
      problems: [{ level: 'damaged', file: 'bad.warc.gz', offset: members[0].length }],
    });
  });

  it.each([
    ['a target in angle brackets', 'wget.example', { domain: 'wget.example' }],
    ['a deflated body', 'deflate.example', { content: 'Deflated' }],
    ['a body that is wrongly labelled as chunked', 'whole.example', { content: 'Not chunked' }],
    ['a resource record', 'warcit.example', { content: 'Resource' }],
    ['a date without seconds', 'minutes.example', { crawl_date: '20200304050600' }],
    ['an exception in the suffix list, in upper case', 'Kawasaki', { domain: 'city.kawasaki.jp' }],
    ['a private suffix', 'github.io', { domain: 'someone.github.io' }],
    ['a charset that is not the first parameter', 'latin.example', { content: 'аб' }],
  ])('%s is understood', async (_, host, expected) => expect(await page(host)).toMatchObject(expected));

  it('an office file is not XML', async () => expect(await made.rows('xml-file-information')).toEqual([]));

  it('an image with html in its query is not a page', async () => expect(await page('picture')).toBeUndefined());

  it('links follow the base element', async () =>
    expect(await column('web-graph', 'target')).toContain('http://other.example/x/y'));

  it('LGA has pages that begin with text, and punycode hosts and addresses', async () => {
    const urls = (await made.lines('id.map.gz')).map(({ url }) => url);
    expect(urls).toEqual(
      expect.arrayContaining(['http://bare.example/', 'http://xn--bcher-kva.example/', 'http://192.0.2.1/']),
    );
    const { nodes } = await client.call('datasetChart', { job: made.job.id, dataset: 'web-graph' });
    expect(nodes.map(({ id }) => id)).toEqual(expect.arrayContaining(['xn--bcher-kva.example', '192.0.2.1']));
  });

  it('Last-Modified is read in every form, with its zone', async () => {
    const dates = ['audio', 'video', 'pdf'].map((kind) => column(`${kind}-information`, 'last_modified_date'));
    expect((await Promise.all(dates)).flat()).toEqual(['19941106084937', '19941106094937', '19941106084937']);
  });

  it('headers are the declared names exactly', async () => {
    for (const { id, columns } of (await client.call('listDatasets', {})).entries)
      if (made.entries.some(({ name }) => name === `${id}.csv.gz`))
        expect(readCsv(await made.bytes(`${id}.csv.gz`)).header).toEqual(columns.map(({ name }) => name));
  });

  it('a download resumes from any byte, by a WASAPI link that is signed', async () => {
    const listing = await client.call('wasapiResult', { job: made.job.id });
    expect(listing).toMatchObject({ count: made.entries.length, next: null, previous: null });
    const [{ locations, checksums, size, filetype }] = listing.files;
    const get = async (range: string) =>
      Buffer.from(await (await fetch(locations[0], { headers: { range } })).arrayBuffer());
    expect([filetype, (await get('bytes=0-')).length]).toEqual(['csv', size]);
    expect(hash('sha256', Buffer.concat([await get('bytes=0-9'), await get('bytes=10-')]))).toBe(checksums.sha256);
    expect((await fetch(`${locations[0]}x`)).status).toBe(403);
  });

  it('a GET starts nothing, and a rerun leaves the old result', async () => {
    const first = await derive(client, 'crawl', ['domain-frequency']);
    const listed = async () => (await client.call('listDatasetRuns', { collection: 'crawl' })).entries;
    const before = (await listed()).length;
    expect(await listed()).toHaveLength(before);
    const again = await client.wait((await client.call('rerunJob', { job: first.job.id })).id);
    expect((await listed())[0]).toMatchObject({
      job: { id: again.id, replaces: first.job.id },
      datasets: ['domain-frequency'],
    });
    // Captures are counted, as the description says.
    expect((await first.rows('domain-frequency'))[0]).toEqual({ domain: 'a.example', count: '3' });
  });

  it('the threshold is a parameter, and the description names it', async () => {
    const { entries } = await client.call('listDatasets', {});
    expect(entries.find(({ id }) => id === 'domain-graph').description).toContain('threshold');
    const rows = await (await derive(client, 'crawl', ['domain-graph'], { threshold: 1 })).rows('domain-graph');
    expect(rows).toEqual([{ crawl_date: '20200101', source: 'a.example', target: 'a.example', count: '2' }]);
  });
});

describe('WAT', () => {
  it('describes every record', async () => {
    const envelopes = await wat();
    expect(envelopes).toHaveLength((await warcioRecords(crawl)).length);
    const [info, request, home] = envelopes.map((envelope) => envelope['Payload-Metadata']);
    expect(info['WARC-Info-Metadata']).toEqual({ software: 'test' });
    expect(request['HTTP-Request-Metadata']['Request-Message']).toEqual({
      Method: 'GET',
      Path: '/',
      Version: 'HTTP/1.1',
    });
    expect(home['HTTP-Response-Metadata']).toMatchObject({
      'Response-Message': { Status: '200' },
      Headers: { 'Content-Type': 'text/html' },
      'HTML-Metadata': {
        Head: { Title: 'Home' },
        Links: [{ path: 'A@/href', url: '/about', text: 'Menu' }, { text: FORMULA }],
      },
    });
  });

  it('gives containers of one name a file each, whatever the name', async () => {
    const name = `${'ÄB'.repeat(40)}.warc.gz`;
    await ingest(
      client,
      'twins',
      [1, 2].map((number) => tempFile(name, warcGz(file(`${number}`, 'text')))),
    );
    const { entries, bytes } = await derive(client, 'twins', ['wat']);
    expect(new Set(entries.map((entry) => entry.name)).size).toBe(2);
    for (const entry of entries) expect(await warcioRecords(await bytes(entry.name))).toHaveLength(2);
  });

  it('says nothing of a restricted capture, not even through its request', async () => {
    await ingest(client, 'closed', [crawl]);
    await client.call('addRestriction', { collection: 'closed', urlPrefix: 'http://a.example/', reason: 'test' });
    const text = gunzipSync(await (await derive(client, 'closed', ['wat'])).bytes()).toString();
    expect([text.includes('files.example'), text.includes('/a.example')]).toEqual([true, false]);
  });
});

it('LGA numbers URLs by their mentions, and lists each capture', async () => {
  const map = await made.lines('id.map.gz');
  expect(map.slice(0, 3)).toEqual([
    { surt_url: 'example,a)/', url: 'http://a.example/', id: 0 },
    { surt_url: 'example,a)/about', url: 'http://a.example/about', id: 1 },
    { surt_url: 'example,a)/find', url: 'http://a.example/find', id: 2 },
  ]);
  expect((await made.lines('id.graph.gz')).filter(({ id }) => id === 1)).toEqual([
    { id: 1, timestamp: '20200101000000', outlink_ids: [0, 2] },
    { id: 1, timestamp: '20210101000000', outlink_ids: [0, 2] },
  ]);
});

describe('parameters', () => {
  it('group by host, and take text from chosen elements', async () => {
    const result = await derive(client, 'crawl', ['domain-graph', 'web-pages'], {
      groupBy: 'host',
      threshold: 0,
      elements: ['H1', 'p'],
    });
    expect((await result.rows('domain-graph')).map(({ target }) => target)).toContain('blog.b.example');
    expect((await result.rows('web-pages'))[0].content).toBe('Head Body text.');
  });

  it('leave menus out', async () => {
    const [home] = await (await derive(client, 'crawl', ['web-pages'], { mainText: true })).rows('web-pages');
    expect(home.content).toBe('Head Body text.');
  });

  it.each([
    [{ datasets: ['web-page'] }, /no dataset "web-page".*text-files/],
    [{ datasets: ['web-pages'], format: 'gexf' }, /GEXF is for/],
    [{ datasets: ['web-pages'], elements: ['div.main'] }, /name of an element/],
  ])('refuse %j', (given, message) =>
    expect(client.call('derive', { collection: 'crawl', ...given })).rejects.toThrow(message),
  );
});

describe('results', () => {
  it('have the same rows as Parquet, typed', async () => {
    const { bytes } = await derive(
      client,
      'crawl',
      ['image-information', 'css-file-information', 'xml-file-information'],
      { format: 'parquet' },
    );
    const read = async (id) => parquetReadObjects({ file: new Uint8Array(await bytes(`${id}.parquet`)).buffer });
    const typed = (await made.rows('image-information')).map((row) => ({
      ...row,
      width: BigInt(row.width),
      height: BigInt(row.height),
    }));
    expect(await read('image-information')).toEqual(typed);
    expect(await read('css-file-information')).toMatchObject([{ content: 'a{content:"\r\n"}' }]);
    expect(await read('xml-file-information')).toEqual([]);
  });

  it('have graphs as GEXF, with parallel links joined', async () => {
    const { bytes } = await derive(client, 'crawl', ['web-graph'], { format: 'gexf' });
    const graph = childAt(await readXml(await bytes('web-graph.gexf')), 'graph');
    const nodes = childrenNamed(childAt(graph, 'nodes'), 'node').map(({ attributes }) => attributes.id);
    const edges = childrenNamed(childAt(graph, 'edges'), 'edge').map(({ attributes }) => attributes);
    expect(nodes.toSorted()).toEqual(
      [...new Set((await made.rows('web-graph')).flatMap(({ source, target }) => [source, target]))].sort(),
    );
    expect(edges).toContainEqual(
      expect.objectContaining({ source: 'http://a.example/about', target: 'http://a.example/', weight: '2' }),
    );
  });

  it('keep a formula in the dataset, and disarm it for a spreadsheet', async () => {
    expect(await column('web-graph', 'anchor_text')).toContain(FORMULA);
    const text = (
      await bytesOf(await client.call('datasetSpreadsheet', { job: made.job.id, dataset: 'web-graph' }))
    ).toString();
    expect(text).toMatch(/^\ufeff"crawl_date","source"/);
    expect(text).toContain(`"'${FORMULA.replaceAll('"', '""')}"\r\n`);
  });

  it('have a manifest, a preview and a chart', async () => {
    const of = (dataset: string) => ({ job: made.job.id, dataset });
    expect(await client.call('datasetManifest', of('image-information'))).toMatchObject({
      selection: { collection: 'crawl' },
      parameters: { threshold: 0, format: 'csv' },
      rows: 4,
      files: [{ sha256: hash('sha256', await made.bytes('image-information.csv.gz')) }],
      citation: expect.stringMatching(/^Images \[data set\].* crawl .*Fonds \d/),
    });
    expect((await client.call('datasetPreview', of('web-pages'))).rows).toEqual(
      (await made.rows('web-pages')).map(Object.values),
    );
    for (const dataset of ['wat', 'lga'])
      expect((await client.call('datasetPreview', of(dataset))).rows[0][1]).toMatch(/^\{"/);
    expect((await client.call('datasetChart', of('domain-frequency'))).values).toHaveLength(10);
    expect((await client.call('datasetChart', of('json-file-information'))).values).toEqual([
      { label: 'application/json', count: 2 },
    ]);
    expect((await client.call('datasetChart', of('domain-graph'))).edges[0]).toEqual({
      source: 'a.example',
      target: 'a.example',
      weight: 3,
    });
    await expect(client.call('datasetPreview', of('nothing'))).rejects.toThrow('no such dataset');
  });
});

describe('an example', () => {
  const usual = (site: number) =>
    Array.from({ length: 60 }, (_, index) => response(`http://site${site}.example/${index}`, html('Page')));
  const containers = [
    ...Array.from({ length: 8 }, (_, site) =>
      warcGz(...usual(site), file('robots.txt', 'x', 'text/plain'), file(`${site}.gif`, MEDIA.gif)),
    ),
    warcGz(
      ...usual(8),
      ...usual(9),
      file('late.json', '{}', 'application/json'),
      file('late.jpg', MEDIA.jpeg),
      file('8.gif', MEDIA.gif),
    ),
    warcGz(file('named.csv', 'a,b', 'text/plain')),
  ];
  beforeAll(() => ingest(client, 'many', containers));

  it('meets every condition by type, from the fewest containers', async () => {
    const { job, rows } = await derive(
      client,
      'many',
      ['html-file-information', 'json-file-information', 'image-information'],
      { example: true },
    );
    expect(job.queue).toBe('example');
    expect((await rows('image-information')).map(({ filename }) => filename)).toEqual(['late.jpg', '8.gif']);
    expect(await rows('json-file-information')).toHaveLength(1);
    expect(await rows('html-file-information')).toHaveLength(100);
    expect((await client.call('datasetPreview', { job: job.id, dataset: 'html-file-information' })).rows).toHaveLength(
      100,
    );
  });

  it('probes for what the summaries cannot tell', async () => {
    const { rows } = await derive(client, 'many', ['spreadsheet-information'], { example: true });
    expect(await rows('spreadsheet-information')).toMatchObject([{ filename: 'named.csv' }]);
  });

  it('keeps within a sub-collection', async () => {
    await client.call('createSubCollection', {
      name: 'five',
      from: ['many'],
      urls: ['files.example/5'],
      domains: ['site2.example'],
    });
    const { rows } = await derive(client, 'five', ['image-information', 'domain-frequency', 'json-file-information'], {
      example: true,
    });
    expect(await rows('image-information')).toMatchObject([{ filename: '5.gif' }]);
    expect(await rows('domain-frequency')).toEqual([{ domain: 'site2.example', count: '60' }]);
    expect(await rows('json-file-information')).toEqual([]);
  });

  it('is made from the heads of files too', async () => {
    const [folder, out] = [tempFolder(), tempFolder()];
    for (const [index, bytes] of containers.entries()) tempFile(`${index}.warc.gz`, bytes, folder);
    expect((await fonds(['derive', 'web-pages,json-file-information', folder, '--example', '--out', out])).code).toBe(
      0,
    );
    expect(['web-pages', 'json-file-information'].map((id) => readCsv(join(out, `${id}.csv.gz`)).rows.length)).toEqual([
      100, 1,
    ]);
  });
});
