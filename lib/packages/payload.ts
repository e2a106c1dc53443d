import { objectSource } from '../archive/sources.js';
import { type ByteSource, bufferSource, chunksOf, MIB, sliceSource } from '../formats/bytes.js';
import type { PremisObject } from '../formats/premis-writer.js';
import { missingObject, type ObjectStore } from '../ports/object-store.js';
import type { Identification } from '../reference/identify.js';
import type { FileFacts, PackageFile } from './writing/files.js';

/** A file that lies in a range of an object. The files of a package share a few objects, however many they are. */
export interface Placed extends FileFacts {
  object: string;
  offset: number;
}

/** A file of one of an AIP's representations. Its path is from that representation's data folder. */
export interface Entry extends Placed {
  representation: string;
  format?: NonNullable<PremisObject['file']>['format'];
  /** The delivered file that it was made from. */
  source?: Pick<FileFacts, 'path' | 'raw' | 'sha256'> & { sha1?: string };
}

export const mediaTypeFor = ({ mime }: Identification): string =>
  /^[\w.+-]{2,}\/[\w.+-]{2,}$/.test(mime) ? mime : 'application/octet-stream';

export const identified = (found: Identification): Pick<Entry, 'mime' | 'format'> => ({
  mime: mediaTypeFor(found),
  format: found.puid ? { puid: found.puid, name: found.format ?? '', version: found.version } : undefined,
});

type Place = Pick<Placed, 'object' | 'offset' | 'size'>;

const WINDOW = 4 * MIB;
const NEAR = 16 * 1024;

/** Reads placed files. While they are asked for in the order in which they lie, one request fetches many. */
export class PayloadReader {
  private held: { object: string; offset: number; bytes: Buffer } = { object: '', offset: 0, bytes: Buffer.alloc(0) };

  constructor(private readonly objects: ObjectStore) {}

  /** For a file of any size. It reads nothing yet. */
  source({ object, offset, size }: Place): ByteSource {
    return sliceSource(objectSource(this.objects, object, offset + size), offset, size);
  }

  async open(file: Place): Promise<ByteSource> {
    const { object, offset, size } = file;
    if (size === 0 || size > WINDOW) return this.source(file);
    let { held } = this;
    const end = held.offset + held.bytes.length;
    if (held.object !== object || offset < held.offset || offset + size > end) {
      const follows = held.object === object && offset >= held.offset && offset - end <= NEAR;
      const length = follows ? Math.max(size, Math.min(WINDOW, held.bytes.length * 4)) : size;
      const bytes = await this.objects.get(object, { offset, length });
      if (!bytes || bytes.length < size) throw missingObject(object);
      held = this.held = { object, offset, bytes };
    }
    return bufferSource(held.bytes.subarray(offset - held.offset, offset - held.offset + size));
  }

  async *stream(file: Place): AsyncGenerator<Buffer> {
    yield* chunksOf(await this.open(file));
  }

  file<T extends Placed>(placed: T): T & PackageFile {
    return { ...placed, stream: () => this.stream(placed) };
  }
}
