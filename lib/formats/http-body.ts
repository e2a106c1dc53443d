import zlib from 'node:zlib';
import { type Body, BUFFER_LIMIT, bufferBody, startsWith, streamBody } from './bytes.js';
import type { Fields } from './fields.js';
import { CorruptData, decoding, through } from './streams.js';
import { unzstd, ZSTD_MAGIC } from './zstd.js';

export interface DecodedBody extends Body {
  /** Why decoding stopped early. The bytes up to there are kept. */
  fault?: string;
}

interface Coding {
  /** Headers often name a coding that the stored bytes do not have, so the bytes decide. */
  fits(bytes: Buffer): boolean;
  /** Decodes a whole body in one call, or throws. */
  decode?(bytes: Buffer): Buffer;
  stream(input: AsyncIterable<Buffer>): AsyncIterable<Buffer>;
  /** The coding has no signature, so only a clean decoding shows that it applies. */
  unmarked?: boolean;
}

const CHUNK_LINE = /^([\da-f]{1,12})[ \t]*(?:;[^\n]*)?\r?\n$/i;

/** Removes chunk framing from a body, one piece of it at a time. */
class Dechunker {
  chunks = 0;
  finished = false;
  private remaining = 0;
  private line = '';

  *push(bytes: Buffer): Generator<Buffer> {
    for (let offset = 0; offset < bytes.length && !this.finished; ) {
      if (this.remaining > 0) {
        const data = bytes.subarray(offset, offset + this.remaining);
        this.remaining -= data.length;
        offset += data.length;
        yield data;
        continue;
      }
      const end = bytes.indexOf(10, offset) + 1 || bytes.length;
      if (this.line.length + end - offset > 4096) throw new CorruptData('bad chunk size');
      this.line += bytes.toString('latin1', offset, end);
      offset = end;
      if (!this.line.endsWith('\n')) return;
      const line = this.line;
      this.line = '';
      if (this.chunks > 0 && line.trim() === '') continue;
      const size = CHUNK_LINE.exec(line)?.[1];
      if (!size) throw new CorruptData('bad chunk size');
      this.remaining = Number.parseInt(size, 16);
      this.finished = this.remaining === 0;
      this.chunks++;
    }
  }
}

