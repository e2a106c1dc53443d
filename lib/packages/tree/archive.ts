import { isUtf8 } from 'node:buffer';
import { closeSync, constants, writeFileSync } from 'node:fs';
import zlib from 'node:zlib';
import { type ByteSource, chunksOf, MIB, ReadAhead } from '../../formats/bytes.js';
import { pathText } from '../../formats/file-names.js';
import { CorruptData, decoding, through } from '../../formats/streams.js';
import { isTar, tarEntries } from '../../formats/tar.js';
import { temporaryFile } from '../../formats/temporary-file.js';
import { isZip, type ZipEntry, zipEntries } from '../../formats/zip.js';
import { TreeBuilder } from './builder.js';
import { LocalFile } from './local-file.js';
import { type PackageTree, RangeFile, type TreeFile } from './tree.js';

/** An archive may expand to this size whatever its own, and beyond it to this many times its own. */
const FREE_EXPANSION = 1024 * MIB;
const EXPANSION_RATIO = 200;

export interface ArchiveOptions {
  /** Where a gzipped tar is inflated. By default, the system's folder for temporary files. */
  scratchFolder?: string;
  signal?: AbortSignal;
}

const isGzip = (start: Buffer) => start[0] === 0x1f && start[1] === 0x8b;

/** Which kind of archive a file is, by its first bytes. */
export async function archiveFormOf(source: ByteSource): Promise<'zip' | 'tar' | 'tar.gz' | undefined> {
  const start = await source.read(0, 128 * 1024);
  if (isTar(start)) return 'tar';
  if (isZip(start) || start.toString('latin1', 0, 4) === 'PK\x05\x06') return 'zip';
  if (!isGzip(start)) return undefined;
  try {
    for await (const inflated of through(chunksOf(source), zlib.createGunzip({ chunkSize: 512 })))
      return isTar(inflated) ? 'tar.gz' : undefined;
  } catch (error) {
    if (!/^Z_/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
  return undefined;
}

function checkExpansion(builder: TreeBuilder, expanded: number, packed: number): void {
  if (expanded > Math.max(FREE_EXPANSION, packed * EXPANSION_RATIO))
    builder.abandon(
      'FONDS-LIMIT',
      `It expands to more than 1 GiB and ${EXPANSION_RATIO} times its size. If that is right, send it as a plain tar.`,
    );
}

class ZippedFile implements TreeFile {
  path: string;
  rawPath?: Buffer;

  constructor(private readonly entry: ZipEntry) {
    const { name, rawName } = entry;
    this.path = name;
    if (isUtf8(rawName)) return;
    const separated = name.includes('/') && !rawName.includes('/');
    this.rawPath = separated ? Buffer.from(rawName.toString('latin1').replaceAll('\\', '/'), 'latin1') : rawName;
  }

  get size(): number {
    return this.entry.size;
  }

  get modified(): number {
    return this.entry.modified.getTime();
  }

  stream(): AsyncIterable<Buffer> {
    return this.entry.stream();
  }
}

async function listZip(builder: TreeBuilder, source: ByteSource): Promise<void> {
  let expanded = 0;
  for await (const entry of zipEntries(new ReadAhead(source))) {
    const file = new ZippedFile(entry);
    const type = entry.mode & constants.S_IFMT;
    expanded += entry.size;
    checkExpansion(builder, expanded, source.size);
    if (type === constants.S_IFLNK) builder.refuseLink(file.path);
    else if (entry.size === 0 && (file.path.endsWith('/') || type === constants.S_IFDIR))
      builder.addFolder({ path: file.path, rawPath: file.rawPath });
    else if (entry.encrypted)
      builder.refuse('FONDS-ARCHIVE', file.path, 'It is encrypted. Send it without a password.');
    else builder.addFile(file);
  }
}

async function listTar(builder: TreeBuilder, source: ByteSource): Promise<void> {
  // Elsewhere each read is a request, so neighbours are fetched together.
  const nearby = () => (source instanceof LocalFile ? source : new ReadAhead(source));
  const content = nearby();
  for await (const { rawName, type, size, modified, offset } of tarEntries(nearby())) {
    const path = pathText(rawName);
    const rawPath = isUtf8(rawName) ? undefined : rawName;
    if (type === 'file')
      builder.addFile(Object.assign(new RangeFile(path, size, modified, content, offset), { rawPath }));
    else if (type === 'folder') builder.addFolder({ path, rawPath });
    else if (type === 'link') builder.refuseLink(path);
    else if (type === 'special') builder.refuseSpecial(path);
    else builder.refuse('FONDS-ARCHIVE', path, 'It is stored as a sparse file. Make the tar without --sparse.');
  }
}

async function inflateInto(handle: number, builder: TreeBuilder, source: ByteSource, signal?: AbortSignal) {
  let size = 0;
  const inflated = decoding(chunksOf(source), (input) => through(input, zlib.createGunzip({ chunkSize: MIB })));
  for await (const chunk of inflated) {
    signal?.throwIfAborted();
    size += chunk.length;
    checkExpansion(builder, size, source.size);
    writeFileSync(handle, chunk);
  }
  return new LocalFile(handle, size);
}

/** A ZIP, tar or gzipped tar file. Close the tree after use. Throws `RefusedPackage`. */
export async function archiveTree(
  source: ByteSource,
  name: string,
  options: ArchiveOptions = {},
): Promise<PackageTree> {
  const builder: TreeBuilder = new TreeBuilder(name);
  const form = await archiveFormOf(source);
  if (!form)
    builder.abandon('FONDS-ARCHIVE', source.size ? 'It is not a ZIP, tar or gzipped tar file.' : 'It is empty.');
  let handle = form === 'tar.gz' ? temporaryFile(options.scratchFolder) : undefined;
  const close = () => {
    if (handle !== undefined) closeSync(handle);
    handle = undefined;
  };
  try {
    if (form === 'zip') await listZip(builder, source);
    else
      await listTar(
        builder,
        handle === undefined ? source : await inflateInto(handle, builder, source, options.signal),
      );
    return builder.buildArchive(form, close);
  } catch (error) {
    close();
    if (error instanceof CorruptData) builder.abandon('FONDS-ARCHIVE', `It is damaged: ${error.message}.`);
    throw error;
  }
}
