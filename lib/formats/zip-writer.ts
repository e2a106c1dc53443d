import { isUtf8 } from 'node:buffer';
import zlib from 'node:zlib';
import { through } from './streams.js';

// Libraries write a whole ZIP file in one process and hold its directory in memory. Here entries are written by many
// steps, and the directory streams.

/** What the central directory says of an entry. */
export interface ZipRecord {
  /** A folder's ends in a slash. */
  name: string;
  /** `latin1` gives a byte for each character, for a name that need not be UTF-8. */
  encoding?: 'latin1';
  date: string;
  deflated: boolean;
  /** Its sizes follow its data. */
  streamed: boolean;
  crc: number;
  size: number;
  stored: number;
  offset: number;
}

const MOST = 0xffffffff;
const ZIP64_VERSION = 45;
const UNIX = 3 << 8;
const REGULAR_FILE = 0o100644 * 0x10000;
const FOLDER = 0o40755 * 0x10000 + 0x10;

/** Little-endian numbers, each given as `[bytes, value]`. */
function numbers(...fields: [bytes: 2 | 4 | 8, value: number][]): Buffer {
  const buffer = Buffer.alloc(fields.reduce((sum, [bytes]) => sum + bytes, 0));
  let at = 0;
  for (const [bytes, value] of fields)
    at = bytes === 8 ? buffer.writeBigUInt64LE(BigInt(value), at) : buffer.writeUIntLE(value, at, bytes);
  return buffer;
}

function dosTime(text: string): number {
  const date = new Date(Math.min(Math.max(Date.parse(text), Date.UTC(1980, 0)), Date.UTC(2107, 0)));
  const day = ((date.getUTCFullYear() - 1980) << 9) | ((date.getUTCMonth() + 1) << 5) | date.getUTCDate();
  return day * 0x10000 + ((date.getUTCHours() << 11) | (date.getUTCMinutes() << 5) | (date.getUTCSeconds() >> 1));
}

/** The fields that the local header and the directory share, with the ZIP64 field for the `large` numbers. */
function description(
  record: ZipRecord,
  sizes: number[],
  large: number[],
): { fields: Buffer; name: Buffer; extra: Buffer } {
  const name = Buffer.from(record.name, record.encoding);
  const extra =
    large.length > 0
      ? numbers([2, 1], [2, large.length * 8], ...large.map((value): [8, number] => [8, value]))
      : Buffer.alloc(0);
  const fields = numbers(
    [2, record.streamed || large.length > 0 ? ZIP64_VERSION : 20],
    [2, (record.streamed ? 8 : 0) | (isUtf8(name) ? 0x800 : 0)],
    [2, record.deflated ? 8 : 0],
    [4, dosTime(record.date)],
    [4, record.crc],
    ...sizes.map((size): [4, number] => [4, Math.min(size, MOST)]),
    [2, name.length],
    [2, extra.length],
  );
  return { fields, name, extra };
}

function localHeader(record: ZipRecord): Buffer {
  const { fields, name, extra } = record.streamed
    ? description(record, [MOST, MOST], [0, 0])
    : description(record, [record.stored, record.size], record.size >= MOST ? [record.size, record.stored] : []);
  return Buffer.concat([numbers([4, 0x04034b50]), fields, name, extra]);
}

function directoryEntry(record: ZipRecord): Buffer {
  const { size, stored, offset } = record;
  const { fields, name, extra } = description(
    record,
    [stored, size],
    [size, stored, offset].filter((value) => value >= MOST),
  );
  const mode = record.name.endsWith('/') ? FOLDER : REGULAR_FILE;
  const rest = numbers([2, 0], [2, 0], [2, 0], [4, mode], [4, Math.min(offset, MOST)]);
  return Buffer.concat([numbers([4, 0x02014b50], [2, UNIX | ZIP64_VERSION]), fields, rest, name, extra]);
}

/** Writes a ZIP file, or a stretch of one. Every byte that it gives must be written, in order. */
export class ZipWriter {
  constructor(public length = 0) {}

  async *entry(
    name: string,
    date: string,
    content: Buffer | AsyncIterable<Buffer>,
    deflated: boolean,
  ): AsyncGenerator<Buffer, ZipRecord> {
    const streamed = !Buffer.isBuffer(content);
    const record: ZipRecord = { name, date, deflated, streamed, crc: 0, size: 0, stored: 0, offset: this.length };
    if (Buffer.isBuffer(content)) {
      const data = deflated ? zlib.deflateRawSync(content) : content;
      Object.assign(record, { crc: zlib.crc32(content), size: content.length, stored: data.length });
      yield this.counted(Buffer.concat([localHeader(record), data]));
      return record;
    }
    yield this.counted(localHeader(record));
    async function* measured(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        if (chunk.length === 0) continue;
        record.crc = zlib.crc32(chunk, record.crc);
        record.size += chunk.length;
        yield chunk;
      }
    }
    for await (const chunk of deflated ? through(measured(content), zlib.createDeflateRaw()) : measured(content)) {
      record.stored += chunk.length;
      yield this.counted(chunk);
    }
    yield this.counted(numbers([4, 0x08074b50], [4, record.crc], [8, record.stored], [8, record.size]));
    return record;
  }

  /** Stores content whose size and checksum are known, as even a reader that cannot seek needs them to be. */
  async *known(
    facts: Pick<ZipRecord, 'name' | 'encoding' | 'date' | 'size' | 'crc'>,
    content: AsyncIterable<Buffer> | Iterable<Buffer>,
  ): AsyncGenerator<Buffer, ZipRecord> {
    const record: ZipRecord = { ...facts, deflated: false, streamed: false, stored: facts.size, offset: this.length };
    yield this.counted(localHeader(record));
    for await (const chunk of content) yield this.counted(chunk);
    return record;
  }

  async *directory(batches: AsyncIterable<ZipRecord[]> | Iterable<ZipRecord[]>): AsyncGenerator<Buffer> {
    const start = this.length;
    let count = 0;
    for await (const records of batches) {
      count += records.length;
      yield this.counted(Buffer.concat(records.map(directoryEntry)));
    }
    const size = this.length - start;
    if (count >= 0xffff || this.length >= MOST) {
      const versions = numbers([2, UNIX | ZIP64_VERSION], [2, ZIP64_VERSION]);
      yield Buffer.concat([
        numbers([4, 0x06064b50], [8, 44]),
        versions,
        numbers([8, 0], [8, count], [8, count], [8, size], [8, start]),
      ]);
      yield numbers([4, 0x07064b50], [4, 0], [8, this.length], [4, 1]);
    }
    const entries = Math.min(count, 0xffff);
    yield numbers(
      [4, 0x06054b50],
      [4, 0],
      [2, entries],
      [2, entries],
      [4, Math.min(size, MOST)],
      [4, Math.min(start, MOST)],
      [2, 0],
    );
  }

  private counted(bytes: Buffer): Buffer {
    this.length += bytes.length;
    return bytes;
  }
}
