import zlib from 'node:zlib';
import { BUFFER_LIMIT, type ByteSource, chunksOf, MIB, NO_BYTES, ReadAhead, sliceSource } from '../bytes.js';
import { CorruptData, through } from '../streams.js';
import { isZip } from '../zip.js';
import { type Codec, codecOf, gzip } from './codecs.js';
import { Inflater } from './inflater.js';
import { MemberReader } from './members.js';
import { afterPadding, findRecord, readPlainRecords } from './plain.js';
import { type ArchiveRecord, type DamageReport, opensWarcRecord, parseRecordHead, skipPadding } from './record.js';
import { openWacz } from './wacz.js';

export interface ReadOptions {
  report: DamageReport;
  /** Stores bytes that are needed only while the file is being read. */
  scratch(name: string, bytes: AsyncIterable<Buffer>): Promise<ByteSource>;
  /** Stores the seekable copy of a part of the file that cannot be read by range. */
  keepCopy(name: string, bytes: AsyncIterable<Buffer>): Promise<ByteSource>;
}

/** How far into a file its first record is looked for, when the file does not begin with one. */
const SEARCH_LIMIT = 4 * MIB;

const ignore: DamageReport = () => {};

/** Where the records of a WARC or ARC file begin, and how they are compressed. Undefined for any other file. */
async function findLayout(file: ByteSource): Promise<{ start: number; codec?: Codec } | undefined> {
  const source = new ReadAhead(file, Math.min(file.size, SEARCH_LIMIT));
  const start = await afterPadding(source, 0);
  const first = await source.read(start, 64 * 1024);
  if (opensWarcRecord(first) || parseRecordHead(first)) return { start };
  // A tar or ZIP file that holds an archive is not itself a damaged one.
  if (isZip(first) || first.toString('latin1', 257, 262) === 'ustar') return undefined;
  const codec = codecOf(first, file);
  if (codec) {
    if (parseRecordHead((await codec.decode?.(source, start, new Inflater()))?.data ?? NO_BYTES))
      return { start, codec };
    for await (const chunk of new MemberReader(new ReadAhead(file), codec, ignore).content(
      start,
      start + SEARCH_LIMIT,
    )) {
      const data = chunk.subarray(skipPadding(chunk));
      if (opensWarcRecord(data) || parseRecordHead(data)) return { start, codec };
      if (data.toString('latin1', 257, 262) === 'ustar') return undefined;
      if (data.length > 0) break;
    }
  }
  if ((await new MemberReader(source, codec ?? gzip, ignore).findMember(start + 1)) < source.size)
    return { start, codec: codec ?? gzip };
  // Text that quotes a record is no archive: a damaged beginning is binary, or what is left of a head.
  const record = await findRecord(source, start, 'WARC');
  const before = await source.read(start, record - start);
  return record < source.size && (before.length <= 3 || before.includes(0) || before.includes('\r\nWARC-'))
    ? { start }
    : undefined;
}

export async function isWebArchive(file: ByteSource): Promise<boolean> {
  if (!isZip(await file.read(0, 4))) return (await findLayout(file)) !== undefined;
  return openWacz(file).then(Boolean, (error) => (error instanceof CorruptData ? false : Promise.reject(error)));
}

/** Compresses plain records again, one member each. No byte is left out, so damage is still found in the copy. */
async function* repack(plain: ByteSource): AsyncGenerator<Buffer> {
  async function* member(start: number, end: number) {
    if (end - start > BUFFER_LIMIT) yield* through(chunksOf(plain, start, end), zlib.createGzip());
    else if (end > start) yield zlib.gzipSync(await plain.read(start, end - start));
  }
  let start = 0;
  for await (const { offset } of readPlainRecords(new ReadAhead(plain), 0, ignore)) {
    yield* member(start, offset);
    start = offset;
  }
  yield* member(start, plain.size);
}

