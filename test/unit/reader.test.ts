import { randomBytes } from 'node:crypto';
import { crc32, deflateRawSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Compressor } from 'zstd-napi';
import { BUFFER_LIMIT, bufferSource } from '../../lib/formats/bytes.js';
import { isWebArchive, readRecordAt } from '../../lib/formats/records/reader.js';
import { readAll } from '../support/records.js';
import { record, sha1, warcGz } from '../support/warc.js';

const SEED = { seed: 20_270_102, numRuns: 150 };
const resource = (index: number, block: string | Buffer, fields = {}) =>
  record('resource', { 'WARC-Target-URI': `http://example.org/${index}`, ...fields }, block);
const urlsOf = ({ records }) => records.map(({ url }) => Number(url.split('/').at(-1)));

function zstd(bytes: Buffer, dictionary?: Buffer) {
  const compressor = new Compressor();
  if (dictionary) compressor.loadDictionary(dictionary);
  return compressor.compress(bytes);
}

const skippable = (magic: number, content: Buffer) =>
  Buffer.concat([Buffer.from(Uint32Array.of(magic, content.length).buffer), content]);
const inPieces = (bytes: Buffer, size: number) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );

function zip(entries: [name: string, content: Buffer, deflate?: boolean][]) {
  const [files, directory] = [[], []];
  for (const [name, content, deflate] of entries) {
    const stored = deflate ? deflateRawSync(content) : content;
    const shared = Buffer.alloc(26);
    shared.writeUInt16LE(deflate ? 8 : 0, 4);
    shared.writeUInt32LE(crc32(content), 10);
    shared.writeUInt32LE(stored.length, 14);
    shared.writeUInt32LE(content.length, 18);
    shared.writeUInt16LE(name.length, 22);
    const place = Buffer.alloc(14);
    place.writeUInt32LE(Buffer.concat(files).length, 10);
    files.push(Buffer.from('PK\x03\x04'), shared, Buffer.from(name), stored);
    directory.push(Buffer.from('PK\x01\x02\0\0'), shared, place, Buffer.from(name));
  }
  const end = Buffer.alloc(22).fill('PK\x05\x06', 0, 4);
  end.writeUInt16LE(entries.length, 10);
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(Buffer.concat(files).length, 16);
  return Buffer.concat([...files, ...directory, end]);
}

const DICTIONARY = Buffer.from('WARC/1.1\r\nWARC-Type: resource\r\nWARC-Target-URI: http://example.org/'.repeat(4));

const PACKINGS: Record<string, (records: Buffer[]) => Buffer> = {
  plain: (records) => Buffer.concat(records),
  'plain without separators': (records) => Buffer.concat(records.map((each) => each.subarray(0, -4))),
  gzip: (records) => warcGz(...records),
  'gzip, padded': (records) => Buffer.concat(records.flatMap((each) => [gzipSync(each), Buffer.alloc(7)])),
  'one gzip member': (records) => gzipSync(Buffer.concat(records)),
  'gzip in blocks': (records) => warcGz(...inPieces(Buffer.concat(records), 333)),
  'gzip, then one member for the rest': ([first, ...rest]) => warcGz(first, Buffer.concat(rest)),
  zstd: (records) => Buffer.concat(records.map((each) => zstd(each))),
  'zstd with a dictionary and several frames a record': (records) =>
    Buffer.concat([
      skippable(0x184d2a5d, zstd(DICTIONARY)),
      ...records.flatMap((each) => [
        ...inPieces(each, 300).map((piece) => zstd(piece, DICTIONARY)),
        skippable(0x184d2a50, Buffer.from('note')),
      ]),
    ]),
  'one zstd frame': (records) => zstd(Buffer.concat(records)),
  'WACZ, stored and deflated': ([first, ...rest]) =>
    zip([
      ['archive/a.warc.gz', warcGz(first)],
      ['archive/b.warc', Buffer.concat(rest), true],
    ]),
};

// Blocks that look like the reader's own signposts are the hard ones.
const piece = fc.oneof(
  fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes)),
  fc.constantFrom('\r\n\r\n', '\n', 'WARC/1.0\r\n', '\x1f\x8b\x08', '\0').map((text) => Buffer.from(text, 'latin1')),
);
const blocks = fc.array(
  fc.array(piece, { maxLength: 6 }).map((pieces) => Buffer.concat(pieces)),
  { minLength: 1, maxLength: 5 },
);

