import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { fileSource } from '../../archive/sources.js';
import { FondsError } from '../../errors.js';
import { isDesktopLitter } from '../../formats/file-names.js';
import { below, nameOf } from '../names.js';
import { folderTree } from '../tree/folder.js';
import type { PackageTree, TreeFile, TreeFolder } from '../tree/tree.js';
import { emptyFoldersOf, SipSources } from './sip.js';

export interface LocalSources {
  folder: string;
  /** Further ones: a name and a folder each. */
  representations: [string, string][];
  /** Files or folders. */
  documentation: string[];
  metadata: string[];
}

const LAID_OUT = /^(?:representations\/([^/]+)\/data|(documentation)|metadata\/descriptive)\/(?=.)/s;

/** Adds a folder whose files are already at their places in a SIP. False, and nothing is added, if any is not. */
function addLaidOut(sources: SipSources, tree: PackageTree): boolean {
  const paths = [...tree.files.keys()];
  const isPlaced = (path: string) => LAID_OUT.test(path) || isDesktopLitter(path);
  if (!paths.some((path) => LAID_OUT.exec(path)?.[1]) || !paths.every(isPlaced)) return false;
  const entries: (TreeFolder & Partial<TreeFile>)[] = [...tree.files.values(), ...emptyFoldersOf(tree)];
  for (const entry of entries) {
    const [start, representation, documentation] = LAID_OUT.exec(entry.path) ?? [];
    const role = representation ? 'content' : documentation ? 'documentation' : 'metadata';
    if (start)
      sources.add(
        role,
        below(nameOf(entry), start.split('/').length - 1),
        entry.seekable,
        entry.modified,
        representation,
      );
  }
  return true;
}

/** The files of this machine that are to go into a SIP, each at its place there. */
export function localSipTree({ folder, representations, documentation, metadata }: LocalSources): PackageTree {
  const sources = new SipSources();
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new FondsError('invalid', `${folder} is a file, not a folder.`);
  const tree = folderTree(folder);
  if (!addLaidOut(sources, tree)) sources.addTree('content', tree);
  for (const [name, path] of representations) sources.addTree('content', folderTree(path), name);
  for (const [role, paths] of [
    ['documentation', documentation],
    ['metadata', metadata],
  ] as const) {
    for (const path of paths) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isFile()) sources.add(role, { path: basename(path) }, fileSource(path), stats.mtimeMs);
      else sources.addTree(role, folderTree(path));
    }
  }
  return sources.build();
}
