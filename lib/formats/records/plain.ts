import { type ByteSource, MIB, sourceBody } from '../bytes.js';
import { HEAD_LIMIT } from '../fields.js';
import {
  type ArchiveRecord,
  type DamageReport,
  LINE_LIMIT,
  opensWarcRecord,
  parseRecordHead,
  type RecordHead,
  recordStarts,
  skipPadding,
} from './record.js';

export async function afterPadding(source: ByteSource, start: number): Promise<number> {
  for (let offset = start; ; ) {
    const bytes = await source.read(offset, 4096);
    const padding = skipPadding(bytes);
    offset += padding;
    if (padding < bytes.length || bytes.length === 0) return offset;
  }
}

/** The offset of the first sound record head from `start` on, or the end of the source. */
export async function findRecord(source: ByteSource, start: number, format: string): Promise<number> {
  for (let offset = start, window = 8192; offset < source.size; offset += window, window = Math.min(window * 4, MIB)) {
    // One byte of overlap backwards shows whether the first one begins a line.
    const from = Math.max(0, offset - 1);
    const bytes = await source.read(from, window + HEAD_LIMIT);
    const text = bytes.toString('latin1', 0, window + LINE_LIMIT);
    const places = Array.from(text.matchAll(recordStarts(format)), ({ index }) => index);
    // A head ends before the next begins, which keeps a run of false starts from being searched again and again.
    const found = places.find(
      (place, index) => from + place >= start && parseRecordHead(bytes.subarray(place, places[index + 1])),
    );
    if (found !== undefined) return from + found;
  }
  return source.size;
}

/** Whether what follows `end` shows that a block really ends there. */
async function endsBlock(source: ByteSource, end: number, format: string): Promise<boolean> {
  if (!(end <= source.size)) return false;
  const next = await afterPadding(source, end);
  if (next >= source.size) return true;
  const following = await source.read(next, LINE_LIMIT);
  if (format === 'ARC') return parseRecordHead(following) !== undefined;
  return opensWarcRecord(following) || (await source.read(end, 4)).toString('latin1') === '\r\n\r\n';
}

/** Where a block with a wrong length ends: just before the next record's separator. */
async function guessBlockEnd(
  source: ByteSource,
  start: number,
  head: RecordHead,
): Promise<{ end: number; next: number; cause: string }> {
  const next = await findRecord(source, start, head.format);
  const tail = (await source.read(Math.max(start, next - 4), Math.min(4, next - start))).toString('latin1');
  const separator = (head.format === 'ARC' ? /\n$/ : /\r\n\r\n$|\n\n$/).exec(tail)?.[0].length ?? 0;
  const end = next - separator;
  const found = end - start;
  if (Number.isNaN(head.declaredLength)) return { end, next, cause: 'the record has no valid Content-Length' };
  if (next === source.size && found < head.declaredLength && separator === 0) {
    return { end, next, cause: `the record is cut short: ${found} of ${head.declaredLength} bytes are there` };
  }
  return { end, next, cause: `the record declares ${head.declaredLength} bytes but holds ${found}` };
}

/** Reads uncompressed records from `start` to the end of the source, going on after any damage. */
export async function* readPlainRecords(
  source: ByteSource,
  start: number,
  report: DamageReport,
): AsyncGenerator<ArchiveRecord> {
  let format = 'WARC';
  for (
    let offset = await afterPadding(source, start);
    offset < source.size;
    offset = await afterPadding(source, offset)
  ) {
    const head = parseRecordHead(await source.read(offset, HEAD_LIMIT));
    if (!head) {
      const next = await findRecord(source, offset + 1, format);
      report(offset, `${next - offset} bytes are not a record`);
      offset = next;
      continue;
    }
    format = head.format;
    const blockStart = offset + head.bytes.length;
    let end = blockStart + head.declaredLength;
    let block = end <= source.size ? await sourceBody(source, blockStart, head.declaredLength) : undefined;
    let damaged = false;
    let next = end;
    if (!block || !(await endsBlock(source, end, format))) {
      const guess = await guessBlockEnd(source, blockStart, head);
      // ARC writers disagree about the length of the first record, which holds no capture.
      damaged = !(format === 'ARC' && head.type === 'warcinfo' && Math.abs(guess.end - end) < 1024);
      if (damaged) report(offset, guess.cause);
      // The separator counts as part of such a record, so that a ranged read of it makes the same guess.
      ({ end, next } = guess);
      block = await sourceBody(source, blockStart, end - blockStart);
    }
    yield { head, block, blockLength: end - blockStart, offset, length: next - offset, damaged };
    offset = next;
  }
}
