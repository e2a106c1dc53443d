import { createHash, randomUUID } from 'node:crypto';
import { createGzip, gzipSync } from 'node:zlib';
import { WARC_1_1, WARCRecord, type WARCType } from 'warcio';
import { VERSION } from '../../version.js';
import type { Body } from '../bytes.js';
import { indexDigest, shortHash } from '../digest.js';
import { parseHead } from '../fields.js';
import { through } from '../streams.js';

// warcio makes each record's head. Its serialiser would rewrite the HTTP head and buffer the body, so the block is
// written here, byte for byte.

export interface NewRecord {
  type: WARCType;
  url?: string;
  /** Default: now. */
  date?: string;
  /** Further WARC fields. They override the defaults: a new id, the type's usual Content-Type, and the digests. */
  fields?: Record<string, string | undefined>;
}

const RECORD_END = Buffer.from('\r\n\r\n');

export const newRecordId = (): string => `<urn:uuid:${randomUUID()}>`;

/** Digests a block as it goes by. The payload of an HTTP message is all that follows its head, as it was sent. */
class Measure {
  private length = 0;
  private readonly block = createHash('sha1');
  private readonly payload = createHash('sha1');
  private readonly payloadStart: number | undefined;

  constructor(type: WARCType, start: Buffer) {
    if (type === 'resource') this.payloadStart = 0;
    else if (type === 'response' || type === 'request') this.payloadStart = parseHead(start)?.length;
  }

  add(chunk: Buffer): this {
    this.block.update(chunk);
    if (this.payloadStart !== undefined)
      this.payload.update(chunk.subarray(Math.max(0, this.payloadStart - this.length)));
    this.length += chunk.length;
    return this;
  }

  head({ type, url, date, fields }: NewRecord): Buffer {
    const labelled = (hash: typeof this.block) => `sha1:${indexDigest(`sha1:${hash.digest('hex')}`)}`;
    const { headers } = WARCRecord.create({ type, date, warcVersion: WARC_1_1 }).warcHeaders;
    const all = {
      'WARC-Target-URI': url?.replace(/[\0- ]/g, encodeURIComponent),
      'WARC-Payload-Digest': this.payloadStart === undefined ? undefined : labelled(this.payload),
      'WARC-Block-Digest': labelled(this.block),
      ...fields,
      'Content-Length': String(this.length),
    };
    const merged = Object.entries({ ...Object.fromEntries(headers), ...all });
    const lines = merged.map(([name, value]) => (value ? `${name}: ${value.replace(/[\r\n]+/g, ' ')}\r\n` : ''));
    return Buffer.from(`${WARC_1_1}\r\n${lines.join('')}\r\n`);
  }
}

/** A record as one gzip member. For a request or response, `block` is the HTTP message with its head. */
export function warcRecord(record: NewRecord, block: Buffer, level?: number): Buffer {
  const head = new Measure(record.type, block).add(block).head(record);
  return gzipSync(Buffer.concat([head, block, RECORD_END]), { level });
}

/** A head that is already written and its block, as one gzip member. */
export async function* packRecord(head: Buffer, block: Body): AsyncGenerator<Buffer> {
  if (block.whole) return yield gzipSync(Buffer.concat([head, block.bytes, RECORD_END]));
  async function* plain() {
    yield head;
    yield* block.stream();
    yield RECORD_END;
  }
  yield* through(plain(), createGzip());
}

/** As `warcRecord`, for a block of any size, which is read twice. */
export async function* streamWarcRecord(record: NewRecord, block: Body): AsyncGenerator<Buffer> {
  const measure = new Measure(record.type, block.bytes);
  for await (const chunk of block.stream()) measure.add(chunk);
  yield* packRecord(measure.head(record), block);
}

/** The record that opens a file. With a `date` it is the same each time, its id included. */
export function warcinfo(filename: string, info: Record<string, string> = {}, date?: string): Buffer {
  const lines = Object.entries({ software: `Fonds ${VERSION}`, format: 'WARC File Format 1.1', ...info }).map(
    ([name, value]) => `${name}: ${value.replace(/[\r\n]+/g, ' ')}\r\n`,
  );
  const id = date ? `<urn:sha256:${shortHash(`${filename} ${date} ${lines}`, 64)}>` : newRecordId();
  const fields = { 'WARC-Record-ID': id, 'WARC-Filename': filename };
  return warcRecord({ type: 'warcinfo', date, fields }, Buffer.from(lines.join('')));
}
