import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { registry } from '../../bin/registry.js';
import { allDatasets } from '../../lib/datasets/catalogue.js';
import { derive, exportOf, warcioRecords } from '../support/datasets.js';
import { fonds, ingest, openStore, readCsv, sharedData, tempFile, tempFolder } from '../support/fonds.js';

// The expected values are those that the tests of the Archives Unleashed Toolkit assert, by ARCH's rules where the two differ.

const aut = (name: string) => sharedData(`web/aut/${name}`);
const ids = (await allDatasets({ ...registry, datasets: [] })).map(({ id }) => id);
const { client } = await openStore();
const python = (code: string, ...args: string[]) =>
  JSON.parse(execFileSync('python', ['-c', code, ...args]).toString());
const tally = (values: unknown[]) =>
  Object.fromEntries([...new Set(values)].map((value) => [value, values.filter((each) => each === value).length]));

describe.each([
  ['example.warc.gz', { warcinfo: 1, response: 299, request: 261, metadata: 261 }],
  ['example.arc.gz', { ARC: 300 }],
])('%s', (name, recordTypes) => {
  const collection = name.replaceAll('.', '-');
  let made: Awaited<ReturnType<typeof derive>>;
  const rowOf = async (dataset: string, path: string) =>
    (await made.rows(dataset)).find(({ url }) => url === `http://www.archive.org${path}`);
  beforeAll(async () => {
    await ingest(client, collection, [aut(name)]);
    made = await derive(client, collection, ids);
  });

  it('has the right number of rows in each table', () => {
    expect(
      Object.fromEntries(made.entries.map(({ dataset, rows }) => [dataset.replace(/(-file)?-information/, ''), rows])),
    ).toMatchObject({
      'web-pages': 94,
      'web-graph': 37_826,
      'image-graph': 788,
      'domain-graph': 3,
      image: 55,
      html: 94,
      css: 4,
      js: 8,
      json: 0,
      'plain-text': 36,
      xml: 9,
    });
  });

  it('has the right pages, domains and links', async () => {
    const lines = async (dataset, source = made) =>
      (await source.rows(dataset)).map((row) => Object.values(row).join());
    expect(await lines('domain-frequency')).toEqual(['archive.org,91', 'deadlists.com,2', 'hideout.com.br,1']);
    expect(await lines('domain-graph')).toEqual(
      ['archive.org,88', 'etree.org,7', 'creativecommons.org,6'].map((end) => `20080430,archive.org,${end}`),
    );
    expect((await lines('web-graph'))[0]).toBe(
      '20080430204826,http://www.archive.org/,http://www.archive.org,http://www.archive.org',
    );
    expect((await lines('image-graph'))[0]).toMatch(/,http:\/\/www.archive.org\/images\/logoc.jpg,$/);
    const pages = await made.rows('web-pages');
    expect(pages[0]).toMatchObject({ url: 'http://www.archive.org/', language: 'en' });
    expect(pages.filter(({ content }) => content.includes('Please visit our website at'))).toHaveLength(1);
    expect(tally((await made.rows('image-information')).map((row) => row.mime_type_tika))).toEqual({
      'image/gif': 29,
      'image/jpeg': 18,
      'image/png': 8,
    });
    // The Toolkit counts every link, not every page.
    const hosts = (await made.rows('web-graph'))
      .filter(({ source }) => /^http:\/\/[^/]*archive.org\//.test(source))
      .map(({ target }) => URL.parse(target)?.hostname.split('.').slice(-2).join('.'));
    expect(tally(hosts)).toMatchObject({
      'archive.org': 37_511,
      'etree.org': 31,
      'alexa.com': 12,
      'loc.gov': 12,
      'sourceforge.net': 7,
    });
  });

  it.each([
    [
      'html-file',
      '/',
      '990fc5f1674fd21b9a035cf9193c3f10',
      'd5817bf5b4b35a296823509dd754700a6ad522b5',
      {
        crawl_date: '20080430204826',
        last_modified_date: '20080109231829',
        filename: '',
        content: expect.stringMatching(/^.{366}$/s),
      },
    ],
    [
      'plain-text-file',
      '/robots.txt',
      'a6d6869f680b1bdd0d27bf5a5f49482e',
      '95046652b71aaa1e8a5a6af91e24016dfeae7bd4',
      { crawl_date: '20080430204825', last_modified_date: '20080202194044' },
    ],
    [
      'image',
      '/images/logoc.jpg',
      '8211d1fbb9b03d8522a1ae378f9d1b24',
      'a671e68fc211ee4996a91e99297f246b2c5faa1a',
      { width: '70', height: '56', crawl_date: '20080430204829', last_modified_date: '20030616222851' },
    ],
    [
      'image',
      '/images/LOCLogoSmall.jpg',
      'fbf1aec668101b9601dc0b6de3d0948b',
      '564c1a07152c12ceadfad1b9d22013bfcb0f1cab',
      { width: '275', height: '300' },
    ],
    [
      'image',
      '/images/mediatype_movies.gif',
      'ff05f9b408519079c992202e8c8a14ee',
      '194800d702aab9b8773a1f014e5b611c6af28a97',
      { width: '21', height: '21' },
    ],
    [
      'css-file',
      '/stylesheets/details.css',
      'f675020391de85d915a5ec65eb52e1c9',
      '2961a59b8fc20f401e1927dd0b63e5ae6e833f7a',
      { crawl_date: '20080430204833', last_modified_date: '20080422021044', mime_type_tika: 'text/plain' },
    ],
    [
      'js-file',
      '/flv/flv.js?v=1.34',
      '8c73985a47e0d3720765d92fbde8cc9f',
      '83a0951127abb1da11b141ad22ac72c20f2b4804',
      { last_modified_date: '20080430064607', filename: 'flv.js' },
    ],
    [
      'xml-file',
      '/services/collection-rss.php',
      '647a665e6acc2141af6d377b02e16c99',
      '4dee969d37e188ce705c6b99b8a6ca62aa1418e5',
      { mime_type_web_server: 'text/xml', mime_type_tika: 'application/rss+xml', extension: 'xml' },
    ],
  ])('has the %s row of %s', async (kind, path, md5, sha1, facts) =>
    expect(await rowOf(`${kind}-information`, path)).toMatchObject({ md5, sha1, ...facts }),
  );

  it('has every record in a WAT file that warcio reads', async () => {
    const [info, ...records] = await warcioRecords(await made.bytes(name.replace('.gz', '.wat.gz')));
    expect([info.type, tally(records.map(({ type }) => type))]).toEqual(['warcinfo', { metadata: records.length }]);
    const envelopes = records.map(({ body }) => JSON.parse(body.toString()).Envelope);
    expect(tally(envelopes.map((each) => each['WARC-Header-Metadata']?.['WARC-Type'] ?? each.Format))).toEqual(
      recordTypes,
    );
    const responses = envelopes.flatMap((each) => each['Payload-Metadata']['HTTP-Response-Metadata'] ?? []);
    expect(tally(responses.map((each) => each['Response-Message'].Status))).toEqual({
      200: 214,
      404: 40,
      302: 5,
      301: 2,
    });
    expect(responses.slice(0, 2).map((each) => each['Entity-Digest'])).toEqual([
      'sha1:SUCGMUVXDKVB5CS2NL4R4JABNX7K466U',
      'sha1:2WAXX5NUWNNCS2BDKCO5OVDQBJVNKIVV',
    ]);
    const lookup = envelopes.find((each) => each['Payload-Metadata']['DNS-Metadata']);
    expect(lookup['Payload-Metadata']['Block-Digest']).toBe('sha1:RUIV2DUDYXONM2YTMGPAJVQKG3FSYHXE');
  });

  it('exports every capture as WARC that warcio reads, and a folder of them', async () => {
    const records = (await warcioRecords(await (await exportOf(client, collection)).bytes())).slice(1);
    expect([records.length, records.filter(({ url }) => !url.startsWith('dns:')).length]).toEqual([299, 261]);
    expect(records.slice(0, 3).map(({ url, field }) => `${url} ${field('WARC-Date')}`)).toEqual([
      'dns:www.archive.org 2008-04-30T20:48:25Z',
      'http://www.archive.org/robots.txt 2008-04-30T20:48:25Z',
      'http://www.archive.org/ 2008-04-30T20:48:26Z',
    ]);
    await client.call('createSubCollection', {
      name: `${collection}-about`,
      from: [collection],
      urls: ['http://www.archive.org/about/'],
    });
    expect((await exportOf(client, `${collection}-about`)).entries[0].rows).toBe(16);
  });
});

it('finds the documents, and the bodies of revisits, straight from files', async () => {
  const out = tempFolder();
  const files = ['example.docs.warc.gz', 'example.pdf.warc.gz', 'issue-493.warc', 'issue-514.warc'].map(aut);
  expect((await fonds(['derive', ids.join(), ...files, '--out', out])).code).toBe(0);
  const rows = (id: string) => readCsv(join(out, `${id}.csv.gz`)).rows;
  const sums = (kind: string) =>
    rows(`${kind}-information`)
      .map(({ extension, md5 }) => `${extension} ${md5}`)
      .sort();
  expect(sums('spreadsheet')).toEqual([
    'csv 38c3a488b239ec7b9b8e377b78968ef5',
    'ods 7f70280757d8beb2d1bfd6fb1b6ae6e9',
    'tsv 8ce6e9489c1c1129cca0e3f1eb8206ce',
    'xlsx befb3304cb592e0761509bf626171071',
  ]);
  expect(sums('powerpoint')).toEqual(['odp f38b2679029cf3453c8151b92c615c70', 'pptx 7a7b1fe4b6d311376eaced9de3b682ee']);
  expect(sums('word-document')).toEqual([
    'docx 51040165e60629c6bf63c2bd40b9e628',
    'odt 9ef1aaee5c18cd16c47e75aaa38bd393',
    'rtf e483512b65ba44d71e843c57de2adeb7',
  ]);
  expect(sums('pdf')).toEqual(['pdf 322cd5239141408c42f7441f15eed9af', 'pdf aaba59d2287afd40c996488a39bbc0dd']);
  expect(rows('pdf-information')).toContainEqual(
    expect.objectContaining({
      filename: 'cost-analysis.pdf',
      crawl_date: '20190812222529',
      last_modified_date: '20190626132632',
    }),
  );
  expect(sums('json-file')).toEqual(Array(3).fill('json e121fc1e3ab3525b87d66bf47cefb698'));
  const pages = rows('web-pages');
  expect(pages.map(({ content }) => content)).toEqual(
    expect.arrayContaining(['makkaronisch fuer niedlich', 'makkaronisch fuer niedlich die melodie']),
  );
  expect(pages).toContainEqual(
    expect.objectContaining({
      crawl_date: '20210511181401',
      url: 'https://wiki.archiveteam.org/',
      domain: 'archiveteam.org',
    }),
  );
});

describe('other programs', () => {
  it.each([['gexf'], ['parquet']])(
    'read the files of a %s run with the columns and rows of their manifests',
    async (format) => {
      const out = tempFolder();
      const { files } = (
        await fonds([
          '--json',
          'derive',
          ids.filter((id) => !/^(?:wat|lga)$/.test(id)).join(),
          aut('example.warc.gz'),
          aut('example.docs.warc.gz'),
          '--format',
          format,
          '--out',
          out,
        ])
      ).json();
      const read = python(
        `import duckdb, json, networkx, pandas, sys
def read(path):
    if path.endswith('.gexf'):
        graph = networkx.read_gexf(path)
        return {'edges': graph.number_of_edges(), 'weight': graph.size(weight='weight'), 'directed': graph.is_directed()}
    is_csv = path.endswith('.csv.gz')
    frame = pandas.read_csv(path) if is_csv else pandas.read_parquet(path)
    table = duckdb.read_csv(path) if is_csv else duckdb.read_parquet(path)
    return {'pandas': [list(frame.columns), len(frame)], 'duckdb': [table.columns, len(table.fetchall())]}
print(json.dumps([read(path) for path in sys.argv[1:]]))`,
        ...files.map(({ path }) => path),
      );
      expect(read).toHaveLength(format === 'gexf' ? 21 : 18);
      for (const [index, { dataset, name, rows }] of files.entries()) {
        const manifest = JSON.parse(readFileSync(join(out, `${dataset}.manifest.json`), 'utf8'));
        const shape = [manifest.columns.map((column) => column.name), rows];
        if (!name.endsWith('.gexf')) expect(read[index], name).toEqual({ pandas: shape, duckdb: shape });
        else
          expect(read[index], name).toEqual({
            edges: rows,
            weight: dataset === 'domain-graph' ? 101 : manifest.rows,
            directed: true,
          });
      }
    },
  );

  it("Python's zipfile finds exported ZIP and WACZ files sound", async () => {
    for (const [format, entries] of [
      ['zip', 215],
      ['wacz', 6],
    ]) {
      const path = tempFile('a.zip', await (await exportOf(client, 'example-warc-gz', { format })).bytes());
      expect(
        python(
          'import json, sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print(json.dumps([z.testzip(), len(set(z.namelist()))]))',
          path,
        ),
      ).toEqual([null, entries]);
    }
  });
});
