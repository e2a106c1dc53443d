import {
  accessSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { InputFile, InputFolder } from './call.js';
import type { Ending } from './shell.js';

// File calls are synchronous here: each is far shorter than a trip through the thread pool, and the step has nothing
// else to do meanwhile.

/** Up to this size, reading and writing a file costs less than asking the system to clone it. */
const SMALL = 256 * 1024;

export async function stageFile(file: InputFile, target: string): Promise<void> {
  // A link would be cheaper, but would let a tool that edits in place change the original.
  if (file.path && (file.size ?? Infinity) <= SMALL) return writeFileSync(target, readFileSync(file.path));
  if (file.path) return copyFileSync(file.path, target, constants.COPYFILE_FICLONE);
  const descriptor = openSync(target, 'w');
  try {
    for await (const chunk of file.open()) writeFileSync(descriptor, chunk);
  } finally {
    closeSync(descriptor);
  }
}

export function removeQuietly(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // A tool has left a folder that cannot be emptied; that is no reason to lose its results.
  }
}

/** The regular files at or below a path, by their paths below it. Links, which could lead anywhere, are left out. */
export function filesAt(path: string): string[] | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.isFile() ? [''] : undefined;
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesAt(join(path, name))?.map((below) => join(name, below)) ?? []);
}

/** How much of stdout and stderr a result holds itself. */
export const INLINE_LIMIT = 64 * 1024;

/** The folder that an invocation runs in, and the files beside it that hold its streams. */
export class Workspace {
  private readonly taken = new Set<string>();
  private clashes = 0;

  readonly stdout: string;
  readonly stderr: string;
  private spool: string | undefined;

  constructor(readonly folder: string) {
    mkdirSync(folder);
    [this.stdout, this.stderr] = [`${folder}.stdout`, `${folder}.stderr`];
  }

  /** The beginning of what an invocation here has printed. */
  printed(stream: 'stdout' | 'stderr', ending: Ending, limit = INLINE_LIMIT): Buffer {
    const bytes = Buffer.allocUnsafe(Math.min(stream === 'stdout' ? ending.stdoutSize : ending.stderrSize, limit));
    if (bytes.length === 0) return bytes;
    const file = openSync(this[stream], 'r');
    try {
      return bytes.subarray(0, readSync(file, bytes));
    } finally {
      closeSync(file);
    }
  }

  /** Empties it for the next invocation. False if a tool has left more than plain files, and it is gone instead. */
  clear(ending?: Ending): boolean {
    this.taken.clear();
    try {
      // Emptying a file and filling it again makes some file systems write it out to the disk.
      if (ending?.stdoutSize && existsSync(this.stdout)) unlinkSync(this.stdout);
      if (ending?.stderrSize) unlinkSync(this.stderr);
      if (this.spool) unlinkSync(this.spool);
      this.spool = undefined;
      for (const name of readdirSync(this.folder)) unlinkSync(`${this.folder}/${name}`);
      return true;
    } catch {
      this.remove();
      return false;
    }
  }

  remove(): void {
    for (const suffix of ['', '.stdout', '.stderr', '.stdin']) removeQuietly(this.folder + suffix);
  }

  /** A path that keeps the name. It begins with `./`, so that no tool takes it for an option. */
  place(name: string): string {
    // Some file systems ignore letter case.
    const folded = name.replace(/\/$/, '').normalize().toLowerCase();
    const path = this.taken.has(folded) ? `./same-name-${++this.clashes}/${name}` : `./${name}`;
    this.taken.add(folded);
    if (path.includes('/', 2)) mkdirSync(join(this.folder, path.slice(0, path.lastIndexOf('/'))), { recursive: true });
    return path;
  }

  async stage(input: InputFile | InputFolder): Promise<string> {
    const path = this.place(input.name);
    const target = join(this.folder, path);
    if (!('files' in input)) await stageFile(input, target);
    else {
      mkdirSync(target);
      for (const file of input.files) {
        mkdirSync(dirname(join(target, file.name)), { recursive: true });
        await stageFile(file, join(target, file.name));
      }
    }
    return path;
  }

  /** A file to read standard input from. A local one is read where it lies. */
  async stream(input: InputFile): Promise<string> {
    if (input.path) {
      accessSync(input.path, constants.R_OK);
      return input.path;
    }
    this.spool = `${this.folder}.stdin`;
    await stageFile(input, this.spool);
    return this.spool;
  }
}
