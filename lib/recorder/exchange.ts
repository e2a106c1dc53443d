import { createHash } from 'node:crypto';
import { appendFile, rm } from 'node:fs/promises';
import { fileSource } from '../archive/sources.js';
import { type Body, bufferBody, chunksOf, MIB } from '../formats/bytes.js';
import { indexDigest } from '../formats/digest.js';
import type { Field } from '../formats/fields.js';
import { newRecordId, streamWarcRecord, warcRecord } from '../formats/records/writer.js';
import { keptRequestHeaders, keptResponseHeaders } from './secrets.js';

const HELD_LIMIT = 2 * MIB;

/** The body of a response as it arrives: in memory while it is small, and then in a file. */
export class ReceivedBody {
  size = 0;
  private readonly hash = createHash('sha1');
  private held: Buffer[] = [];
  private spilled = 0;

  constructor(private readonly file: string) {}

  async add(chunk: Buffer): Promise<void> {
    this.hash.update(chunk);
    this.held.push(chunk);
    this.size += chunk.length;
    if (this.size - this.spilled <= HELD_LIMIT) return;
    this.spilled = this.size;
    await appendFile(this.file, Buffer.concat(this.held.splice(0)));
  }

  get digest(): string {
    return `sha1:${this.hash.copy().digest('hex')}`;
  }

  /** The body, after the bytes of `head`. */
  after(head: Buffer = Buffer.alloc(0)): Body {
    const { file, held, spilled } = this;
    if (spilled === 0) return bufferBody(Buffer.concat([head, ...held]));
    return {
      bytes: head,
      whole: false,
      async *stream() {
        yield head;
        yield* chunksOf(fileSource(file));
        yield* held;
      },
    };
  }

  async discard(): Promise<void> {
    if (this.spilled > 0) await rm(this.file, { force: true });
  }
}

export interface Exchange {
  url: URL;
  date: string;
  method: string;
  requestHeaders: Field[];
  /** Undefined if it is left out. */
  requestBody?: Buffer;
  address?: string;
  statusLine: string;
  responseHeaders: Field[];
  body: ReceivedBody;
}

/** The length is stated afresh, since chunk framing has been taken off. */
function headOf(firstLine: string, headers: Field[], length: number | undefined): Buffer {
  const kept = headers.filter(([name]) => !/^(?:content-length|transfer-encoding)$/i.test(name));
  if (length !== undefined) kept.push(['Content-Length', String(length)]);
  return Buffer.from(`${firstLine}\r\n${kept.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n`, 'latin1');
}

/** A response and its request. Given an earlier capture with the same body, the response is a revisit of it. */
export async function* recordsOf(exchange: Exchange, original?: { url: string; date: string }): AsyncGenerator<Buffer> {
  const { url, date, method, requestBody, body } = exchange;
  const fields = { 'WARC-Record-ID': newRecordId(), 'WARC-IP-Address': exchange.address };
  const head = headOf(exchange.statusLine, keptResponseHeaders(exchange.responseHeaders), body.size);
  if (original) {
    const reference = {
      'WARC-Profile': 'http://netpreserve.org/warc/1.1/revisit/identical-payload-digest',
      'WARC-Payload-Digest': `sha1:${indexDigest(body.digest)}`,
      'WARC-Refers-To-Target-URI': original.url,
      'WARC-Refers-To-Date': original.date,
    };
    yield warcRecord({ type: 'revisit', url: url.href, date, fields: { ...fields, ...reference } }, head);
  } else yield* streamWarcRecord({ type: 'response', url: url.href, date, fields }, body.after(head));

  const requestLine = `${method} ${url.pathname}${url.search} HTTP/1.1`;
  const request = headOf(requestLine, keptRequestHeaders(exchange.requestHeaders), requestBody?.length || undefined);
  const requestFields = {
    'WARC-Concurrent-To': fields['WARC-Record-ID'],
    'WARC-Truncated': requestBody ? undefined : 'unspecified',
  };
  yield warcRecord(
    { type: 'request', url: url.href, date, fields: requestFields },
    Buffer.concat([request, requestBody ?? Buffer.alloc(0)]),
  );
}
