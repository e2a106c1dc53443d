import { isUtf8 } from 'node:buffer';
import zlib from 'node:zlib';
import type { Entry } from 'yauzl';
import { type ByteSource, chunksOf, MIB, ReadAhead, sliceSource, startsWith } from './bytes.js';
import { pathText } from './file-names.js';
import { CorruptData, decoding, through } from './streams.js';

const LOCAL_HEADER = Buffer.from('PK\x03\x04', 'latin1');
const LOCAL_HEADER_SIZE = 30;
const STORED = 0;
const DEFLATED = 8;
const UTF8_FLAG = 0x800;
/** The systems, in an entry's "version made by", whose names are not in an MS-DOS code page: Unix and macOS. */
const UNIX_HOSTS = [3, 19];

/** It keeps nothing of the directory's buffers, since a ZIP may have a million entries. */
export class ZipEntry {
  readonly size: number;
  readonly compressedSize: number;
  readonly modified: Date;
  /** The Unix file mode, or 0 if the writer gave none. */
  readonly mode: number;
  readonly encrypted: boolean;
  private readonly legacyName?: Buffer;
  private readonly method: number;
  private readonly crc: number;
  private readonly headerAt: number;

  constructor(
    private readonly source: ByteSource,
    readonly name: string,
    entry: Entry,
  ) {
    this.size = entry.uncompressedSize;
    this.compressedSize = entry.compressedSize;
    this.modified = entry.getLastModDate({ timezone: 'UTC' });
    this.mode = entry.externalFileAttributes >>> 16;
    this.encrypted = entry.isEncrypted();
    this.legacyName = entry.fileNameRaw.toString() === name ? undefined : Buffer.from(entry.fileNameRaw);
    this.method = entry.compressionMethod;
    this.crc = entry.crc32;
    this.headerAt = entry.relativeOffsetOfLocalHeader;
  }

  /** The name as stored, which need not be UTF-8. */
  get rawName(): Buffer {
    return this.legacyName ?? Buffer.from(this.name);
  }

  /** Where the entry's bytes begin, if they are stored uncompressed. */
  async storedAt(): Promise<number | undefined> {
    return this.method === STORED ? this.dataStart() : undefined;
  }

  /** Throws `CorruptData` if the content is not what the directory says. */
  async *stream(): AsyncGenerator<Buffer> {
    const { name, method } = this;
    const stored = sliceSource(this.source, await this.dataStart(), this.compressedSize);
    if (method !== STORED && method !== DEFLATED)
      throw new CorruptData(`${name} uses ZIP compression method ${method}, which is not supported`);
    let size = 0;
    let crc = 0;
    for await (const chunk of method === STORED ? chunksOf(stored) : this.inflate(stored)) {
      size += chunk.length;
      if (size > this.size) throw new CorruptData(`${name} is larger than the ZIP directory says`);
      crc = zlib.crc32(chunk, crc);
      yield chunk;
    }
    if (size !== this.size || crc !== this.crc) throw new CorruptData(`${name} does not match its ZIP checksum`);
  }

  private inflate(stored: ByteSource): AsyncIterable<Buffer> {
    const { size } = this;
    // A stream costs more to set up than a small entry does to inflate.
    if (size <= MIB && stored.size <= 2 * MIB)
      return decoding(chunksOf(stored), async function* (input) {
        const options = { maxOutputLength: size + 1, chunkSize: Math.max(size + 1, zlib.constants.Z_MIN_CHUNK) };
        for await (const whole of input) yield zlib.inflateRawSync(whole, options);
      });
    return decoding(chunksOf(stored), (input) => through(input, zlib.createInflateRaw({ chunkSize: 256 * 1024 })));
  }

  private async dataStart(): Promise<number> {
    if (this.encrypted) throw new CorruptData(`${this.name} is encrypted`);
    const header = await this.source.read(this.headerAt, LOCAL_HEADER_SIZE);
    if (header.length === LOCAL_HEADER_SIZE && startsWith(header, LOCAL_HEADER)) {
      const start = this.headerAt + LOCAL_HEADER_SIZE + header.readUInt16LE(26) + header.readUInt16LE(28);
      if (start + this.compressedSize <= this.source.size) return start;
    }
    throw new CorruptData(`${this.name} is not where the ZIP directory says`);
  }
}

export const isZip = (start: Buffer): boolean => startsWith(start, LOCAL_HEADER);

/** Lists a ZIP or ZIP64 file from its central directory. Throws `CorruptData`. */
export async function* zipEntries(source: ByteSource): AsyncGenerator<ZipEntry> {
  const { default: yauzl } = await import('yauzl');
  const directory = new ReadAhead(source);
  let readError: unknown;
  class Reader extends yauzl.RandomAccessReader {
    override read(
      buffer: Buffer,
      offset: number,
      length: number,
      position: number,
      callback: (error: Error | null, bytesRead?: number) => void,
    ) {
      directory.read(position, length).then(
        (bytes) => callback(null, bytes.copy(buffer, offset)),
        (error) => {
          readError = error;
          callback(error);
        },
      );
    }
  }
  function nameOf({ fileNameRaw: raw, generalPurposeBitFlag, extraFields, versionMadeBy }: Entry): string {
    const fromUnix = UNIX_HOSTS.includes(versionMadeBy >> 8);
    // Many writers store UTF-8 without setting its flag.
    const flags = isUtf8(raw) ? UTF8_FLAG : generalPurposeBitFlag & ~UTF8_FLAG;
    const name =
      fromUnix && !extraFields.some(({ id }) => id === 0x7075)
        ? pathText(raw)
        : yauzl.getFileNameLowLevel(flags, raw, extraFields, true);
    // Some Windows programs separate folders with backslashes; elsewhere a backslash is part of a name.
    return fromUnix || name.includes('/') ? name : name.replaceAll('\\', '/');
  }
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), source.size, {
      autoClose: false,
      decodeStrings: false,
    });
    for await (const entry of zip.eachEntry()) yield new ZipEntry(source, nameOf(entry), entry);
  } catch (error) {
    throw readError ?? new CorruptData(`not a readable ZIP file (${(error as Error).message})`);
  }
}
