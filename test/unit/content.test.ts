import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compress as zstd } from 'zstd-napi';
import { BUFFER_LIMIT, bufferBody } from '../../lib/formats/bytes.js';
import { decodeText, encodingOfDocument } from '../../lib/formats/charset.js';
import { httpDateTimestamp, parseWarcDate } from '../../lib/formats/dates.js';
import { normaliseDigest } from '../../lib/formats/digest.js';
import { Fields, fieldUrl, parseHead } from '../../lib/formats/fields.js';
import { dechunk, decompress } from '../../lib/formats/http-body.js';
import { detectLanguage } from '../../lib/formats/language.js';

async function decode(stored: Buffer, coding: string, chunked = false) {
  const fields = new Fields([
    ['Content-Encoding', coding],
    ['Transfer-Encoding', chunked ? 'Chunked' : ''],
  ]);
  return decompress(fields, await dechunk(fields, bufferBody(stored)));
}

function inChunks(bytes: Buffer, size: number) {
  const pieces = [];
  for (let at = 0; at < bytes.length; at += size)
    pieces.push(
      Buffer.from(`${Math.min(size, bytes.length - at).toString(16)};x=y\r\n`),
      bytes.subarray(at, at + size),
      Buffer.from('\r\n'),
    );
  return Buffer.concat([...pieces, Buffer.from('0\r\nTrailer: t\r\n\r\n')]);
}

const CODINGS: [string, (bytes: Buffer) => Buffer][] = [
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', (bytes) => brotliCompressSync(bytes, { params: { 1: 2 } })],
  ['zstd', (bytes) => zstd(bytes)],
  ['deflate, GZIP', (bytes) => gzipSync(deflateSync(bytes))],
];

describe.each(CODINGS)('a %s body', (coding, encode) => {
  it('is decoded, chunked or not, whatever the header says of chunks', () =>
    fc.assert(
      fc.asyncProperty(fc.uint8Array({ maxLength: 300 }), fc.nat(40), async (bytes, size) => {
        const stored = encode(Buffer.from(bytes));
        const body = await decode(size > 0 ? inChunks(stored, size) : stored, coding, true);
        expect([body.bytes, body.fault]).toEqual([Buffer.from(bytes), undefined]);
      }),
      { seed: 20_270_102 },
    ));

  it('is kept as it is when the header is false', async () => {
    for (const text of ['<html>plain</html>', '{"a": 1}', '12\nlines of text', 'face\r\nvalue, and more', ';x']) {
      expect(await decode(Buffer.from(text), coding, true)).toMatchObject({ bytes: Buffer.from(text) });
    }
  });

  it('streams when it expands past the buffer', async () => {
    const body = await decode(encode(Buffer.alloc(BUFFER_LIMIT + 1000, 'a')), coding);
    expect([body.whole, body.bytes.length, (await buffer(body.stream())).length]).toEqual([
      false,
      BUFFER_LIMIT,
      BUFFER_LIMIT + 1000,
    ]);
  });
});

it('keeps the start of a body that is cut, and says so', async () => {
  const text = Array.from({ length: 20_000 }, (_, index) => index).join(' ');
  const { bytes, fault } = await decode(gzipSync(text).subarray(0, -500), 'gzip');
  expect(bytes.length).toBeGreaterThan(50_000);
  expect(text.startsWith(String(bytes))).toBe(true);
  expect(fault).toMatch(/gzip body cannot be decoded/);
});

const latin = (text: string) => Buffer.from(text, 'latin1');
const JAPANESE = '93fa967b8cea82cc8379815b835782c582b78142';

