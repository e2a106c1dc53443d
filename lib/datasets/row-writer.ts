import { gzipSync } from 'node:zlib';
import { MIB } from '../formats/bytes.js';
import { type Cell, CsvWriter, csvRoom } from '../formats/csv.js';
import type { ObjectStore } from '../ports/object-store.js';

export interface Scratch {
  objects: ObjectStore;
  /** Gives a new key at each call. */
  newKey(): string;
}

/** The objects that a writer has stored. */
export interface Stored {
  keys: string[];
  rows: number;
  bytes: number;
}

/** Level 1 is three times as fast as the default, for files a fifth larger. */
export const compress = (bytes: Buffer): Buffer => gzipSync(bytes, { level: 1, memLevel: 9, chunkSize: 256 * 1024 });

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

  constructor(private readonly scratch: Scratch) {
    super();
  }

  async drain(limit = 4 * MIB): Promise<void> {
    if (this.members.reduce((sum, { length }) => sum + length, 0) <= limit) return;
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
