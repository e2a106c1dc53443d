import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { link, mkdir, open, readdir, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../errors.js';
import {
  type ByteRange,
  checkObjectKey,
  missingObject,
  type ObjectInfo,
  type ObjectStore,
} from '../../ports/object-store.js';

/** Keeps names distinct and legal on every file system, those that ignore letter case included. */
const fileName = (segment: string): string =>
  segment.replace(/[^a-z\d._-]+|\.$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))./g, (text) =>
    Buffer.from(text).toString('hex').replace(/../g, '%$&'),
  );

const isAbsent = (error: unknown) => codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'ENOSYS', 'EISDIR'];
const CHUNK = 1 << 20;

/** Objects as plain files, which can be read without Fonds. */
export class FileObjects implements ObjectStore {
  private readonly incoming: string;

  /** Without `durable`, nothing is forced to disk: for a store that is thrown away. */
  constructor(
    private readonly root: string,
    private readonly durable = true,
  ) {
    this.incoming = join(root, 'incoming');
  }

  async put(
    key: string,
    body: Uint8Array | AsyncIterable<Uint8Array>,
    options: { ifAbsent?: boolean } = {},
  ): Promise<boolean> {
    const path = this.pathOf(key);
    const temporary = join(this.incoming, `${process.pid}-${randomBytes(8).toString('hex')}`);
    await mkdir(this.incoming, { recursive: true });
    try {
      await writeFile(temporary, body, { flush: this.durable });
      return await this.publish(temporary, path, options.ifAbsent);
    } finally {
      await rm(temporary, { force: true });
    }
  }

  // Reads are synchronous: handing a cached read to the thread pool costs several times the read itself.
  async get(key: string, range?: ByteRange): Promise<Buffer | undefined> {
    const file = this.open(key);
    if (file === undefined) return undefined;
    try {
      const offset = range?.offset ?? 0;
      return readAt(file, offset, Math.min(range?.length ?? Infinity, fstatSync(file).size - offset));
    } finally {
      closeSync(file);
    }
  }

  async *stream(key: string, range?: ByteRange): AsyncGenerator<Buffer> {
    const file = this.open(key);
    if (file === undefined) throw missingObject(key);
    try {
      const start = range?.offset ?? 0;
      const end = Math.min(start + (range?.length ?? Infinity), fstatSync(file).size);
      for (let offset = start; offset < end; offset += CHUNK) yield readAt(file, offset, Math.min(CHUNK, end - offset));
    } finally {
      closeSync(file);
    }
  }

  async head(key: string): Promise<ObjectInfo | undefined> {
    const stats = statSync(this.pathOf(key), { throwIfNoEntry: false });
    return stats?.isFile() ? { key, size: stats.size, modified: stats.mtimeMs } : undefined;
  }

  async *list(prefix: string, after = ''): AsyncGenerator<ObjectInfo> {
    yield* this.listFolder(prefix.slice(0, prefix.lastIndexOf('/') + 1), prefix, Buffer.from(after));
  }

  async delete(key: string): Promise<void> {
    const path = this.pathOf(key);
    await rm(path, { force: true });
    let folder = dirname(path);
    for (let depth = key.split('/').length; depth > 2; depth--, folder = dirname(folder)) {
      if (
        !(await rmdir(folder).then(
          () => true,
          () => false,
        ))
      )
        break;
    }
  }

  /** Removes the half-written files of processes that have died. */
  async sweep(): Promise<void> {
    for (const name of await readdir(this.incoming).catch(() => [])) {
      const path = join(this.incoming, name);
      // The age spares a process that another container or machine knows under this number.
      const isStale = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > 10_000;
      if (isStale && name !== 'lock' && !isAlive(Number.parseInt(name, 10))) await rm(path, { force: true });
    }
  }

  private async *listFolder(folder: string, prefix: string, after: Buffer): AsyncGenerator<ObjectInfo> {
    const entries = await readdir(dirname(this.pathOf(`${folder}x`)), { withFileTypes: true }).catch((error) =>
      isAbsent(error) ? [] : Promise.reject(error),
    );
    const keys = entries
      .map((entry) => Buffer.from(folder + decodeURIComponent(entry.name) + (entry.isDirectory() ? '/' : '')))
      .sort(Buffer.compare);
    for (const bytes of keys) {
      const key = bytes.toString();
      if (!key.startsWith(prefix)) continue;
      if (key.endsWith('/')) yield* this.listFolder(key, prefix, after);
      const info = !key.endsWith('/') && bytes.compare(after) > 0 && (await this.head(key));
      if (info) yield info;
    }
  }

  private async publish(temporary: string, path: string, ifAbsent = false): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        const created = await mkdir(dirname(path), { recursive: true });
        await (ifAbsent ? this.create(temporary, path) : rename(temporary, path));
        for (let folder = dirname(path); this.durable; folder = dirname(folder)) {
          await syncFolder(folder);
          if (!created || folder.length < created.length) break;
        }
        return true;
      } catch (error) {
        if (codeOf(error) === 'EEXIST' && ifAbsent) return false;
        // A concurrent delete removes folders that it leaves empty.
        if (codeOf(error) !== 'ENOENT' || tries === 5) throw error;
      }
    }
  }

  /** Gives a file a name only if that is free, in one step. */
  private async create(temporary: string, path: string): Promise<void> {
    try {
      return await link(temporary, path);
    } catch (error) {
      if (!NO_HARD_LINKS.includes(codeOf(error) ?? '')) throw error;
    }
    // External disks are often exFAT, which has no hard links. There a folder serves as the lock, for a moment.
    const lock = join(this.incoming, 'lock');
    while (
      !(await mkdir(lock).then(
        () => true,
        (error) => (codeOf(error) === 'EEXIST' ? false : Promise.reject(error)),
      ))
    ) {
      if (Date.now() - (statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > 30_000)
        await rm(lock, { recursive: true, force: true });
      await sleep(5);
    }
    try {
      if (existsSync(path)) throw Object.assign(new Error(`${path} exists`), { code: 'EEXIST' });
      renameSync(temporary, path);
    } finally {
      rmdirSync(lock);
    }
  }

  private open(key: string): number | undefined {
    try {
      return openSync(this.pathOf(key), 'r');
    } catch (error) {
      if (isAbsent(error)) return undefined;
      throw error;
    }
  }

  private pathOf(key: string): string {
    checkObjectKey(key);
    return join(this.root, ...key.split('/').map(fileName));
  }
}

function readAt(file: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, length));
  let filled = 0;
  for (let count = 1; filled < length && count > 0; filled += count)
    count = readSync(file, bytes, filled, length - filled, offset + filled);
  return bytes.subarray(0, filled);
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot flush a folder; NTFS journals the rename.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
