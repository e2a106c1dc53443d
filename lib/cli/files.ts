import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Download } from '../archive/download.js';
import { codeOf, messageOf } from '../errors.js';
import { hasWebArchiveName } from '../formats/records/names.js';
import type { Session } from './session.js';

export interface FoundFile {
  path: string;
  size: number;
  /** It lay in a folder, and its name does not say that it is an archive. */
  optional: boolean;
  /** A folder that is one package. */
  isFolder?: boolean;
}

/** What desktops leave in folders, macOS's `._` companions among them. */
const isLitter = (name: string) =>
  name.startsWith('.') || ['thumbs.db', 'desktop.ini', '__macosx'].includes(name.toLowerCase());

/** Whether a folder sets out to be a bag or an E-ARK package. */
export const isPackageFolder = (path: string): boolean =>
  ['bagit.txt', 'METS.xml'].some((name) => existsSync(join(path, name)));

/**
 * The files that paths name, each once, with those in folders at any depth, but for the folders that `isOneThing`
 * picks. A path that cannot be read is reported.
 */
export function findFiles(session: Session, paths: string[], isOneThing?: (folder: string) => boolean): FoundFile[] {
  const found: FoundFile[] = [];
  const seen = new Set<string>();
  const visit = (path: string, optional: boolean) => {
    try {
      const real = realpathSync.native(path);
      if (seen.has(real)) return;
      seen.add(real);
      const stats = statSync(path);
      if (stats.isFile()) found.push({ path: resolve(path), size: stats.size, optional });
      else if (!stats.isDirectory()) throw new Error('it is not a regular file');
      else if (isOneThing?.(path)) found.push({ path: resolve(path), size: 0, optional: false, isFolder: true });
      else
        for (const name of readdirSync(path).sort())
          if (!isLitter(name)) visit(join(path, name), !hasWebArchiveName(name));
    } catch (error) {
      session.report({
        level: 'failed',
        file: path,
        cause: codeOf(error) === 'ENOENT' ? 'there is no such file or folder' : messageOf(error),
      });
    }
  };
  for (const path of paths) visit(path, false);
  return found;
}

/** The file appears whole or not at all. */
export async function saveDownload(download: Pick<Download, 'stream'>, path: string): Promise<void> {
  const partial = `${path}.${process.pid}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(partial, download.stream());
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
