import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import zlib from 'node:zlib';
import { type ByteSource, chunksOf, sliceSource, startsWith } from './bytes.js';
import { CorruptData, decoding, through } from './streams.js';

export interface ZipEntry {
  name: string;
  /** The name as stored, which need not be UTF-8. */
  rawName: Buffer;
  size: number;
  modified: Date;
  /** The Unix file mode, or 0 if the writer gave none. */
  mode: number;
  /** Where the entry's bytes begin, if they are stored uncompressed. */
  storedAt(): Promise<number | undefined>;
  /** Throws `CorruptData` if the content is not what the directory says. */
  stream(): AsyncIterable<Buffer>;
}

export const isZip = (start: Buffer): boolean => startsWith(start, Buffer.from('PK\x03\x04', 'latin1'));

/** Lists a ZIP or ZIP64 file from its central directory. Throws `CorruptData`. */
export async function* zipEntries(source: ByteSource): AsyncGenerator<ZipEntry> {
  const { default: yauzl } = await import('yauzl');
  let readError: unknown;
  class Reader extends yauzl.RandomAccessReader {
    override _readStreamForRange(start: number, end: number) {
      const stream = Readable.from(chunksOf(source, start, Math.min(end, source.size)), { objectMode: false });
      return stream.on('error', (error) => {
        if (error.name !== 'AbortError') readError = error;
      });
    }
  }
  const blame = (error: unknown) =>
    readError ?? new CorruptData(`not a readable ZIP file (${(error as Error).message})`);
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), source.size, {
      autoClose: false,
      decodeStrings: false,
    });
    for await (const entry of zip.eachEntry()) {
      const rawName = entry.fileNameRaw;
      // Many writers store UTF-8 without setting its flag.
      const flags = entry.generalPurposeBitFlag | (isUtf8(rawName) ? 0x800 : 0);
      const name = yauzl.getFileNameLowLevel(flags, rawName, entry.extraFields, false);
      const dataStart = async () => {
        if (entry.isEncrypted()) throw new CorruptData(`${name} is encrypted`);
        const header = await zip
          .readLocalFileHeaderPromise(entry, { minimal: true })
          .catch((error) => Promise.reject(blame(error)));
        return header.fileDataStart;
      };
      yield {
        name,
        rawName,
        size: entry.uncompressedSize,
        modified: entry.getLastModDate({ timezone: 'UTC' }),
        mode: entry.externalFileAttributes >>> 16,
        storedAt: async () => (entry.compressionMethod === 0 ? dataStart() : undefined),
        async *stream() {
          const method = entry.compressionMethod;
          if (method !== 0 && method !== 8)
            throw new CorruptData(`${name} uses ZIP compression method ${method}, which is not supported`);
          const stored = chunksOf(sliceSource(source, await dataStart(), entry.compressedSize));
          let size = 0;
          let crc = 0;
          for await (const chunk of method === 0
            ? stored
            : decoding(stored, (input) => through(input, zlib.createInflateRaw({ chunkSize: 256 * 1024 })))) {
            size += chunk.length;
            if (size > entry.uncompressedSize) throw new CorruptData(`${name} is larger than the ZIP directory says`);
            crc = zlib.crc32(chunk, crc);
            yield chunk;
          }
          if (size !== entry.uncompressedSize || crc !== entry.crc32)
            throw new CorruptData(`${name} does not match its ZIP checksum`);
        },
      };
    }
  } catch (error) {
    throw blame(error);
  }
}
