import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '../ports/host.js';
import { getJson, putJson } from '../ports/object-store.js';
import { encodeRow, type RowKey, type RowRange, updateRow } from '../ports/row-store.js';

export interface Change {
  /** Such as `grant.set`. */
  action: string;
  collection?: string;
  /** What the audit log shows. No secrets. */
  detail?: Record<string, unknown>;
  /** A value of null deletes. */
  writes: (RowKey & { value: unknown })[];
}

export interface AuditEntry extends Omit<Change, 'writes'> {
  sequence: number;
  time: string;
  actor: string;
}

/** Deleted rows stay as null, so that a slow process applying an old entry cannot bring them back. */
interface Stamped<T> {
  sequence: number;
  value: T | null;
}

const HEAD: RowKey = { partition: 'ledger', sort: 'applied' };
const padded = (sequence: number) => String(sequence).padStart(12, '0');
const entryKey = (sequence: number) => `archive/log/${padded(sequence)}.json`;
const auditPartition = (collection?: string) => (collection ? `audit|${collection}` : 'audit');

/**
 * The state that no container holds: collections, users, tokens, grants, restrictions, removals. A change is first
 * appended to a numbered log in the object store; the rows are a copy, which `catchUp` restores from nothing.
 */
export class Ledger {
  constructor(private readonly host: Pick<Host, 'objects' | 'rows'>) {}

  /** The number of the last entry that the rows reflect. */
  async sequence(): Promise<number> {
    return (await this.host.rows.get<number>(HEAD))?.value ?? 0;
  }

  async catchUp(): Promise<number> {
    for (let sequence = await this.sequence(); ; sequence++) {
      const entry = await getJson<AuditEntry & Change>(this.host.objects, entryKey(sequence + 1));
      if (!entry) return sequence;
      await this.apply(entry);
    }
  }

  /**
   * `decide` sees every earlier change, and runs again if another comes first, so its checks hold when its change is
   * logged. It returns undefined to change nothing.
   */
  async append(actor: string, decide: (sequence: number) => Promise<Change | undefined>): Promise<void> {
    for (let tries = 0; ; tries++) {
      const sequence = (await this.catchUp()) + 1;
      const change = await decide(sequence);
      if (!change) return;
      // An entry that cannot be applied would block every later one.
      for (const write of change.writes) encodeRow(write, { sequence, value: write.value });
      encodeRow({ partition: auditPartition(change.collection), sort: padded(sequence) }, [actor, change.detail]);
      const entry = { sequence, time: new Date().toISOString(), actor, ...change };
      if (await putJson(this.host.objects, entryKey(sequence), entry, { ifAbsent: true })) return this.apply(entry);
      await sleep(Math.random() * Math.min(5 * 2 ** tries, 500));
    }
  }

  async get<T>(key: RowKey): Promise<T | undefined> {
    return (await this.host.rows.get<Stamped<T>>(key))?.value.value ?? undefined;
  }

  async *list<T>(partition: string, range?: RowRange): AsyncGenerator<T> {
    for await (const { value } of this.host.rows.scan<Stamped<T>>(partition, range))
      if (value.value !== null) yield value.value;
  }

  /** The writes that empty a partition. */
  async clearing(partition: string): Promise<Change['writes']> {
    const writes: Change['writes'] = [];
    for await (const { sort, value } of this.host.rows.scan<Stamped<unknown>>(partition)) {
      if (value.value !== null) writes.push({ partition, sort, value: null });
    }
    return writes;
  }

  /** Newest first, from before one sequence number down to another. */
  async *audit(collection?: string, before?: number, since = 0): AsyncGenerator<AuditEntry> {
    const range = { from: padded(since), to: before === undefined ? undefined : padded(before), reverse: true };
    for await (const { value } of this.host.rows.scan<AuditEntry>(auditPartition(collection), range)) yield value;
  }

  private async apply({ writes, ...entry }: AuditEntry & Change): Promise<void> {
    const { rows } = this.host;
    const { sequence } = entry;
    for (const { value, ...key } of writes) {
      await updateRow<Stamped<unknown>>(rows, key, (row) =>
        row && row.sequence >= sequence ? undefined : { sequence, value },
      );
    }
    const partitions = new Set([auditPartition(), auditPartition(entry.collection)]);
    await rows.batch([...partitions].map((partition) => ({ partition, sort: padded(sequence), value: entry })));
    await updateRow<number>(rows, HEAD, (applied = 0) => (applied < sequence ? sequence : undefined));
  }
}
