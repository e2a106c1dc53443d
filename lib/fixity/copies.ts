import { createHash } from 'node:crypto';
import type { HoldingRecord } from '../archive/holdings.js';
import { originalKey } from '../archive/manifest.js';
import { fileSource, verified } from '../archive/sources.js';
import { codeOf, FondsError, messageOf } from '../errors.js';
import { chunksOf } from '../formats/bytes.js';
import type { ObjectStore } from '../ports/object-store.js';
import type { Condition } from './checks.js';

export interface Finding {
  condition: Condition;
  cause?: string;
}

type Progress = (done: number) => void;

async function compare(bytes: AsyncIterable<Buffer>, id: string, progress?: Progress): Promise<Finding> {
  const whole = createHash('sha256');
  let size = 0;
  for await (const chunk of bytes) {
    whole.update(chunk);
    size += chunk.length;
    progress?.(size);
  }
  const found = whole.digest('hex');
  return found === id
    ? { condition: 'intact' }
    : { condition: 'damaged', cause: `has ${size} bytes with the SHA-256 ${found}` };
}

/** Reads the whole of a container from a store. */
export async function examineStored(store: ObjectStore, id: string, progress?: Progress): Promise<Finding> {
  try {
    if (!(await store.head(originalKey(id)))) return { condition: 'missing', cause: 'is missing' };
    return await compare(store.stream(originalKey(id)), id, progress);
  } catch (error) {
    if (codeOf(error) !== 'EIO') throw error;
    return { condition: 'damaged', cause: `cannot be read (${messageOf(error)})` };
  }
}

export const bytesOfHolding = (store: ObjectStore, { id, inPlace }: HoldingRecord): AsyncIterable<Buffer> =>
  inPlace ? chunksOf(fileSource(inPlace)) : store.stream(originalKey(id));

/** Reads the whole of a container from the store, or from where it lies. */
export async function examine(store: ObjectStore, holding: HoldingRecord, progress: Progress): Promise<Finding> {
  if (!holding.inPlace) return examineStored(store, holding.id, progress);
  try {
    return await compare(bytesOfHolding(store, holding), holding.id, progress);
  } catch (error) {
    if (!(error instanceof FondsError)) throw error;
    return { condition: 'unreachable', cause: 'cannot be read where it lay; is its disk connected?' };
  }
}

/** Writes a container and reads it back. Bytes that are not the container's replace nothing. */
export async function writeCopy(store: ObjectStore, id: string, bytes: AsyncIterable<Buffer>): Promise<void> {
  await store.put(originalKey(id), verified(bytes, id, `The container ${id}`));
  const { cause } = await examineStored(store, id);
  if (cause) throw new FondsError('unavailable', `The new copy of ${id} ${cause}.`);
}
