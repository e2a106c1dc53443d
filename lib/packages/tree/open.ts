import { realpathSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { type Input, objectSource, openInput } from '../../archive/sources.js';
import type { ObjectStore } from '../../ports/object-store.js';
import { type ArchiveOptions, archiveTree } from './archive.js';
import { TreeBuilder } from './builder.js';
import { folderTree } from './folder.js';
import { LocalFile, unreadable } from './local-file.js';
import { type PackageTree, RangeFile } from './tree.js';

/** A folder or an archive on this machine. */
export async function pathTree(path: string, options?: ArchiveOptions): Promise<PackageTree> {
  let stats: Stats;
  try {
    stats = statSync(path);
    if (!stats.isDirectory() && !stats.isFile()) throw new Error('it is neither a file nor a folder');
  } catch (error) {
    throw unreadable(path, error);
  }
  if (stats.isDirectory()) return folderTree(path);
  return archiveTree(new LocalFile(realpathSync(path), stats.size), basename(path), options);
}

/** An upload, an object, or a path on this machine, which may be a folder. */
export const inputTree = async (objects: ObjectStore, input: Input, options?: ArchiveOptions): Promise<PackageTree> =>
  'path' in input ? pathTree(input.path, options) : archiveTree(await openInput(objects, input), input.name, options);

/** The objects whose keys begin with `prefix`, which ends in a slash. Its last name is the root folder's. */
export async function objectTree(objects: ObjectStore, prefix: string): Promise<PackageTree> {
  const builder = new TreeBuilder(prefix);
  for await (const { key, size, modified } of objects.list(prefix)) {
    const path = key.slice(prefix.length);
    // Consoles and sync tools mark a folder with an empty object.
    if (size === 0 && key.endsWith('/')) builder.addFolder({ path });
    else builder.addFile(new RangeFile(path, size, modified, objectSource(objects, key, size)));
  }
  return builder.build('objects', basename(prefix));
}
