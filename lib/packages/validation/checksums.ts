import { on } from 'node:events';
import { setImmediate as breathe } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import pMap from 'p-map';
import { builtFile } from '../../assets.js';
import { MIB } from '../../formats/bytes.js';
import { CorruptData } from '../../formats/streams.js';
import { UnreadableFile } from '../tree/local-file.js';
import type { LocalRange, TreeFile } from '../tree/tree.js';
import type { HashReply } from './hash-worker.js';
import { hasherFor, hashRange } from './hashing.js';
import type { ValidationOptions } from './options.js';
import type { Findings } from './report.js';

/** What a manifest or a METS document says that a file's checksum is. */
export interface Claim {
  algorithm: string;
  /** Lower-case hex. */
  checksum: string;
}

interface Task<C> {
  file: TreeFile;
  claims: C[];
}

/** Opening a file takes about as long as hashing this many bytes. */
const FILE_COST = 8 * 1024;
const BATCH_COST = 4 * MIB;
/** Below this, the work is done before a thread would have started. */
const THREAD_COST = 32 * MIB;

const costOf = ({ file }: Task<unknown>) => file.size + FILE_COST;
const algorithmsOf = ({ claims }: Task<Claim>) => [...new Set(claims.map(({ algorithm }) => algorithm))];

const byAlgorithm = <C extends Claim>(task: Task<C>): Task<C>[] =>
  algorithmsOf(task).map((name) => ({ ...task, claims: task.claims.filter(({ algorithm }) => algorithm === name) }));

function* batchesOf<T extends Task<unknown>>(tasks: T[]): Generator<T[]> {
  for (let start = 0, end = 0; start < tasks.length; start = end) {
    for (let cost = 0; end < tasks.length && cost < BATCH_COST; ) cost += costOf(tasks[end++] as T);
    yield tasks.slice(start, end);
  }
}

/** Gathers claims, so that each file is read once however many are made of it. */
export class Checksums<C extends Claim> {
  private readonly claims = new Map<TreeFile, C[]>();
  private readonly mismatches: { file: TreeFile; claim: C; actual: string }[] = [];
  private done = 0;
  private told = 0;
  private total = 0;

  constructor(
    private readonly findings: Findings,
    private readonly options: ValidationOptions,
  ) {}

  add(file: TreeFile, claim: C): void {
    if (!this.claims.get(file)?.push(claim)) this.claims.set(file, [claim]);
  }

  /** Reads `files`, which are in their stored order, and gives the claims that are false. */
  async verify(files: Iterable<TreeFile>): Promise<{ file: TreeFile; claim: C; actual: string }[]> {
    const { checksums, knownDigest, threads = 1 } = this.options;
    if (checksums === false) {
      this.findings.skipped('checksums', 'They were not asked for.');
      return [];
    }
    const local: Task<C>[] = [];
    const streamed: Task<C>[] = [];
    for (const file of files) {
      const claims = (this.claims.get(file) ?? []).filter((claim) => {
        const known = knownDigest?.(file, claim.algorithm);
        if (known) this.judge({ file, claims: [claim] }, [known]);
        return !known;
      });
      if (claims.length === 0) continue;
      this.total += file.size;
      (file.local && (threads > 1 || file.size <= BATCH_COST) ? local : streamed).push({ file, claims });
    }
    if (threads > 1 && local.reduce((sum, task) => sum + costOf(task), 0) > THREAD_COST) await this.onThreads(local);
    else await this.here(local);
    await this.streaming(streamed);
    this.findings.ran('checksums');
    return this.mismatches.sort((a, b) => (a.file.path < b.file.path ? -1 : 1));
  }

  private judge(task: Task<C>, digests: string[]): void {
    const algorithms = algorithmsOf(task);
    for (const claim of task.claims) {
      const actual = digests[algorithms.indexOf(claim.algorithm)] as string;
      if (actual !== claim.checksum) this.mismatches.push({ file: task.file, claim, actual });
    }
  }

  private advance(bytes: number): void {
    this.options.signal?.throwIfAborted();
    this.done += bytes;
    if (this.done - this.told < BATCH_COST) return;
    this.told = this.done;
    this.options.progress?.(Math.min(this.done, this.total), this.total);
  }

  private async here(tasks: Task<C>[]): Promise<void> {
    for (const batch of batchesOf(tasks)) {
      for (const task of batch) {
        this.judge(task, hashRange(task.file.local as LocalRange, algorithmsOf(task)));
        this.advance(task.file.size);
      }
      await breathe();
    }
  }

  private async streaming(tasks: Task<C>[]): Promise<void> {
    const read = async (task: Task<C>) => {
      const hashers = algorithmsOf(task).map(hasherFor);
      try {
        for await (const chunk of task.file.stream()) {
          for (const hasher of hashers) hasher.update(chunk);
          this.advance(chunk.length);
          if (chunk.length >= MIB) await breathe();
        }
      } catch (error) {
        if (!(error instanceof CorruptData)) throw error;
        return this.findings.error('FONDS-ARCHIVE', task.file.path, `It cannot be unpacked: ${error.message}.`);
      }
      this.judge(
        task,
        hashers.map((hasher) => hasher.digest('hex')),
      );
    };
    // Neighbours in an archive share one read, so they go in turn; only large files are worth overlapping.
    for (const task of tasks) if (task.file.size < BATCH_COST) await read(task);
    await pMap(
      tasks.filter(({ file }) => file.size >= BATCH_COST),
      read,
      { concurrency: 4 },
    );
  }

  private async onThreads(tasks: Task<C>[]): Promise<void> {
    const { threads = 1 } = this.options;
    // A file that is more than one thread's share is split by algorithm. The largest go first, so all end together.
    const shares = tasks.flatMap((task) => (task.file.size > this.total / threads ? byAlgorithm(task) : task));
    const large = shares.filter(({ file }) => file.size >= BATCH_COST).sort((a, b) => b.file.size - a.file.size);
    const waiting = [...batchesOf([...large, ...shares.filter(({ file }) => file.size < BATCH_COST)])].reverse();
    const workers = waiting.slice(0, threads).map(() => new Worker(builtFile('assets/hash-worker.mjs')));
    const keepBusy = async (worker: Worker) => {
      const sent: Task<C>[][] = [];
      const send = () => {
        const batch = waiting.pop();
        if (!batch) return;
        sent.push(batch);
        worker.postMessage(batch.map((task) => ({ ...task.file.local, algorithms: algorithmsOf(task) })));
      };
      send();
      for await (const [reply] of on(worker, 'message') as AsyncIterable<[HashReply]>) {
        if ('failure' in reply) throw new UnreadableFile(reply.failure);
        const batch = sent.shift() as Task<C>[];
        // With small files a second batch waits at the thread, so that it is never idle.
        if (sent.length === 0) send();
        if (sent.length === 1 && (sent[0]?.length ?? 0) > 1) send();
        batch.forEach((task, index) => {
          this.judge(task, reply.digests[index] as string[]);
          this.advance(task.file.size);
        });
        if (sent.length === 0) return;
      }
    };
    try {
      await Promise.all(workers.map(keepBusy));
    } finally {
      await Promise.all(workers.map((worker) => worker.terminate()));
    }
  }
}
