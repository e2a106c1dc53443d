import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { fileSource } from '../archive/sources.js';
import { chunksOf, MIB } from '../formats/bytes.js';
import { shortHash } from '../formats/digest.js';
import { jsonLines } from '../formats/streams.js';
import { newId } from '../jobs/job.js';
import { missingObject, type ObjectStore } from '../ports/object-store.js';
import type { CallResult } from './call.js';

/** The longest that a finished call goes unrecorded. */
const FLUSH_INTERVAL = 500;
const FLUSH_SIZE = 4 * MIB;

export const shardPrefix = (prefix: string, index: number): string => `${prefix}${index}/`;

/** The results and outputs of one shard, stored as they come, so that no later try redoes a finished call. */
export class Journal {
  private pending = '';
  private timer: NodeJS.Timeout | undefined;
  private lastFlush = 0;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly objects: ObjectStore,
    readonly prefix: string,
  ) {}

  /** Each call's first result: a step that ran twice has written two. */
  async *read<Note>(): AsyncGenerator<CallResult<Note>> {
    const seen = new Set<string>();
    for await (const { key } of this.objects.list(`${this.prefix}journal/`)) {
      for await (const result of jsonLines<CallResult<Note>>(this.objects.stream(key))) {
        if (!seen.has(result.id)) yield result;
        seen.add(result.id);
      }
    }
  }

  async finishedIds(): Promise<Set<string>> {
    const ids = new Set<string>();
    for await (const { id } of this.read()) ids.add(id);
    return ids;
  }

  async append(result: CallResult): Promise<void> {
    this.pending += `${JSON.stringify(result)}\n`;
    if (this.pending.length > FLUSH_SIZE) return this.flush();
    // A write that fails here fails the next flush that is waited for.
    this.timer ??= setTimeout(() => this.flush().catch(() => {}), this.lastFlush + FLUSH_INTERVAL - Date.now());
  }

  async flush(): Promise<void> {
    clearTimeout(this.timer);
    const lines = this.pending;
    [this.timer, this.pending, this.lastFlush] = [undefined, '', Date.now()];
    if (lines)
      this.writing = this.writing.then(() => this.objects.put(`${this.prefix}journal/${newId()}`, Buffer.from(lines)));
    await this.writing;
  }

  fileKey(name: string): string {
    return `${this.prefix}files/${name}`;
  }

  /** Stores a file that a call has made. */
  async keep(call: string, name: string, path: string): Promise<{ key: string; sha256: string }> {
    const key = this.fileKey(`${shortHash(call, 24)}-${name}`);
    const hasher = createHash('sha256');
    async function* hashed() {
      for await (const chunk of chunksOf(fileSource(path))) {
        hasher.update(chunk);
        yield chunk;
      }
    }
    await this.objects.put(key, hashed());
    return { key, sha256: hasher.digest('hex') };
  }

  /** Takes over a result with its files. Only files of that journal are read, whatever keys the result gives. */
  async adopt(result: CallResult, from: Journal): Promise<void> {
    const copy = async (key: string | undefined) => {
      if (!key) return undefined;
      const name = posix.basename(key);
      await this.objects.put(this.fileKey(name), this.objects.stream(from.fileKey(name)));
      return this.fileKey(name);
    };
    const outputs = [];
    for (const output of result.outputs) outputs.push({ ...output, key: await copy(output.key) });
    await this.append({ ...result, outputs, stdoutKey: await copy(result.stdoutKey) });
  }
}

/** All of a result's stdout, as text. */
export async function stdoutOf(objects: ObjectStore, { stdout, stdoutKey }: CallResult): Promise<string> {
  if (!stdoutKey) return stdout;
  const bytes = await objects.get(stdoutKey);
  if (!bytes) throw missingObject(stdoutKey);
  return bytes.toString();
}
