import { createGunzip, gzipSync } from 'node:zlib';
import type { JobContext } from '../archive/registry.js';
import { MIB } from '../formats/bytes.js';
import { type Cell, CsvWriter, csvRoom } from '../formats/csv.js';
import { through } from '../formats/streams.js';
import { missingObject, type ObjectStore } from '../ports/object-store.js';

export interface Scratch {
  objects: ObjectStore;
  /** Gives a new key at each call. */
  newKey(): string;
}

export function scratchOf(context: JobContext<unknown>): Scratch {
  let count = 0;
  return { objects: context.archive.objects, newKey: () => context.workKey(`${count++}.gz`) };
}

/** The content of gzipped objects, one after another. */
export async function* storedBytes(
  objects: ObjectStore,
  keys: string[],
  chunkSize = 128 * 1024,
): AsyncGenerator<Buffer> {
  // Many runs are read at once, so each holds little.
  async function* stored(key: string) {
    const size = chunkSize * 8;
    for (let offset = 0, length = size; length === size; offset += size) {
      const bytes = await objects.get(key, { offset, length: size });
      if (!bytes) throw missingObject(key);
      length = bytes.length;
      yield bytes;
    }
  }
  for (const key of keys) yield* through(stored(key), createGunzip({ chunkSize }));
}

/** The objects that a writer has stored. */
export interface Stored {
  keys: string[];
  rows: number;
  bytes: number;
}

/** Level 1 is three times as fast as the default, for files a fifth larger. */
export const compress = (bytes: Buffer): Buffer => gzipSync(bytes, { level: 1, memLevel: 9, chunkSize: 256 * 1024 });

/** Text as gzip members, of which there is at least one. */
export async function* gzipped(parts: AsyncIterable<string>): AsyncGenerator<Buffer> {
  let text = '';
  for await (const part of parts) {
    text += part;
    if (text.length < MIB / 4) continue;
    yield compress(Buffer.from(text));
    text = '';
  }
  yield compress(Buffer.from(text));
}

/** Turns lines, or else rows, into gzip members. Files made of such members are joined without being decoded. */
export class MemberWriter {
  lines = 0;
  /** Finished, and not yet taken. */
  members: Buffer[] = [];
  private buffer = Buffer.allocUnsafe(64 * 1024);
  private length = 0;
  private readonly csv = new CsvWriter();

  write(line: string): void {
    this.makeRoom(line.length * 3);
    this.length += this.buffer.write(line, this.length);
  }

  writeRow(row: readonly Cell[]): void {
    this.makeRoom(csvRoom(row));
    this.length = this.csv.write(row, this.buffer, this.length);
  }

  /** A line that is already a gzip member. */
  writeMember(member: Buffer): void {
    this.lines++;
    this.close();
    this.members.push(member);
  }

  private makeRoom(most: number): void {
    this.lines++;
    if (this.length + most <= this.buffer.length) return;
    this.close();
    if (this.buffer.length < MIB || this.buffer.length < most) this.buffer = Buffer.allocUnsafe(Math.max(MIB, most));
  }

  /** Ends the member under way. */
  close(): void {
    if (this.length > 0) this.members.push(compress(this.buffer.subarray(0, this.length)));
    this.length = 0;
  }
}

/** Stores one shard's lines of one dataset, in objects of a few megabytes. */
export class RowWriter extends MemberWriter {
  private readonly keys: string[] = [];
  private bytes = 0;
  /** The size of the first `counted` members. */
  private held = 0;
  private counted = 0;

  constructor(private readonly scratch: Scratch) {
    super();
  }

  async drain(limit = 4 * MIB): Promise<void> {
    for (; this.counted < this.members.length; this.counted++) this.held += this.members[this.counted]?.length ?? 0;
    if (this.held <= limit) return;
    [this.held, this.counted] = [0, 0];
    const key = this.scratch.newKey();
    const bytes = Buffer.concat(this.members.splice(0));
    await this.scratch.objects.put(key, bytes);
    this.bytes += bytes.length;
    this.keys.push(key);
  }

  async finish(): Promise<Stored> {
    this.close();
    await this.drain(0);
    return { keys: this.keys, rows: this.lines, bytes: this.bytes };
  }
}
