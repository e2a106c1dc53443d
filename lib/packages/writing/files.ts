import { createHash } from 'node:crypto';
import { MIB } from '../../formats/bytes.js';
import { type Member, writeTar } from '../../formats/tar-writer.js';
import { writeZip } from '../../formats/zip-members.js';
import type { ObjectStore } from '../../ports/object-store.js';
import { bytesOf, joined, type Name } from '../names.js';

export type Several<T> = AsyncIterable<T> | Iterable<T>;

/** What METS and PREMIS say of a file. An empty folder has the same shape. */
export interface FileFacts extends Name {
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
  sha256: string;
  mime: string;
}

export type PackageFile = FileFacts & Pick<Member, 'stream'>;

export const XML_TYPE = 'application/xml';

/** In whole seconds, as tar keeps it, and within the years that have four digits. */
export const tidyTime = (time: number): number =>
  Math.floor(Math.min(Math.max(time || 0, -3e13), 2.5e14) / 1000) * 1000;

export const isoTime = (time: number): string => `${new Date(time).toISOString().slice(0, 19)}Z`;

export const emptyFolder = (name: Name, modified: number): PackageFile => ({
  ...joined(name, '/'),
  size: 0,
  modified,
  sha256: '',
  mime: '',
  stream: () => [],
});

/** Joins small pieces, since each write costs more than its bytes. */
export async function* inChunks(pieces: Several<Buffer | string>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let size = 0;
  for await (const piece of pieces) {
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
    if (size > 0 && size + bytes.length > MIB) {
      yield held.length === 1 ? (held[0] as Buffer) : Buffer.concat(held);
      [held, size] = [[], 0];
    }
    if (bytes.length > 0) held.push(bytes);
    size += bytes.length;
  }
  if (size > 0) yield Buffer.concat(held);
}

/** Counts and hashes the bytes that pass through it. */
export class Meter {
  size = 0;
  private readonly hash = createHash('sha256');

  constructor(private readonly progress?: (done: number) => void) {}

  async *through(bytes: Several<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of bytes) {
      this.hash.update(chunk);
      this.size += chunk.length;
      this.progress?.(this.size);
      yield chunk;
    }
  }

  /** Call it once, at the end. */
  reading(): { size: number; sha256: string } {
    return { size: this.size, sha256: this.hash.digest('hex') };
  }
}

export async function measure(bytes: Several<Buffer>, progress?: (done: number) => void) {
  const meter = new Meter(progress);
  for await (const _ of meter.through(bytes));
  return meter.reading();
}

/** A file whose text is made again each time that it is read, so that it is never held whole. */
export async function generated(
  path: string,
  modified: number,
  text: () => Several<string>,
  mime = XML_TYPE,
): Promise<PackageFile> {
  const stream = () => inChunks(text());
  return { path, modified, mime, stream, ...(await measure(stream())) };
}

export async function* movedInto<T extends Name>(folder: string, files: Several<T>): AsyncGenerator<T> {
  for await (const file of files) yield { ...file, ...joined(folder, file) };
}

export const memberOf = (root: string, file: PackageFile): Member => ({
  name: bytesOf(joined(`${root}/`, file)),
  size: file.size,
  modified: file.modified,
  stream: file.stream,
});

export const FORMATS = ['zip', 'tar'] as const;
export type Format = (typeof FORMATS)[number];
export const FORMAT_TYPES: Record<Format, string> = { zip: 'application/zip', tar: 'application/x-tar' };

/** An archive of the files, in one root folder. */
export function packed(format: Format, root: string, files: Several<PackageFile>): AsyncIterable<Buffer> {
  async function* members() {
    for await (const file of files) yield memberOf(root, file);
  }
  return inChunks(format === 'zip' ? writeZip(members()) : writeTar(members()));
}

/** A SIP or a DIP, ready to be packed. */
export interface NewPackage {
  id: string;
  /** Of its content, without what Fonds has written. */
  files: number;
  bytes: number;
  /** A file that no longer has its checksum fails when it is read. */
  members: AsyncIterable<PackageFile>;
}

export interface MadePackage extends Omit<NewPackage, 'members'> {
  name: string;
  format: Format;
  key: string;
  size: number;
  sha256: string;
}

export async function storePacked(
  objects: ObjectStore,
  key: string,
  format: Format,
  { members, ...made }: NewPackage,
  progress?: (done: number) => void,
): Promise<MadePackage> {
  const meter = new Meter(progress);
  await objects.put(key, meter.through(packed(format, made.id, members)));
  return { ...made, name: `${made.id}.${format}`, format, key, ...meter.reading() };
}
