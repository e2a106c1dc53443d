import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { WARCParser } from 'warcio';
import { bufferBody } from '../../lib/formats/bytes.js';
import { normaliseDigest } from '../../lib/formats/digest.js';
import { streamWarcRecord, warcinfo, warcRecord } from '../../lib/formats/records/writer.js';
import { sha1 } from '../support/warc.js';

const block = Buffer.from('HTTP/1.1 200 OK\r\nx-name:  caf\xe9\r\nX-Name: b\r\n\r\nbody', 'latin1');
const head = { type: 'response', url: 'http://example.org', date: '2020-01-01T00:00:00Z' } as const;

test('a record keeps its block and URL exactly, with both digests', async () => {
  const member = warcRecord(head, block);
  expect(gunzipSync(member).includes(block)).toBe(true);
  const record = await WARCParser.parse([member]);
  expect(record.warcTargetURI).toBe('http://example.org');
  expect(normaliseDigest(record.warcBlockDigest)).toBe(sha1(block));
  expect(normaliseDigest(record.warcPayloadDigest)).toBe(sha1('body'));
});

test('a streamed block gives the same record', async () => {
  const named = { ...head, fields: { 'WARC-Record-ID': '<urn:uuid:1>' } };
  async function* stream() {
    for (const byte of block) yield Buffer.of(byte);
  }
  const streamed = await buffer(streamWarcRecord(named, { ...bufferBody(block), whole: false, stream }));
  expect(gunzipSync(streamed)).toEqual(gunzipSync(warcRecord(named, block)));
});

test('a line break in a value cannot add a field', () => {
  const text = gunzipSync(warcinfo('a\r\nWARC-Type: response')).toString();
  expect(text.match(/^WARC-Type/gm)).toHaveLength(1);
});
