import { createHash, hash } from 'node:crypto';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { codeOf, FondsError, messageOf } from '../errors.js';
import { type ByteSource, chunksOf, MIB, NO_BYTES } from '../formats/bytes.js';
import { deleteAll, missingObject, type ObjectStore } from '../ports/object-store.js';
import { containerPrefix } from './manifest.js';

/** A file to be taken in: an object, the prefix of an upload's parts, or a path on the machine that runs the job. */
export type Input = {
  name: string;
  size: number;
  /** What its sender says that it is. A file that differs is refused. */
  sha256?: string;
  /** It was found in a folder, not named, so it is no failure if it is not an archive. */
  optional?: boolean;
} & ({ object: string; modified?: number } | { parts: string } | { path: string });

/** Every part of an upload but the last has this size, which fits a Lambda function's request. */
export const PART_SIZE = 4 * MIB;

export function objectSource(objects: ObjectStore, key: string, size: number): ByteSource {
  return {
    size,
    async read(offset, wanted) {
      const length = Math.min(wanted, size - offset);
      const bytes = length > 0 ? await objects.get(key, { offset, length }) : NO_BYTES;
      if (!bytes) throw missingObject(key);
      if (bytes.length < length)
        throw new FondsError('unavailable', `The stored object ${key} is shorter than it was.`);
      return bytes;
    },
  };
}

export async function openObject(objects: ObjectStore, key: string): Promise<ByteSource> {
  const info = await objects.head(key);
  if (!info) throw missingObject(key);
  return objectSource(objects, key, info.size);
}

const CAUSES: Record<string, string> = {
  ENOENT: 'it is not there; is its disk connected?',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
};

const fileError = (path: string, fault: string) =>
  Object.assign(new FondsError('unavailable', `${path} ${fault}`), {
    publicMessage: 'The file that holds this is away, or has changed.',
  });

const unreadable = (path: string, error: unknown) =>
  fileError(path, `cannot be read: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}`);

export const changedFile = (path: string): FondsError => fileError(path, 'has changed since Fonds first read it.');

/** The file is opened for each read, so that no handle keeps its disk from being ejected. */
export function fileSource(path: string): ByteSource {
  let size: number;
  try {
    size = statSync(path).size;
  } catch (error) {
    throw unreadable(path, error);
  }
  return {
    size,
    async read(offset, wanted) {
      const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(wanted, size - offset)));
      let filled = 0;
      try {
        const file = openSync(path, 'r');
        try {
          for (let count = 1; filled < bytes.length && count > 0; filled += count)
            count = readSync(file, bytes, filled, bytes.length - filled, offset + filled);
        } finally {
          closeSync(file);
        }
      } catch (error) {
        throw unreadable(path, error);
      }
      if (filled < bytes.length) throw changedFile(path);
      return bytes;
    },
  };
}

function partsSource(objects: ObjectStore, prefix: string, size: number): ByteSource {
  return {
    size,
    async read(offset, wanted) {
      const reads: Promise<Buffer>[] = [];
      for (let at = offset, end = Math.min(offset + wanted, size); at < end; at += PART_SIZE - (at % PART_SIZE)) {
        const part = objectSource(
          objects,
          prefix + Math.floor(at / PART_SIZE),
          Math.min(PART_SIZE, size - at + (at % PART_SIZE)),
        );
        reads.push(part.read(at % PART_SIZE, end - at));
      }
      return Buffer.concat(await Promise.all(reads));
    },
  };
}

export async function openInput(objects: ObjectStore, input: Input): Promise<ByteSource> {
  if ('path' in input) return fileSource(input.path);
  return 'parts' in input ? partsSource(objects, input.parts, input.size) : openObject(objects, input.object);
}

/** Removes an input from staging, once it is safely stored. A user's own file is never touched. */
export async function discardInput(objects: ObjectStore, input: Input): Promise<void> {
  if ('parts' in input) await deleteAll(objects, input.parts);
  if (!('object' in input) || !input.object.startsWith('staging/')) return;
  // An object that has been overwritten meanwhile is another file, not yet stored.
  if (input.modified === undefined || (await objects.head(input.object))?.modified === input.modified)
    await objects.delete(input.object);
}

// A file that is indexed in place can change without its size or date showing it. So a hash of each of its blocks is
// kept, and no byte is used before its block has been checked.
const BLOCK = 256 * 1024;
const HASH_SIZE = 16;

export const blockHashesKey = (id: string): string => `${containerPrefix(id)}block-hashes`;

const blockHash = (bytes: Buffer) => hash('sha256', bytes, 'buffer').subarray(0, HASH_SIZE);

function hashBlocks(bytes: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / BLOCK) }, (_, index) =>
    blockHash(bytes.subarray(index * BLOCK, (index + 1) * BLOCK)),
  );
}

/** The SHA-256 that is a container's id and, if asked for, the hashes of its blocks. */
export async function fingerprint(
  source: ByteSource,
  withBlocks: boolean,
  progress: (done: number) => void,
): Promise<{ id: string; blockHashes: Buffer }> {
  const whole = createHash('sha256');
  const blocks: Buffer[] = [];
  let done = 0;
  for await (const chunk of chunksOf(source)) {
    whole.update(chunk);
    if (withBlocks) blocks.push(Buffer.concat(hashBlocks(chunk)));
    done += chunk.length;
    progress(done);
  }
  return { id: whole.digest('hex'), blockHashes: Buffer.concat(blocks) };
}

/** A file where it lies, which gives only bytes that are still those of container `id`. */
export function inPlaceSource(objects: ObjectStore, id: string, path: string, size: number): ByteSource {
  const file = fileSource(path);
  if (file.size !== size) throw changedFile(path);
  return {
    size,
    async read(offset, wanted) {
      const end = Math.min(offset + wanted, size);
      if (end <= offset) return NO_BYTES;
      const first = Math.floor(offset / BLOCK);
      const count = Math.ceil(end / BLOCK) - first;
      const bytes = await file.read(first * BLOCK, count * BLOCK);
      const expected = await objects.get(blockHashesKey(id), { offset: first * HASH_SIZE, length: count * HASH_SIZE });
      if (!expected) throw missingObject(blockHashesKey(id));
      if (!Buffer.concat(hashBlocks(bytes)).equals(expected)) throw changedFile(path);
      return bytes.subarray(offset - first * BLOCK, end - first * BLOCK);
    },
  };
}

/** Passes bytes on, and fails at their end unless they have the SHA-256 `id`; so no wrong copy is ever stored. */
export async function* verified(bytes: AsyncIterable<Buffer>, id: string, name: string): AsyncGenerator<Buffer> {
  const whole = createHash('sha256');
  for await (const chunk of bytes) {
    whole.update(chunk);
    yield chunk;
  }
  if (whole.digest('hex') !== id) throw changedFile(name);
}
