import {
  type Body,
  BUFFER_LIMIT,
  type ByteSource,
  bufferBody,
  bufferSource,
  MIB,
  NO_BYTES,
  sliceStream,
} from '../bytes.js';
import { CorruptData, collect } from '../streams.js';
import { type Codec, CUT_SHORT } from './codecs.js';
import { Inflater } from './inflater.js';
import { afterPadding, readPlainRecords } from './plain.js';
import { type ArchiveRecord, type DamageReport, parseRecordHead, type RecordHead, skipPadding } from './record.js';

/** One or more members, decoded. */
interface Decoded {
  /** The first `BUFFER_LIMIT` bytes or so. */
  data: Buffer;
  size: number;
  /** The offset after the last member; unknown if there is a fault. */
  end: number;
  fault?: string;
}

const headOf = (data: Buffer): RecordHead | undefined => parseRecordHead(data.subarray(skipPadding(data)));

/** Reads records that are compressed one by one, going on after any damage. A record's bytes last until the next is read. */
export class MemberReader {
  private readonly inflater = new Inflater();

  constructor(
    private readonly source: ByteSource,
    private readonly codec: Codec,
    private readonly report: DamageReport,
  ) {}

  /**
   * Stops at the first member that holds several records, and returns its offset: from there on, no offset can
   * address a record. In a seekable copy (`isCopy`) such a member can only be damage.
   */
  async *records(start: number, isCopy: boolean): AsyncGenerator<ArchiveRecord, number | undefined> {
    for (let offset = start; offset < this.source.size; ) {
      const decoded = await this.decodeRecord(offset);
      const faults: string[] = [];
      const found = await this.recordsIn(decoded, offset, faults);
      if (!isCopy && (found === 'several' || (faults.length > 0 && (await this.runsOn(decoded))))) return offset;
      const next = decoded.fault ? await this.findMember(offset + 1) : decoded.end;
      // What a cut member gave is sound. What a corrupt one gave is not, and one cut in mid-file reads on into the next.
      const isCut = decoded.fault === CUT_SHORT && next === this.source.size;
      if (isCut) this.report(offset, `the file ends inside a ${this.codec.name}`);
      else if (decoded.fault)
        this.report(offset, `damaged ${this.codec.name} (${decoded.fault}): ${next - offset} bytes skipped`);
      else if (found === 'several') this.report(offset, 'the record is longer than it declares');
      else for (const fault of faults) this.report(offset, fault);
      if (found && found !== 'several' && (isCut || !decoded.fault)) {
        found.offset = offset;
        found.length = next - offset;
        found.damaged ||= isCut;
        yield found;
      }
      offset = await afterPadding(this.source, next);
    }
    return undefined;
  }

  /** Everything that can be decoded between two offsets. */
  async *content(start: number, end = this.source.size, report = this.report): AsyncGenerator<Buffer> {
    for (
      let offset = start;
      offset < Math.min(end, this.source.size);
      offset = await afterPadding(this.source, offset)
    ) {
      try {
        offset = yield* this.codec.stream(this.source, offset);
      } catch (error) {
        if (!(error instanceof CorruptData)) throw error;
        report(offset, `damaged ${this.codec.name} (${error.message})`);
        offset = await this.findMember(offset + 1);
      }
    }
  }

  /** The offset of the first member from `start` on that begins a record, or the end of the source. */
  async findMember(start: number): Promise<number> {
    for (let offset = start; offset < this.source.size; offset += MIB) {
      const bytes = await this.source.read(offset, MIB + this.codec.magic.length - 1);
      for (
        let index = bytes.indexOf(this.codec.magic);
        index >= 0;
        index = bytes.indexOf(this.codec.magic, index + 1)
      ) {
        if (await this.beginsRecord(offset + index)) return offset + index;
      }
    }
    return this.source.size;
  }

