import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import { BUFFER_LIMIT } from './bytes.js';
import { contentOf, isFolder, type Member } from './tar-writer.js';

// Libraries take names as text. A package's names must stay the bytes that they are, so the records are written here.

const MAX_16 = 0xffff;
const MAX_32 = 0xffffffff;
const UTF8_FLAG = 0x800;
/** Version 4.5 of the format, which has ZIP64, made on Unix. */
const MADE_BY = 0x32d;

/** Little-endian numbers, each with its width in bytes. */
function fields(...values: [width: 1 | 2 | 4 | 8, value: number][]): Buffer {
  const bytes = Buffer.alloc(values.reduce((sum, [width]) => sum + width, 0));
  let at = 0;
  for (const [width, value] of values)
    at = width === 8 ? bytes.writeBigUInt64LE(BigInt(value), at) : bytes.writeUIntLE(value, at, width);
  return bytes;
}

function dosTime(modified: number): number {
  const date = new Date(Math.min(Math.max(modified, Date.UTC(1980, 0)), Date.UTC(2107, 11, 31)));
  const day = ((date.getUTCFullYear() - 1980) << 9) | ((date.getUTCMonth() + 1) << 5) | date.getUTCDate();
  return day * 0x10000 + ((date.getUTCHours() << 11) | (date.getUTCMinutes() << 5) | (date.getUTCSeconds() >> 1));
}

/** What a local header and a directory entry share, and the name and extra fields that end both. */
function describe({ name, size, modified }: Member, crc: number, wide: number[]): { shared: Buffer; tail: Buffer } {
  const seconds = Math.min(Math.max(0, Math.floor(modified / 1000)), 0x7fffffff);
  const extra = [fields([2, 0x5455], [2, 5], [1, 1], [4, seconds])];
  if (wide.length > 0) extra.push(fields([2, 1], [2, wide.length * 8]), ...wide.map((value) => fields([8, value])));
  const tail = Buffer.concat([name, ...extra]);
  const shared = fields(
    [2, wide.length > 0 ? 45 : 20],
    [2, isUtf8(name) ? UTF8_FLAG : 0],
    [2, 0],
    [4, dosTime(modified)],
    [4, crc],
    [4, Math.min(size, MAX_32)],
    [4, Math.min(size, MAX_32)],
    [2, name.length],
    [2, tail.length - name.length],
  );
  return { shared, tail };
}

function* endOfDirectory(count: number, size: number, start: number): Generator<Buffer> {
  if (count >= MAX_16 || size >= MAX_32 || start >= MAX_32) {
    yield fields(
      [4, 0x06064b50],
      [8, 44],
      [2, MADE_BY],
      [2, 45],
      [8, 0],
      [8, count],
      [8, count],
      [8, size],
      [8, start],
    );
    yield fields([4, 0x07064b50], [4, 0], [8, start + size], [4, 1]);
  }
  const [entries, length, offset] = [Math.min(count, MAX_16), Math.min(size, MAX_32), Math.min(start, MAX_32)];
  yield fields([4, 0x06054b50], [4, 0], [2, entries], [2, entries], [4, length], [4, offset], [2, 0]);
}

/** An uncompressed ZIP file, with ZIP64 where it is needed. A large member is read twice: first for its checksum. */
export async function* writeZip(members: AsyncIterable<Member> | Iterable<Member>): AsyncGenerator<Buffer> {
  // As text, since a small buffer keeps the whole of its pool alive.
  const directory: string[] = [];
  let offset = 0;
  for await (const member of members) {
    const { size } = member;
    const held: Buffer[] | undefined = size <= BUFFER_LIMIT ? [] : undefined;
    let crc = 0;
    for await (const chunk of contentOf(member)) {
      if (chunk.length > 0) crc = crc32(chunk, crc);
      held?.push(chunk);
    }
    const sizes = size >= MAX_32 ? [size, size] : [];
    const local = describe(member, crc, sizes);
    const header = Buffer.concat([fields([4, 0x04034b50]), local.shared, local.tail]);
    yield header;
    yield* held ?? contentOf(member);
    const { shared, tail } = offset >= MAX_32 ? describe(member, crc, [...sizes, offset]) : local;
    const attributes = isFolder(member) ? 0o40755 * 0x10000 + 0x10 : 0o100644 * 0x10000;
    const place = fields([2, 0], [2, 0], [2, 0], [4, attributes], [4, Math.min(offset, MAX_32)]);
    directory.push(Buffer.concat([fields([4, 0x02014b50], [2, MADE_BY]), shared, place, tail]).toString('latin1'));
    offset += header.length + size;
  }
  let size = 0;
  for (const entry of directory) {
    size += entry.length;
    yield Buffer.from(entry, 'latin1');
  }
  yield* endOfDirectory(directory.length, size, offset);
}
