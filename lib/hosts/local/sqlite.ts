import { mkdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { codeOf } from '../../errors.js';

const LOG_LIMIT = 128 << 20;

// SQLITE_PROTOCOL is a reader's lost race for a lock, which happens on a machine that is starved of time.
const isBusy = (error: unknown) => /^SQLITE_(?:BUSY|PROTOCOL)/.test(codeOf(error) ?? '');

/** One thread's connection to a database that other threads and processes write too. */
export class Sqlite {
  private connection: Database.Database | undefined;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(
    readonly path: string,
    private readonly schema: string,
    private readonly durable: boolean,
  ) {}

  sql(text: string): Database.Statement {
    let statement = this.statements.get(text);
    if (!statement) {
      statement = this.open().prepare(text);
      this.statements.set(text, statement);
    }
    return statement;
  }

  /** Runs `work` on one snapshot. */
  read<T>(work: () => T): Promise<T> {
    return this.transaction('BEGIN', work);
  }

  /** Resolves once the change is on the disk. The flush is ours, since SQLite's would hold both the lock and the thread. */
  async write<T>(work: () => T): Promise<T> {
    const result = await this.transaction('BEGIN IMMEDIATE', work);
    const logPath = `${this.path}-wal`;
    if (this.durable) {
      // SQLite keeps no lock on the log itself, so closing it again releases none.
      const log = await open(logPath, 'r+');
      await log.datasync().finally(() => log.close());
    }
    // Writers that take turns never leave the moment of rest in which the log would start over by itself.
    if (statSync(logPath).size > LOG_LIMIT) this.connection?.pragma('wal_checkpoint(RESTART)');
    return result;
  }

  /** SQLite's own waiting would block the thread, and with it a server's other requests. */
  async whenFree<T>(work: () => T): Promise<T> {
    for (const deadline = Date.now() + 600_000; ; await sleep(1 + Math.random() * 2)) {
      try {
        return work();
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw error;
      }
    }
  }

  close(): void {
    this.statements.clear();
    this.connection?.close();
    this.connection = undefined;
  }

  private transaction<T>(begin: string, work: () => T): Promise<T> {
    return this.whenFree(() => {
      this.sql(begin).run();
      try {
        const result = work();
        this.sql('COMMIT').run();
        return result;
      } finally {
        if (this.connection?.inTransaction) this.sql('ROLLBACK').run();
      }
    });
  }

  private open(): Database.Database {
    if (this.connection) return this.connection;
    mkdirSync(dirname(this.path), { recursive: true });
    const connection = new Database(this.path, { timeout: 0 });
    try {
      connection.pragma('journal_mode = WAL');
      connection.pragma(`synchronous = ${this.durable ? 'NORMAL' : 'OFF'}`);
      // Keys are hashes, so a batch touches many pages; the longer the log, the more often one is copied only once.
      connection.pragma('wal_autocheckpoint = 8000');
      connection.pragma(`journal_size_limit = ${LOG_LIMIT}`);
      const isNew = () => connection.pragma('user_version', { simple: true }) === 0;
      if (isNew())
        connection.transaction(() => isNew() && connection.exec(`${this.schema}; PRAGMA user_version = 1`)).immediate();
    } catch (error) {
      connection.close();
      throw error;
    }
    this.connection = connection;
    return connection;
  }
}
