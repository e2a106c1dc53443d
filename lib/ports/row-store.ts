import { FondsError } from '../errors.js';

export interface RowKey {
  partition: string;
  sort: string;
}

export interface Row<T> {
  sort: string;
  value: T;
  /** Opaque; it changes with every write. */
  version: string;
}

export interface RowRange {
  /** Inclusive. */
  from?: string;
  /** Exclusive. */
  to?: string;
  reverse?: boolean;
  limit?: number;
}

/** Write only if the row has this version; `null` means only if there is no row. */
export interface Condition {
  ifVersion: string | null;
}

/** JSON values by partition and sort key. Every read sees every write that has returned. */
export interface RowStore {
  get<T>(key: RowKey): Promise<Row<T> | undefined>;
  /** False if the condition does not hold. */
  put(key: RowKey, value: unknown, condition?: Condition): Promise<boolean>;
  delete(key: RowKey, condition?: Condition): Promise<boolean>;
  /** Any number of writes, not atomic. A `value` of undefined deletes. Of two writes to one key the later wins. */
  batch(writes: readonly (RowKey & { value: unknown })[]): Promise<void>;
  /** In the order of the sort keys' UTF-8 bytes. Rows may be written while a scan is under way. */
  scan<T>(partition: string, range?: RowRange): AsyncIterable<Row<T>>;
}

/** DynamoDB's limits, less room for attribute names. Every host enforces them. */
export const ROW_LIMITS = { partition: 2048, sort: 1024, value: 390_000 } as const;

export function checkRowKey({ partition, sort }: RowKey): void {
  if (!partition || !sort) throw new FondsError('invalid', 'A row key is empty.');
  if (Buffer.byteLength(partition) > ROW_LIMITS.partition || Buffer.byteLength(sort) > ROW_LIMITS.sort) {
    throw new FondsError('too-large', 'A row key is too long.');
  }
}

export function encodeRow(key: RowKey, value: unknown): string {
  checkRowKey(key);
  const json = JSON.stringify(value);
  if (Buffer.byteLength(json) > ROW_LIMITS.value)
    throw new FondsError('too-large', `A row is larger than ${ROW_LIMITS.value} bytes.`);
  return json;
}

/** The range of the sort keys that begin with `prefix`. */
export const withPrefix = (prefix: string): RowRange => (prefix ? { from: prefix, to: `${prefix}\u{10ffff}` } : {});

/** Changes a row without losing a concurrent change. `change` may run again; it returns undefined to write nothing. */
export async function updateRow<T>(
  rows: RowStore,
  key: RowKey,
  change: (value: T | undefined) => T | undefined,
): Promise<T | undefined> {
  for (let tries = 0; ; tries++) {
    const row = await rows.get<T>(key);
    const value = change(row?.value);
    if (value === undefined || (await rows.put(key, value, { ifVersion: row?.version ?? null }))) return value;
    await new Promise((resume) => setTimeout(resume, Math.random() * Math.min(2 ** tries, 200)));
  }
}