/** Deflate expands at most about 1,032 times; zstd has no such bound, and a copy could fill the disk. */
async function* boundedExpansion(bytes: AsyncIterable<Buffer>, storedSize: number, report: (cause: string) => void) {
  let room = storedSize * 1100 + 64 * MIB;
  for await (const chunk of bytes) {
    room -= chunk.length;
    if (room < 0) return report('the file expands more than 1,100 times; the rest was not read');
    yield chunk;
  }
}

/** `base` is the offset of `file` within the container, or within the copy named `copy`. */
async function* readWarcOrArc(
  file: ByteSource,
  options: ReadOptions,
  base = 0,
  copy?: string,
): AsyncGenerator<ArchiveRecord> {
  const report: DamageReport = (offset, cause) => options.report(base + offset, cause);
  const layout = await findLayout(file);
  if (!layout) return file.size > 0 ? report(0, 'this part of the WACZ is neither WARC nor ARC') : undefined;
  const source = new ReadAhead(file);
  const members = layout.codec && new MemberReader(source, layout.codec, report);
  const records = members ? members.records(layout.start, false) : readPlainRecords(source, layout.start, report);
  let next = await records.next();
  for (; !next.done; next = await records.next()) {
    next.value.offset += base;
    next.value.copy = copy;
    yield next.value;
  }
  if (!members || typeof next.value !== 'number') return;
  const from = next.value;
  const name = `${copy ?? 'copy'}-${base + from}`;
  const plain = await options.scratch(
    name,
    boundedExpansion(members.content(from), file.size, (cause) => report(from, cause)),
  );
  const seekable = new ReadAhead(await options.keepCopy(name, repack(plain)));
  const reportInCopy: DamageReport = (offset, cause) =>
    report(from, `${cause} (at byte ${offset} of the seekable copy)`);
  for await (const record of new MemberReader(seekable, gzip, reportInCopy).records(0, true))
    yield { ...record, copy: name };
}

async function* untilCorrupt(bytes: AsyncIterable<Buffer>, report: DamageReport): AsyncGenerator<Buffer> {
  try {
    yield* bytes;
  } catch (error) {
    if (!(error instanceof CorruptData)) throw error;
    report(0, error.message);
  }
}

/**
 * Every record of a WARC, ARC or WACZ file that `isWebArchive` accepts. Damage is reported and passed over.
 * A record's buffers are used again for the next: copy what must outlast it.
 */
export async function* readArchive(file: ByteSource, options: ReadOptions): AsyncGenerator<ArchiveRecord> {
  const wacz = isZip(await file.read(0, 4)) ? await openWacz(file) : undefined;
  if (!wacz) return yield* readWarcOrArc(file, options);
  for await (const fault of wacz.verify()) options.report(0, fault);
  for (const [index, entry] of wacz.archives.entries()) {
    const offset = await entry
      .storedAt()
      .catch((error) => (error instanceof CorruptData ? undefined : Promise.reject(error)));
    // A zstd record needs the dictionary at the head of its own file, so that file cannot stay inside the ZIP.
    if (offset !== undefined && !entry.name.toLowerCase().endsWith('.zst')) {
      yield* readWarcOrArc(sliceSource(file, offset, entry.size), options, offset);
    } else {
      const name = `entry${index}`;
      const report: DamageReport = (at, cause) => options.report(at, `${cause} (in ${entry.name})`);
      yield* readWarcOrArc(
        await options.keepCopy(name, untilCorrupt(entry.stream(), report)),
        { ...options, report },
        0,
        name,
      );
    }
  }
}

/** The record at a place that `readArchive` gave. `near` may buffer the surroundings; `file` is the whole file. */
export async function readRecordAt(
  file: ByteSource,
  offset: number,
  length: number,
  near = file,
): Promise<ArchiveRecord | undefined> {
  const source = new ReadAhead(near, offset + length);
  const codec = codecOf(await source.read(offset, 8), file);
  const records = codec
    ? new MemberReader(source, codec, ignore).records(offset, true)
    : readPlainRecords(source, offset, ignore);
  const first = await records.next();
  return first.done ? undefined : first.value;
}
