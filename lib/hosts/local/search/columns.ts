import type { Sqlite } from '../sqlite.js';
import { facetColumn, LAST_NUMBER, type NumberColumn } from './schema.js';

/** One byte for each document number: 1 if the document is in the set. */
export type Mask = Uint8Array;

class Column {
  bytes = new Uint8Array(0);
  length = 0;
  lastBatch = 0;

  append(data: Uint8Array): void {
    if (this.length + data.length > this.bytes.length) {
      const larger = new Uint8Array(Math.ceil((this.length + data.length) / 8) * 16);
      larger.set(this.bytes.subarray(0, this.length));
      this.bytes = larger;
    }
    this.bytes.set(data, this.length);
    this.length += data.length;
  }
}

/** Facets and numbers as typed arrays: counting a million matches by SQL joins takes seconds. Use within one snapshot. */
export class Columns {
  /** The documents that exist. Number 0 is not used. */
  alive: Mask = new Uint8Array(1);
  private deletions = 0;
  private readonly loaded = new Map<string, Column>();

  constructor(private readonly db: Sqlite) {}

  refresh(): void {
    const size = (this.db.sql(LAST_NUMBER).pluck().get() as number) + 1;
    if (size > this.alive.length) {
      const alive = new Uint8Array(size).fill(1);
      alive.set(this.alive);
      this.alive = alive;
    }
    const deleted = this.db
      .sql('SELECT number FROM deleted WHERE position > ? ORDER BY position')
      .pluck()
      .all(this.deletions) as number[];
    for (const number of deleted) this.alive[number] = 0;
    this.deletions += deleted.length;
  }

  /** Pairs of document and term. */
  facet(field: string): Int32Array {
    const { bytes, length } = this.load(facetColumn(field), 0);
    return new Int32Array(bytes.buffer, 0, length / 4);
  }

  /** By document number. */
  numbers(name: NumberColumn): Float64Array {
    const { bytes, length } = this.load(name, 8);
    return new Float64Array(bytes.buffer, 0, length / 8);
  }

  private load(name: string, unused: number): Column {
    let column = this.loaded.get(name);
    if (!column) {
      column = new Column();
      column.append(new Uint8Array(unused));
    }
    const batches = this.db.sql('SELECT first, data FROM columns WHERE name = ? AND first > ? ORDER BY first').raw();
    for (const [first, data] of batches.iterate(name, column.lastBatch) as Iterable<[number, Buffer]>) {
      column.append(data);
      column.lastBatch = first;
    }
    // Names come from queries; keeping the unknown ones would let the cache grow without bound.
    if (column.lastBatch > 0) this.loaded.set(name, column);
    return column;
  }
}