  /** Whether a sound member follows that begins no record, as when a file is compressed in blocks of a fixed size. */
  private async runsOn({ end, fault }: Decoded): Promise<boolean> {
    const next = fault || end >= this.source.size ? undefined : await this.decodeMember(end, true);
    return next !== undefined && !next.fault && next.size > 0 && !headOf(next.data);
  }

  private async beginsRecord(offset: number): Promise<boolean> {
    return headOf((await this.decodeMember(offset, true)).data) !== undefined;
  }

  private async decodeMember(offset: number, onlyStart = false, inflater = new Inflater()): Promise<Decoded> {
    const quick = await this.codec.decode?.(this.source, offset, inflater);
    if (quick) return { data: quick.data, size: quick.data.length, end: quick.end, fault: undefined };
    const chunks: Buffer[] = [];
    let size = 0;
    const stream = this.codec.stream(this.source, offset);
    try {
      for (let next = await stream.next(); ; next = await stream.next()) {
        if (next.done) return { data: Buffer.concat(chunks), size, end: next.value };
        if (size < BUFFER_LIMIT) chunks.push(next.value);
        size += next.value.length;
        if (onlyStart && size >= MIB)
          return { data: Buffer.concat(chunks), size, end: (await stream.return(offset)).value as number };
      }
    } catch (error) {
      if (!(error instanceof CorruptData)) throw error;
      return { data: Buffer.concat(chunks), size, end: offset, fault: error.message };
    }
  }

  /** Decodes a member, and the following ones for as long as they continue its record. */
  private async decodeRecord(offset: number): Promise<Decoded & { head?: RecordHead }> {
    let decoded = await this.decodeMember(offset, false, this.inflater);
    let head = headOf(decoded.data);
    const isIncomplete = () =>
      head ? decoded.size < head.bytes.length + head.declaredLength : decoded.data[0] === 87 && decoded.size < MIB;
    const pieces = [decoded.data];
    while (!decoded.fault && decoded.end < this.source.size && isIncomplete()) {
      const next = await this.decodeMember(decoded.end);
      if (headOf(next.data) || (next.fault && next.fault !== CUT_SHORT)) break;
      pieces.push(decoded.size < BUFFER_LIMIT ? next.data : NO_BYTES);
      decoded = { ...next, data: head ? decoded.data : Buffer.concat(pieces), size: decoded.size + next.size };
      head ??= headOf(decoded.data);
    }
    return {
      data: pieces.length > 1 ? Buffer.concat(pieces) : decoded.data,
      size: decoded.size,
      end: decoded.end,
      fault: decoded.fault,
      head,
    };
  }

  private async recordsIn(
    decoded: Decoded & { head?: RecordHead },
    offset: number,
    faults: string[],
  ): Promise<ArchiveRecord | 'several' | undefined> {
    const { data, size, head } = decoded;
    const blockStart = skipPadding(data) + (head?.bytes.length ?? 0);
    const blockEnd = blockStart + (head?.declaredLength ?? Number.NaN);
    if (head && blockEnd <= data.length && skipPadding(data, blockEnd) === size) {
      const block = bufferBody(data.subarray(blockStart, blockEnd));
      return { head, block, blockLength: head.declaredLength, offset, length: 0, damaged: false };
    }
    if (data.length === size) {
      const records = await collect(
        readPlainRecords(bufferSource(data), 0, (_, cause) => faults.push(cause)),
        2,
      );
      return records.length > 1 ? 'several' : records[0];
    }
    if (!head || !(size <= blockEnd + 16)) return 'several';
    const end = Math.min(blockEnd, size);
    if (end < blockEnd) faults.push(`the record declares ${head.declaredLength} bytes but holds ${end - blockStart}`);
    const block: Body = {
      bytes: data.subarray(blockStart, end),
      whole: false,
      stream: () =>
        sliceStream(
          this.content(offset, this.source.size, () => {}),
          blockStart,
          end,
        ),
    };
    return { head, block, blockLength: end - blockStart, offset, length: 0, damaged: end < blockEnd };
  }
}
