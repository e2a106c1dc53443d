import { randomUUID } from 'node:crypto';
import { createReadStream, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../errors.js';
import { warcinfo } from '../formats/records/writer.js';

const BATCH = /^fonds-\d{17}-(\d+)$/;
const DRAFT = /^draft-(\d+)-/;

function isOthers(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/**
 * Holds exchanges on the disk until they are in the collection. Each is a file that appears whole or not at all, in
 * the folder of its batch. A batch always gives the same WARC, so one that is delivered twice is stored once.
 */
export class Spool {
  private open: string | undefined;
  private count = 0;
  /** A process id alone can come again, as in a container. */
  private readonly drafts = `draft-${process.pid}-${randomUUID()}-`;

  constructor(readonly folder: string) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** The path of a temporary file, which is cleared if this process dies. */
  draft(): string {
    return join(this.folder, this.drafts + this.count++);
  }

  async add(records: AsyncIterable<Buffer>): Promise<void> {
    const draft = this.draft();
    try {
      await writeFile(draft, records, { flush: true });
      // No await from here on, so that nothing joins a batch once it has been closed.
      renameSync(draft, join(this.folder, this.openBatch(), String(this.count++).padStart(12, '0')));
    } finally {
      await rm(draft, { force: true });
    }
  }

  /** Hands over, as WARC files, all that has been added, and all that recorders which died have left. */
  async deliver(take: (file: string) => Promise<void>): Promise<void> {
    this.open = undefined;
    for (const name of (await readdir(this.folder)).sort()) {
      const drafter = Number(DRAFT.exec(name)?.[1]);
      if (drafter && !name.startsWith(this.drafts) && !isOthers(drafter))
        await rm(join(this.folder, name), { recursive: true, force: true });
      const owner = BATCH.exec(name)?.[1];
      if (owner && name !== this.open && !isOthers(Number(owner))) await this.deliverBatch(name, take);
    }
  }

  private openBatch(): string {
    if (this.open) return this.open;
    const name = `fonds-${new Date().toISOString().replace(/\D/g, '')}-${process.pid}`;
    const draft = this.draft();
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, '0'), warcinfo(`${name}.warc.gz`, { description: 'Recorded while browsing' }), {
      flush: true,
    });
    renameSync(draft, join(this.folder, name));
    this.open = name;
    return name;
  }

  private async deliverBatch(name: string, take: (file: string) => Promise<void>): Promise<void> {
    const [batch, work] = [join(this.folder, name), this.draft()];
    async function* joined() {
      for (const part of (await readdir(batch)).sort()) yield* createReadStream(join(batch, part));
    }
    try {
      mkdirSync(work, { recursive: true });
      await writeFile(join(work, `${name}.warc.gz`), joined());
      await take(join(work, `${name}.warc.gz`));
      await rename(batch, join(work, 'delivered'));
    } finally {
      await rm(work, { recursive: true, force: true });
    }
  }
}
