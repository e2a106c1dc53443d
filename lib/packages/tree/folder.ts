import { lstatSync, readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathText } from '../../formats/file-names.js';
import { TreeBuilder } from './builder.js';
import { LocalFile, unreadable } from './local-file.js';
import { type PackageTree, RangeFile } from './tree.js';

function attempt<T>(path: string | Buffer, read: (path: string | Buffer) => T): T {
  try {
    return read(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** A folder of this machine, with its files in the order of their names. Throws `RefusedPackage`. */
export function folderTree(folder: string): PackageTree {
  const base = resolve(folder);
  const builder = new TreeBuilder(basename(base));
  // `stored` has a character for each byte of the path, so that names in any encoding survive.
  function visit(parent: string, location: string | Buffer): void {
    for (const name of attempt(location, (at) => readdirSync(at, 'latin1')).sort()) {
      const stored = parent + name;
      const bytes = /[\x80-\xff]/.test(stored) ? Buffer.from(stored, 'latin1') : undefined;
      const path = bytes ? pathText(bytes) : stored;
      const rawPath = bytes && bytes.toString() !== path ? bytes : undefined;
      const at = rawPath ? Buffer.concat([Buffer.from(`${base}/`), rawPath]) : `${base}/${path}`;
      const stats = attempt(at, (each) => lstatSync(each));
      if (stats.isFile()) {
        const file = new RangeFile(path, stats.size, Math.floor(stats.mtimeMs), new LocalFile(at, stats.size));
        file.rawPath = rawPath;
        builder.addFile(file);
      } else if (stats.isDirectory()) {
        builder.addFolder({ path, rawPath });
        visit(`${stored}/`, at);
      } else if (stats.isSymbolicLink()) builder.refuseLink(path);
      else builder.refuseSpecial(path);
    }
  }
  visit('', base);
  return builder.build('folder', basename(base));
}