const chunked: Coding = {
  fits(bytes) {
    const firstLine = bytes.toString('latin1', 0, bytes.subarray(0, 4096).indexOf(10) + 1);
    const size = Number.parseInt(CHUNK_LINE.exec(firstLine)?.[1] ?? '', 16);
    const rest = bytes.subarray(firstLine.length + size, firstLine.length + size + 64).toString('latin1');
    // A text may begin with a line that reads as a number; framing also has CRLF, and a size after its first chunk.
    if (size === 0) return /^(?:\r?\n)*$|^[\w-]+:/.test(rest);
    if (!(size > 0)) return false;
    if (rest !== '') return /^\r?\n(?:[\da-f]+[ \t]*(?:[;\r\n]|$)|$)/i.test(rest);
    // The first chunk is cut short, or runs past the buffer.
    const opening = bytes.toString('latin1', firstLine.length, firstLine.length + 64);
    return firstLine.endsWith('\r\n') && (bytes.length > BUFFER_LIMIT / 2 || /^\s*[<{]|[\0-\x08]/.test(opening));
  },
  decode: (bytes) => Buffer.concat([...new Dechunker().push(bytes)]),
  async *stream(input) {
    const dechunker = new Dechunker();
    for await (const bytes of input) yield* dechunker.push(bytes);
  },
};

const SYNC = { maxOutputLength: BUFFER_LIMIT, chunkSize: 64 * 1024 };

function zlibCoding(
  fits: Coding['fits'],
  decode: (bytes: Buffer, options: typeof SYNC) => Buffer,
  create: () => zlib.Gunzip,
): Coding {
  return { fits, decode: (bytes) => decode(bytes, SYNC), stream: (input) => through(input, create()) };
}

const gzip = zlibCoding((bytes) => bytes[0] === 0x1f && bytes[1] === 0x8b, zlib.gunzipSync, zlib.createGunzip);
const hasZlibHeader = (bytes: Buffer) =>
  bytes.length > 2 && (bytes.readUInt8(0) & 0x8f) === 8 && bytes.readUInt16BE(0) % 31 === 0;
const deflate = zlibCoding(hasZlibHeader, zlib.inflateSync, zlib.createInflate);

/** Ordinary text can begin like a short, complete stream; a real one uses all of its bytes, or at least expands. */
function unmarkedCoding(decode: (bytes: Buffer, options: typeof SYNC) => Buffer, create: () => zlib.Gunzip): Coding {
  const decodeAll = (bytes: Buffer) => {
    const result = decode(bytes, { ...SYNC, info: true } as typeof SYNC) as unknown as {
      buffer: Buffer;
      engine: zlib.Gunzip;
    };
    return result.engine.bytesWritten === bytes.length || result.buffer.length > bytes.length ? result.buffer : bytes;
  };
  return { ...zlibCoding(() => true, decodeAll, create), unmarked: true };
}

const CODINGS: Record<string, Coding[]> = {
  gzip: [gzip],
  'x-gzip': [gzip],
  deflate: [deflate, gzip, unmarkedCoding(zlib.inflateRawSync, zlib.createInflateRaw)],
  br: [unmarkedCoding(zlib.brotliDecompressSync, zlib.createBrotliDecompress)],
  zstd: [{ fits: (bytes) => startsWith(bytes, ZSTD_MAGIC), stream: unzstd }],
};

/** The most that one coding may expand a body to. */
const DECODED_LIMIT = 4 * 2 ** 30;

async function undo(body: DecodedBody, name: string, coding: Coding): Promise<DecodedBody> {
  if (body.whole && coding.decode) {
    try {
      return { ...bufferBody(coding.decode(body.bytes)), fault: body.fault };
    } catch {
      // Too large, cut short or not so encoded: the stream below tells which.
    }
  }
  let fault = body.fault;
  const decoded = await streamBody(async function* () {
    let size = 0;
    try {
      for await (const chunk of decoding(body.stream(), coding.stream)) {
        size += chunk.length;
        if (size > DECODED_LIMIT && coding !== chunked) throw new CorruptData('it expands past 4 GiB');
        yield chunk;
      }
    } catch (error) {
      // Past the buffered part nobody is left to read `fault`, so the reader must learn of it by the error.
      if (!(error instanceof CorruptData) || size > BUFFER_LIMIT) throw error;
      fault ??= `the ${name} body cannot be decoded to its end (${error.message})`;
    }
  });
  const gaveTooLittle = decoded.bytes.length <= (coding.unmarked ? body.bytes.length : 0);
  if (fault && decoded.whole && gaveTooLittle) return coding.unmarked ? body : { ...body, fault };
  return { ...decoded, fault };
}

const namesIn = (fields: Fields, header: string): string[] =>
  fields.all(header).flatMap((value) =>
    value
      .toLowerCase()
      .split(',')
      .map((name) => name.trim()),
  );

/** The body with its chunk framing removed and its content coding kept. The same object if it has no framing. */
export async function dechunk(fields: Fields, stored: Body): Promise<DecodedBody> {
  const isChunked = namesIn(fields, 'transfer-encoding').includes('chunked') && chunked.fits(stored.bytes);
  return isChunked ? undo(stored, 'chunked', chunked) : stored;
}

/** Removes the codings of a body that `dechunk` gave. Its `stream` is that of the input if none really applied. */
export async function decompress(fields: Fields, entity: DecodedBody): Promise<DecodedBody> {
  let body = entity;
  const names = [...namesIn(fields, 'content-encoding'), ...namesIn(fields, 'transfer-encoding')];
  for (const name of names.reverse().slice(0, 4)) {
    const coding = Object.hasOwn(CODINGS, name) ? CODINGS[name]?.find(({ fits }) => fits(body.bytes)) : undefined;
    if (coding && body.bytes.length > 0) body = await undo(body, name, coding);
  }
  return body;
}
