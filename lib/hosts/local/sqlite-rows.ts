import { randomBytes } from 'node:crypto';
import {
  type Condition,
  checkRowKey,
  encodeRow,
  type Row,
  type RowKey,
  type RowRange,
  type RowStore,
} from '../../ports/row-store.js';
import { Sqlite } from './sqlite.js';

const SCHEMA =
  'CREATE TABLE rows (partition TEXT, sort TEXT, version TEXT, value TEXT, PRIMARY KEY (partition, sort)) WITHOUT ROWID';
const PUT = 'INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)';
const DELETE = 'DELETE FROM rows WHERE partition = ? AND sort = ?';

type Stored = Row<string>;

const decode = <T>({ sort, version, value }: Stored): Row<T> => ({ sort, version, value: JSON.parse(value) as T });
const newVersion = () => randomBytes(6).toString('base64');

export class SqliteRows implements RowStore {
  private readonly db: Sqlite;

  constructor(path: string, durable = true) {
    this.db = new Sqlite(path, SCHEMA, durable);
  }

  async get<T>(key: RowKey): Promise<Row<T> | undefined> {
    checkRowKey(key);
    const row = await this.db.whenFree(() => this.stored(key));
    return row && decode<T>(row);
  }

  async put(key: RowKey, value: unknown, condition?: Condition): Promise<boolean> {
    const json = encodeRow(key, value);
    return this.writeIf(key, condition, () => this.db.sql(PUT).run(key.partition, key.sort, newVersion(), json));
  }

  async delete(key: RowKey, condition?: Condition): Promise<boolean> {
    checkRowKey(key);
    return this.writeIf(key, condition, () => this.db.sql(DELETE).run(key.partition, key.sort));
  }

  async batch(writes: readonly (RowKey & { value: unknown })[]): Promise<void> {
    if (writes.length === 0) return;
    const encoded = writes.map((write) =>
      write.value === undefined ? checkRowKey(write) : encodeRow(write, write.value),
    );
    const version = newVersion();
    await this.db.write(() => {
      for (const [index, { partition, sort }] of writes.entries()) {
        if (encoded[index] === undefined) this.db.sql(DELETE).run(partition, sort);
        else this.db.sql(PUT).run(partition, sort, version, encoded[index]);
      }
    });
  }

  /** Reads in pages that grow, since many scans want only their first row. No statement stays open between pages. */
  async *scan<T>(
    partition: string,
    { from = '', to, reverse, limit = Infinity }: RowRange = {},
  ): AsyncGenerator<Row<T>> {
    // Any text sorts before a blob.
    let [low, high, above]: [string, string | Buffer, string] = [from, to ?? Buffer.alloc(1), '>='];
    for (let left = limit, size = 4; left > 0; size = Math.min(size * 4, 1024)) {
      const sql = `SELECT sort, version, value FROM rows WHERE partition = ? AND sort ${above} ? AND sort < ? ORDER BY sort ${reverse ? 'DESC' : 'ASC'} LIMIT ${size}`;
      const page = (await this.db.whenFree(() => this.db.sql(sql).all(partition, low, high))) as Stored[];
      for (const row of page) if (left-- > 0) yield decode<T>(row);
      const last = page[size - 1]?.sort;
      if (last === undefined) return;
      if (reverse) high = last;
      else [low, above] = [last, '>'];
    }
  }

  close(): void {
    this.db.close();
  }

  private stored({ partition, sort }: RowKey): Stored | undefined {
    return this.db.sql('SELECT sort, version, value FROM rows WHERE partition = ? AND sort = ?').get(partition, sort) as
      | Stored
      | undefined;
  }

  private writeIf(key: RowKey, condition: Condition | undefined, write: () => void): Promise<boolean> {
    return this.db.write(() => {
      if (condition && (this.stored(key)?.version ?? null) !== condition.ifVersion) return false;
      write();
      return true;
    });
  }
}
