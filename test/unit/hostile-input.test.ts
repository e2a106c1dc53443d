import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { contentOfRecord } from '../../lib/archive/ingest/capture.js';
import { describe } from '../../lib/archive/ingest/describe.js';
import { bufferSource } from '../../lib/formats/bytes.js';
import { readPage } from '../../lib/formats/html/page.js';
import { isWebArchive, readRecordAt } from '../../lib/formats/records/reader.js';
import { surt } from '../../lib/formats/surt.js';
import { readAll } from '../support/records.js';
import { html, response, revisit, warcGz } from '../support/warc.js';

// None of these may hang or throw. One that took quadratic time would run into the test's time limit.

const RECORDS = [
  response('http://example.org/', `5\r\n${'x'.repeat(5)}\r\n0\r\n\r\n`, {
    headers: { 'Transfer-Encoding': 'chunked' },
  }),
  response('http://example.org/a?b=%41', gzipSync(html('Title', '<a href=x>y')), {
    headers: { 'Content-Encoding': 'gzip' },
  }),
  revisit('http://example.org/b', 'x', { status: 302, headers: { Location: '/c' } }),
];
const ARC = Buffer.from(
  'filedesc://a.arc 0.0.0.0 20200101000000 text/plain 4\n1 0\n\nhttp://example.org/ 192.0.2.1 20200101000000 text/html 5\n<p>hi\n',
);

it('reads any mutation of an archive to its end, and can open what it lists', () => {
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(40),
    fc.oneof(
      fc.uint8Array({ maxLength: 4 }),
      fc.constantFrom('9', '\n', '\r\n\r\n', 'WARC/1.0\r\n', ' ').map((text) => Buffer.from(text)),
    ),
  );
  return fc.assert(
    fc.asyncProperty(
      fc.constantFrom(Buffer.concat(RECORDS), warcGz(...RECORDS), ARC),
      fc.array(edit, { maxLength: 4 }),
      fc.boolean(),
      async (sound, edits, packed) => {
        const mutated = edits.reduce(
          (bytes, [at, removed, added]) =>
            Buffer.concat([
              bytes.subarray(0, at % (bytes.length + 1)),
              added,
              bytes.subarray((at % (bytes.length + 1)) + (removed % 3) * removed),
            ]),
          sound,
        );
        const file = packed ? gzipSync(mutated) : mutated;
        if (!(await isWebArchive(bufferSource(file)))) return;
        const { records, copies } = await readAll(file);
        for (const { copy, offset, length, url, block } of records) {
          const record = await readRecordAt(copies.get(copy) ?? bufferSource(file), offset, length);
          expect([record.head.url, record.block.bytes]).toEqual([url, block]);
          const content = contentOfRecord(record, 'c', 'id', () => {});
          if (content) await describe({ extractors: [] } as never, content, () => {});
        }
      },
    ),
    { seed: 20_270_102, numRuns: Number(process.env.FONDS_FUZZ_RUNS ?? 600) },
  );
});

it.each(['WARC/1.0\n', 'WARC/1.0\nWARC-Type: resource\nContent-Length: 999999\n\n', 'a: 1 20200101000000 '])(
  'gets through a long run of %j',
  async (piece) => {
    for (const start of [RECORDS[0], ARC])
      expect((await readAll(Buffer.concat([start, Buffer.alloc(600_000, piece)]))).damage.length).toBeGreaterThan(0);
  },
);

it.each([
  '<b>',
  '<a href=1><p>',
  '<b><div>x</b>',
  '<table><td>',
  '<svg><desc>',
  '</i>',
  '<script><!--</script>',
  '<a a ',
  '&#',
  '<object></table>',
  '<td><a href=1>x<table>',
])('gets through a page of nothing but %s', (piece) => {
  expect(readPage(Buffer.alloc(1_000_000, piece)).links.length).toBeLessThan(200_000);
});

it.each(['%25', ':1', '/..', '?a&', '.', '@'])('makes the key of a URL of nothing but %s', (piece) => {
  expect(surt(`http://a${piece.repeat(16_000)}`)).toMatch(/^[!-~]+$/);
});
