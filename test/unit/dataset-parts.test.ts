import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { allDatasets } from '../../lib/datasets/catalogue.js';
import { Counter, totals } from '../../lib/datasets/counter.js';
import { lgaFiles } from '../../lib/datasets/lga.js';
import { BOUNDS } from '../../lib/datasets/sorter.js';
import { bufferSource } from '../../lib/formats/bytes.js';
import { CsvWriter, csvRoom, ownCsvRows, spreadsheetLine } from '../../lib/formats/csv.js';
import { gexfText, nodeName } from '../../lib/formats/gexf.js';
import { chosenText } from '../../lib/formats/html/chosen-text.js';
import { sniffType } from '../../lib/formats/sniff.js';
import { collect } from '../../lib/formats/streams.js';
import { childAt, readXml } from '../../lib/formats/xml.js';
import { zipEntries } from '../../lib/formats/zip.js';
import { ZipWriter } from '../../lib/formats/zip-writer.js';

async function* streamOf<T>(...values: T[]) {
  yield* values;
}

function memoryScratch() {
  const stored = new Map<string, Buffer>();
  let count = 0;
  const objects = {
    put: async (key, body) => stored.set(key, Buffer.concat(await collect(body))),
    get: async (key, { offset, length }) => stored.get(key).subarray(offset, offset + length),
  };
  return { objects, newKey: () => String(count++) };
}

const TIGHT = { lines: 3, characters: 1000, fanIn: 2 };
const awkward = fc.string({
  unit: fc.constantFrom('a', '9', '"', ',', '\n', '\r', '\t', '\0', 'é', '😀'),
  maxLength: 3,
});

it('counts as a map does, however often it spills and merges', () =>
  fc.assert(
    fc.asyncProperty(fc.array(awkward, { maxLength: 60, size: 'max' }), fc.nat(2), async (keys, floor) => {
      const scratch = memoryScratch();
      const counter = new Counter(scratch, TIGHT);
      const expected = new Map<string, number>();
      for (const key of keys) {
        counter.add(key);
        await counter.drain();
        expected.set(key, (expected.get(key) ?? 0) + 1);
      }
      const counts = (await collect(totals(scratch, (await counter.finish()).keys, floor, TIGHT))).flat();
      expect(counts.toSorted()).toEqual([...expected].filter(([, count]) => count > floor).sort());
      expect(counts.map(([, count]) => count)).toEqual(counts.map(([, count]) => count).sort((a, b) => b - a));
    }),
    { numRuns: 12 },
  ));

it('makes the same LGA in many small blocks as in one', async () => {
  const url = (number: number) => `http://${number % 2 ? 'www.' : ''}host${number % 5}.example/${number % 13}`;
  const rows = Array.from({ length: 30 }, (_, page) => [
    `2020010100000${page % 2}`,
    [page, page * 3, page * 7 + 1].map(url).join(' '),
  ]);
  async function made(bounds) {
    const texts = [];
    for (const file of lgaFiles(() => streamOf(rows), memoryScratch(), bounds))
      texts.push((await collect(file.text({ rows: 0 }))).join(''));
    return texts;
  }
  const whole = await made(BOUNDS);
  expect(whole[1].split('\n')).toHaveLength(31);
  expect(await made(TIGHT)).toEqual(whole);
});

it('reads back its own CSV, wherever the chunks end', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(awkward, awkward, fc.nat(60))),
      fc.integer({ min: 1, max: 40 }),
      async (cells, size) => {
        const rows = cells.map(([a, b, times]) => [a, Buffer.from(`${b}"`.repeat(times))]);
        const target = Buffer.alloc(rows.reduce((sum, row) => sum + csvRoom(row), 0));
        const writer = new CsvWriter();
        const end = rows.reduce((at, row) => writer.write(row, target, at), 0);
        const chunks = Array.from({ length: Math.ceil(end / size) }, (_, index) =>
          target.subarray(index * size, Math.min(end, (index + 1) * size)),
        );
        expect((await collect(ownCsvRows(streamOf(...chunks)))).flat()).toEqual(rows.map((row) => row.map(String)));
      },
    ),
  ));

it('lets no cell of a spreadsheet begin a formula', () => {
  expect(spreadsheetLine(['=1', '+a', ' @b', '-c', 'x;=1', '-5', 'a-b'])).toBe(
    `"'=1","'+a","' @b","'-c","x;'=1",-5,"a-b"\r\n`,
  );
  expect(spreadsheetLine(['x'.repeat(40_000)]).length).toBeLessThan(32_767);
});