it.each([
  [
    'the header, wherever its parameter stands',
    latin('caf\xe9 \x80'),
    'text/html; x=y; CHARSET="ISO-8859-1"',
    'café €',
  ],
  ['a mark, over the header', Buffer.from('\ufeffcafé', 'utf16le'), 'text/html; charset=utf-8', 'café'],
  ['nothing but the bytes of UTF-16', Buffer.from('<p>café', 'utf16le').swap16(), undefined, 'café'],
  [
    'a late meta tag',
    latin(`<!--${' '.repeat(3000)}--><meta http-equiv=Content-Type content="text/html; charset=koi8-r">\xcd\xc9\xd2`),
    'text/html',
    'мир',
  ],
  [
    'a meta tag, when the header names no charset that exists',
    Buffer.concat([latin('<meta charset=sjis>'), Buffer.from(JAPANESE, 'hex')]),
    'text/html; charset=none',
    '日本語',
  ],
  ['a guess of UTF-8', Buffer.from('café'), undefined, 'café'],
  ['a guess of Latin-1', latin("<p>Apr\xe8s l'\xe9t\xe9, o\xf9 \xe7a ?"), undefined, "Après l'été, où ça"],
  ['a guess of Shift_JIS', Buffer.from(JAPANESE.repeat(10), 'hex'), undefined, '日本語のページです。'],
])('takes the charset from %s', async (_, bytes, contentType, text) => {
  expect(await decodeText(bytes, await encodingOfDocument(bytes, contentType, true))).toContain(text);
});

it.each([
  ['Sun, 06 Nov 1994 08:49:37 GMT', '19941106084937'],
  ['Sunday, 06-Nov-94 08:49:37 GMT', '19941106084937'],
  ['Sun Nov  6 08:49:37 1994', '19941106084937'],
  ['Sun, 6 Nov 1994 08:49:37 +0100; length=34', '19941106074937'],
  ['Sun, 06 Nov 1994 08:49:37 EST', '19941106134937'],
  ['0', ''],
  ['yesterday', ''],
])('reads the HTTP date %s', (text, timestamp) => {
  expect(httpDateTimestamp(text)).toBe(timestamp);
});

it('reads WARC dates of any precision', () => {
  expect(
    ['2020-02-29T10:30Z', '2020', '2020-01-01T00:00:00.123456Z', '2020-01-01T01:00:00+02:00', 'soon'].map(
      parseWarcDate,
    ),
  ).toEqual([
    '2020-02-29T10:30:00Z',
    '2020-01-01T00:00:00Z',
    '2020-01-01T00:00:00.123456Z',
    '2019-12-31T23:00:00Z',
    undefined,
  ]);
});

it('reads digests however they are written', () => {
  const hex = 'da39a3ee5e6b4b0d3255bfef95601890afd80709';
  const forms = [
    'sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ',
    '3i42h3s6nnfq2msvx7xzkyayscx5qbyj',
    `SHA-1:${hex.toUpperCase()}`,
    'sha1:2jmj7l5rSw0yVb/vlWAYkK/YBwk=',
  ];
  expect(forms.map(normaliseDigest)).toEqual(forms.map(() => `sha1:${hex}`));
  expect(normaliseDigest('sha1:short')).toBeUndefined();
});

it('keeps repeated and folded headers, and the bytes of a URL', () => {
  expect(parseHead(latin('X\r\nA: 1\r\n\t2\nB:\r\nA: \xc3\xa0\r\n\r\nbody')).fields.list).toEqual([
    ['A', '1 2'],
    ['B', ''],
    ['A', '\xc3\xa0'],
  ]);
  expect(['<http://example.org/\xc3\xa0>', 'http://example.org/\xf8'].map(fieldUrl)).toEqual([
    'http://example.org/à',
    'http://example.org/%F8',
  ]);
});

it('detects languages', () => {
  const texts = {
    en: 'The ferry leaves the harbour at noon.',
    de: 'Die Fähre verlässt den Hafen am Mittag.',
    et: 'Praam väljub sadamast keskpäeval.',
    ru: 'Паром выходит из гавани в полдень.',
    ja: 'フェリーは正午に港を出ます。',
    zh: '渡轮中午离开港口。',
    '': '12 / 34',
  };
  expect(Object.values(texts).map(detectLanguage)).toEqual(Object.keys(texts));
});