describe.each(Object.entries(PACKINGS))('%s', (_, pack) => {
  it('gives every record, and one ranged read gives it again', () =>
    fc.assert(
      fc.asyncProperty(blocks, async (contents) => {
        const file = pack(contents.map((block, index) => resource(index, block)));
        expect(await isWebArchive(bufferSource(file))).toBe(true);
        const { records, damage, copies } = await readAll(file);
        expect(damage).toEqual([]);
        expect(records.map(({ block }) => block)).toEqual(contents);
        for (const { copy, offset, length, block } of records)
          expect((await readRecordAt(copies.get(copy) ?? bufferSource(file), offset, length)).block.bytes).toEqual(
            block,
          );
      }),
      { ...SEED, numRuns: 40 },
    ));

  it('streams a record that is too large to buffer', async () => {
    const large = Buffer.concat([Buffer.alloc(BUFFER_LIMIT, 'x'), randomBytes(100_000)]);
    // Pieces of a few hundred bytes would take long and show nothing more.
    const records = [
      resource(0, 'before'),
      resource(1, /blocks|several/.test(_) ? 'small' : large),
      resource(2, 'after'),
    ];
    const read = await readAll(pack(records));
    expect([urlsOf(read), read.damage]).toEqual([[0, 1, 2], []]);
    expect(sha1(read.records[1].block)).toBe(sha1(/blocks|several/.test(_) ? 'small' : large));
  });
});

describe('damage', () => {
  const contents = Array.from({ length: 5 }, (_, index) => `${index} ${sha1(String(index)).repeat(8)}`);
  const records = contents.map((block, index) => resource(index, block));

  it('costs only the gzip member that it is in, and is never silent', () =>
    fc.assert(
      fc.asyncProperty(fc.nat(4), fc.nat(), fc.integer({ min: 1, max: 255 }), async (victim, place, flip) => {
        const members = records.map((each) => gzipSync(each));
        members[victim][place % members[victim].length] ^= flip;
        const read = await readAll(Buffer.concat(members));
        for (const { url, block, damaged } of read.records)
          if (!damaged) expect(String(block)).toBe(contents[url.at(-1)]);
        const sound = read.records.filter(({ damaged }) => !damaged).map(({ url }) => Number(url.at(-1)));
        expect(sound.filter((index) => index !== victim)).toEqual([0, 1, 2, 3, 4].filter((index) => index !== victim));
        if (!sound.includes(victim)) expect(read.damage.length).toBeGreaterThan(0);
      }),
      SEED,
    ));

  it.each(['plain', 'gzip', 'zstd', 'one gzip member'])('keeps what comes before a cut in %s', (packing) =>
    fc.assert(
      fc.asyncProperty(fc.integer({ min: 12, max: 110 }), async (lost) => {
        const read = await readAll(PACKINGS[packing](records).subarray(0, -lost));
        expect(urlsOf(read).slice(0, 3)).toEqual([0, 1, 2]);
        expect(read.damage.length).toBeGreaterThan(0);
      }),
      { ...SEED, numRuns: 30 },
    ),
  );

  it.each(['plain', 'gzip'])('recovers a record whose length is wrong in %s', (packing) =>
    fc.assert(
      fc.asyncProperty(
        fc.nat(4),
        fc.constantFrom('0', '17', '300', '375', '500', '99999999', 'many', undefined),
        async (victim, length) => {
          const read = await readAll(
            PACKINGS[packing](records.with(victim, resource(victim, contents[victim], { 'Content-Length': length }))),
          );
          expect(read.records.map(({ block }) => String(block))).toEqual(contents);
          expect(read.damage).toHaveLength(1);
        },
      ),
      SEED,
    ),
  );

  it('reads on past rubbish between records, and past a ruined start', async () => {
    const read = await readAll(
      Buffer.concat([records[0].subarray(22), records[1], Buffer.from('rubbish\n'), records[2]]),
    );
    expect(urlsOf(read)).toEqual([1, 2]);
    expect(read.damage.map(({ offset }) => offset)).toEqual([0, records[0].length - 22 + records[1].length]);
  });

  it('reports a WACZ entry that does not match its hash', async () => {
    const manifest = Buffer.from(JSON.stringify({ resources: [{ path: 'archive/a.warc', hash: sha1('other') }] }));
    const read = await readAll(
      zip([
        ['archive/a.warc', records[0]],
        ['datapackage.json', manifest, true],
      ]),
    );
    expect(read.damage).toEqual([{ offset: 0, cause: 'archive/a.warc does not match its hash in datapackage.json' }]);
    expect(urlsOf(read)).toEqual([0]);
  });
});

it('does not take a WARC inside a record for records of its own', async () => {
  expect(
    urlsOf(
      await readAll(Buffer.concat([resource(0, resource(7, 'inner')), resource(1, warcGz(resource(8, 'inner')))])),
    ),
  ).toEqual([0, 1]);
});

it.each([
  ['text', Buffer.from('Just some notes.\n')],
  ['text that quotes a record', Buffer.concat([Buffer.from('An example:\n'), resource(0, 'x')])],
  ['other gzipped data', gzipSync('a,b\n1,2\n')],
  ['an empty gzip file', gzipSync('')],
  ['another ZIP file', zip([['notes.txt', Buffer.from('x')]])],
  ['noise', Buffer.from(sha1('noise').repeat(99), 'base64')],
])('does not take %s for an archive', async (_, file) => {
  expect(await isWebArchive(bufferSource(file))).toBe(false);
});
