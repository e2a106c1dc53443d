import { FondsError } from '../errors.js';

export interface ByteRange {
  offset: number;
  /** To the end if absent. A range that runs past the end gives the bytes that are there. */
  length?: number;
}

export interface ObjectInfo {
  key: string;
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
}

export interface DownloadLink {
  expiresIn: number;
  contentType: string;
  contentDisposition: string;
}

/**
 * Immutable byte objects. The first segment of a key names its area: `archive/` is the truth, `results/` can be made
 * again, `work/` lasts as long as its job, and `staging/` holds uploads.
 */
export interface ObjectStore {
  /** The object appears whole and durable, or not at all. False if `ifAbsent` found one there. */
  put(key: string, body: Uint8Array | AsyncIterable<Uint8Array>, options?: { ifAbsent?: boolean }): Promise<boolean>;
  get(key: string, range?: ByteRange): Promise<Buffer | undefined>;
  /** Throws `missingObject` when it is read, if there is none. */
  stream(key: string, range?: ByteRange): AsyncIterable<Buffer>;
  head(key: string): Promise<ObjectInfo | undefined>;
  /** In the order of the keys' UTF-8 bytes. */
  list(prefix: string, after?: string): AsyncIterable<ObjectInfo>;
  /** Removes every version. A missing object is no error. */
  delete(key: string): Promise<void>;
  /** A short-lived URL that serves the object without passing through Fonds, on hosts that have such URLs. */
  downloadUrl?(key: string, link: DownloadLink): Promise<string>;
}

export const KEY_LIMIT = 1024;

export function checkObjectKey(key: string): void {
  if (Buffer.byteLength(key) > KEY_LIMIT)
    throw new FondsError('too-large', `An object key is longer than ${KEY_LIMIT} bytes.`);
  if (!/^(?:archive|results|work|staging)\//.test(key) || /\/\.{0,2}(?:\/|$)/.test(key)) {
    throw new FondsError('invalid', `${JSON.stringify(key)} is not an object key.`);
  }
}

export const missingObject = (key: string): FondsError =>
  new FondsError('unavailable', `The stored object ${key} is missing.`);

export async function getJson<T>(objects: ObjectStore, key: string): Promise<T | undefined> {
  const bytes = await objects.get(key);
  return bytes && (JSON.parse(bytes.toString()) as T);
}

export const putJson = (
  objects: ObjectStore,
  key: string,
  value: unknown,
  options?: { ifAbsent?: boolean },
): Promise<boolean> => objects.put(key, Buffer.from(JSON.stringify(value)), options);

export async function deleteAll(objects: ObjectStore, prefix: string): Promise<void> {
  let deleting: Promise<void>[] = [];
  for await (const { key } of objects.list(prefix)) {
    if (deleting.push(objects.delete(key)) < 32) continue;
    await Promise.all(deleting);
    deleting = [];
  }
  await Promise.all(deleting);
}
