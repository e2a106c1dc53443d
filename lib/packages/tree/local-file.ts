import { closeSync, constants, openSync, readSync } from 'node:fs';
import { codeOf, FondsError, messageOf } from '../../errors.js';
import type { ByteSource } from '../../formats/bytes.js';
import type { LocalRange } from './tree.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  ELOOP: 'it is a link',
};

export class UnreadableFile extends FondsError {
  constructor(message: string) {
    super('unavailable', message);
  }
}

export const unreadable = (file: LocalRange['file'], error: unknown): UnreadableFile =>
  new UnreadableFile(
    `${typeof file === 'number' ? 'A temporary file' : Buffer.from(file)} cannot be read: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}.`,
  );

/** Reads a range in pieces that fill `buffer`, handing each to `take`. */
export function readRange({ file, offset, size }: LocalRange, buffer: Buffer, take?: (piece: Buffer) => void): void {
  let handle: number | undefined;
  try {
    // A file that became a link after it was listed is not followed.
    handle = typeof file === 'number' ? file : openSync(file as Buffer, constants.O_RDONLY | constants.O_NOFOLLOW);
    for (let done = 0; done < size; ) {
      const length = Math.min(buffer.length, size - done);
      for (let filled = 0; filled < length; ) {
        const count = readSync(handle, buffer, filled, length - filled, offset + done + filled);
        if (count === 0) throw new Error('it has become shorter');
        filled += count;
      }
      take?.(buffer.subarray(0, length));
      done += length;
    }
  } catch (error) {
    throw unreadable(file, error);
  } finally {
    if (handle !== undefined && handle !== file) closeSync(handle);
  }
}

/** A file of this machine whose size is known, and whose name need not be text. */
export class LocalFile implements ByteSource {
  constructor(
    readonly file: LocalRange['file'],
    readonly size: number,
  ) {}

  async read(offset: number, length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - offset)));
    readRange({ file: this.file, offset, size: bytes.length }, bytes);
    return bytes;
  }
}
