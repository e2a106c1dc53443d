import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';
import { BUFFER_LIMIT, type ByteSource, bufferSource, chunksOf, MIB, sliceStream, startsWith } from '../bytes.js';
import { CorruptData, decoding, through } from '../streams.js';
import { unzstd, ZSTD_MAGIC } from '../zstd.js';
import type { Inflater } from './inflater.js';

/** Record-at-a-time compression. A member is a gzip member or a zstd frame. */
export interface Codec {
  name: string;
  magic: Buffer;
  /** Decodes in one call a small, sound member. Any other is left to `stream`. */
  decode?(source: ByteSource, offset: number, inflater: Inflater): Promise<{ data: Buffer; end: number } | undefined>;
  /** Decodes the member at `offset` and returns its end. Throws `CorruptData`. */
  stream(source: ByteSource, offset: number): AsyncGenerator<Buffer, number>;
}

/** The length of the gzip header that `input` begins with, or 0. */
export function gzipHeaderLength(input: Buffer): number {
  const flags = input[3] ?? 0xff;
  if (input.length < 12 || !startsWith(input, gzip.magic) || flags & 0xe0) return 0;
  let length = flags & 4 ? 12 + input.readUInt16LE(10) : 10;
  for (const textFlag of [8, 16]) {
    if (flags & textFlag) length = input.indexOf(0, length) + 1 || Infinity;
  }
  length += flags & 2;
  return length < input.length ? length : 0;
}

const trailerMatches = (trailer: Buffer, crc: number, size: number): boolean =>
  trailer.length >= 8 && trailer.readUInt32LE(0) === crc && trailer.readUInt32LE(4) === size % 2 ** 32;

export const gzip: Codec = {
  name: 'gzip member',
  magic: Buffer.from([0x1f, 0x8b, 0x08]),

  async decode(source, offset, inflater) {
    // The next member's magic shows where this one probably ends, and so how much to read and what size to expect.
    let input = await source.read(offset, 64 * 1024);
    let next = input.indexOf(gzip.magic, 18);
    for (let window = 256 * 1024; next < 0 && window <= 4 * MIB && offset + input.length < source.size; window *= 4) {
      const searched = input.length - 2;
      input = await source.read(offset, window);
      next = input.indexOf(gzip.magic, searched);
    }
    const header = gzipHeaderLength(input);
    if (header === 0) return undefined;
    const likelySize = input.readUInt32LE((next < 0 ? input.length : next) - 4);
    const inflated = inflater.inflate(input.subarray(header), likelySize < BUFFER_LIMIT ? likelySize : 0);
    if (!inflated) return undefined;
    const { data } = inflated;
    const end = header + inflated.used;
    return trailerMatches(input.subarray(end), zlib.crc32(data), data.length)
      ? { data, end: offset + end + 8 }
      : undefined;
  },

  async *stream(source, offset) {
    const header = gzipHeaderLength(await source.read(offset, 128 * 1024));
    if (header === 0) throw new CorruptData('no valid header');
    const inflater = zlib.createInflateRaw({ chunkSize: 256 * 1024 });
    let crc = 0;
    let size = 0;
    for await (const chunk of decoding(chunksOf(source, offset + header), (input) => through(input, inflater))) {
      crc = zlib.crc32(chunk, crc);
      size += chunk.length;
      yield chunk;
    }
    const end = offset + header + inflater.bytesWritten;
    const trailer = await source.read(end, 8);
    if (trailer.length < 8) throw new CorruptData(CUT_SHORT);
    if (!trailerMatches(trailer, crc, size)) throw new CorruptData('wrong checksum');
    return end + 8;
  },
};

/** zlib's words for input that ends too soon. */
export const CUT_SHORT = 'unexpected end of file';

const isSkippableFrame = (bytes: Buffer): boolean => bytes.length >= 8 && bytes.readUInt32LE(0) >>> 4 === 0x184d2a5;
const DICTIONARY_FRAME = Buffer.from([0x5d, 0x2a, 0x4d, 0x18]);

/** Follows the block headers of a frame to its end (RFC 8878, section 3.1). */
async function endOfFrame(source: ByteSource, offset: number): Promise<number> {
  const start = await source.read(offset, 8);
  if (isSkippableFrame(start)) return offset + 8 + start.readUInt32LE(4);
  if (!startsWith(start, ZSTD_MAGIC)) throw new CorruptData('no valid header');
  const descriptor = start[4] ?? 0;
  const singleSegment = (descriptor >> 5) & 1;
  const sizeBytes = [singleSegment, 2, 4, 8][descriptor >> 6] ?? 0;
  let end = offset + 5 + (1 - singleSegment) + ([0, 1, 2, 4][descriptor & 3] ?? 0) + sizeBytes;
  for (;;) {
    const bytes = await source.read(end, 3);
    if (bytes.length < 3) return Infinity;
    const block = bytes.readUIntLE(0, 3);
    end += 3 + (((block >> 1) & 3) === 1 ? 1 : block >> 3);
    if (block & 1) return end + (descriptor & 4);
  }
}

async function readDictionary(file: ByteSource): Promise<Buffer | undefined> {
  const start = await file.read(0, 8);
  if (!isSkippableFrame(start) || !startsWith(start, DICTIONARY_FRAME)) return undefined;
  const stored = await file.read(8, Math.min(start.readUInt32LE(4), BUFFER_LIMIT));
  if (!startsWith(stored, ZSTD_MAGIC)) return stored;
  return buffer(sliceStream(decoding(chunksOf(bufferSource(stored)), unzstd), 0, BUFFER_LIMIT));
}

function zstd(file: ByteSource): Codec {
  let dictionary: Promise<Buffer | undefined> | undefined;
  return {
    name: 'zstd frame',
    magic: ZSTD_MAGIC,
    async *stream(source, offset) {
      const skippable = isSkippableFrame(await source.read(offset, 8));
      const end = await endOfFrame(source, offset);
      dictionary ??= readDictionary(file);
      const words = await dictionary;
      if (!skippable)
        yield* decoding(chunksOf(source, offset, Math.min(end, source.size)), (input) => unzstd(input, words));
      if (end > source.size) throw new CorruptData(CUT_SHORT);
      return end;
    },
  };
}

/** The codec of the member that `start` is the beginning of. `file` is the whole file, for zstd's dictionary. */
export function codecOf(start: Buffer, file: ByteSource): Codec | undefined {
  if (startsWith(start, gzip.magic)) return gzip;
  return startsWith(start, ZSTD_MAGIC) || isSkippableFrame(start) ? zstd(file) : undefined;
}
