import { type Body, type ByteSource, bufferSource } from '../formats/bytes.js';
import { type Identification, identifyFormat } from '../formats/pronom/identify.js';
import type { ObjectStore } from '../ports/object-store.js';
import { BYTE_SIGNATURES, CONTAINER_SIGNATURES } from './names.js';
import { readReference } from './store.js';

export type { Identification };
export type Identify = (source: ByteSource, name?: string) => Promise<Identification>;

/** Identifies with the signatures that `read` finds; without any, by MIME type alone. */
export async function identifierFrom(read: (name: string) => Promise<Buffer | undefined>): Promise<Identify> {
  const [bytes, containers] = await Promise.all(
    [BYTE_SIGNATURES, CONTAINER_SIGNATURES].map(async (name) => {
      const json = await read(name);
      return json && JSON.parse(json.toString());
    }),
  );
  return (source, name) => identifyFormat({ bytes, containers }, source, name);
}

/** Loads the installed signatures. Call it once for many files. */
export const identifier = (objects: ObjectStore): Promise<Identify> =>
  identifierFrom((name) => readReference(objects, name));

/** A large body that is stored compressed cannot be read from its end, so only its beginning counts. */
export const identifyBody = (identify: Identify, body: Body, name: string): Promise<Identification> =>
  identify(body.seekable ?? bufferSource(body.bytes), name);