it('keeps any name of a node apart in GEXF', async () => {
  const names = ['<a href="x">&', 'a\x01', 'a\x02'].map(nodeName);
  const text = (await collect(gexfText(streamOf(names), streamOf([]), { rows: 0 }))).join('');
  const { children } = childAt(await readXml(Buffer.from(text)), 'graph', 'nodes');
  expect(children.map(({ attributes }) => attributes.id)).toEqual(['<a href="x">&', 'a%01', 'a%02']);
});

it('writes a ZIP file whose entries lie past 4 GB', async () => {
  const start = 5e9;
  const zip = new ZipWriter(start);
  async function* bytes() {
    const whole = yield* zip.entry('ä.txt', '1970', Buffer.from('whole'), true);
    yield* zip.directory([[whole, yield* zip.entry('b', '2020', streamOf(Buffer.from('streamed')), true)]]);
  }
  const end = bufferSource(Buffer.concat(await collect(bytes())));
  const read = async (offset, length) =>
    Buffer.concat([
      Buffer.alloc(Math.max(0, Math.min(length, start - offset))),
      await end.read(Math.max(0, offset - start), Math.max(0, length - Math.max(0, start - offset))),
    ]);
  const entries = await collect(zipEntries({ size: start + end.size, read }));
  const texts = entries.map(async (entry) => `${entry.name} ${(await collect(entry.stream())).join('')}`);
  expect(await Promise.all(texts)).toEqual(['ä.txt whole', 'b streamed']);
});

describe('main text', () => {
  const prose = 'A sentence that says something at length.';
  it.each([
    [`<title>T</title><header>Site</header><p>${prose}<footer>Imprint</footer>`, prose],
    [
      `<div class="main-menu">Home</div><div class="with-sidebar"><p>${prose}</p><div id="sidebar">Side</div></div>`,
      prose,
    ],
    [`<table><tr><td><a href=a>One</a> | <a href=b>Two</a><td>${prose} <a href=c>See</a>.</table>`, `${prose} See.`],
    [`<p>Teaser.</p><article><header><h1>Head</h1></header>${prose}<script>code()</script></article>`, `Head ${prose}`],
    [`<nav><a href=a>Unclosed</a><p>${prose}`, prose],
  ])('of %s', (page, text) => expect(chosenText(Buffer.from(page), { mainText: true }).toString()).toBe(text));

  it('ends a chosen element whose end tag is left out', () => {
    const page = Buffer.from('<title>T</title><p>one<div>no</div><ul><li>two<li>three</ul>no<b>four</b>no');
    expect(chosenText(page, { elements: ['title', 'p', 'li', 'b'] }).toString()).toBe('T one two three four');
  });
});

it.each([
  ['\xffWPC\x10\0\0\0\x01\x0a', 'application/vnd.wordperfect'],
  ['\0\0\x02\0\x06\x04', 'application/vnd.lotus-1-2-3'],
  ['From: a@example.org\r\nSubject: b\r\n\r\n<html>', 'message/rfc822'],
  ['WordPro\0', 'application/vnd.lotus-wordpro'],
  ['\n %PDF-1.4', 'application/pdf'],
  ['RIFF\0\0\0\0WAVEfmt ', 'audio/vnd.wave'],
  [`\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1${'\0'.repeat(600)}`, 'application/x-tika-msoffice'],
  [`\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1${'\xff'.repeat(504)}\xec\xa5`, 'application/msword'],
])('sniffs %j', async (start, type) =>
  expect(await sniffType(Buffer.from(`${start}\0\0\0\0\0\0\0\0`, 'latin1'))).toBe(type),
);

it('has every dataset in the docs, as it is declared', async () => {
  const page = readFileSync('docs/datasets.md', 'utf8').replace(/ +/g, ' ');
  for (const { id, category, description, columns } of await allDatasets({})) {
    expect(page).toContain(`| \`${id}\` | ${category} | ${description} |`);
    const section = page
      .split('\n### ')
      .slice(1)
      .find((text) => text.split('\n')[0].includes(`\`${id}\``));
    expect(section?.match(/^\| `.*/gm), id).toEqual(
      columns.map((column) => `| \`${column.name}\` | ${column.type} | ${column.description} |`),
    );
  }
});
