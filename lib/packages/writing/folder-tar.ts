import { nameOf } from '../names.js';
import { folderTree } from '../tree/folder.js';
import { packageKindOf } from '../validation/validate.js';
import { emptyFolder, type PackageFile, packed, tidyTime } from './files.js';
import { emptyFoldersOf } from './sip.js';

/**
 * A folder as a tar file, to be sent to a server. While the folder stays the same, so do the bytes. Its files get the
 * paths that they would have if the folder itself were ingested.
 */
export function folderTar(folder: string, plain = false): AsyncIterable<Buffer> {
  const tree = folderTree(folder);
  function* files(): Generator<PackageFile> {
    for (const file of tree.files.values())
      yield {
        ...nameOf(file),
        size: file.size,
        modified: tidyTime(file.modified),
        sha256: '',
        mime: '',
        stream: () => file.stream(),
      };
    for (const empty of emptyFoldersOf(tree)) yield emptyFolder(nameOf(empty), 0);
  }
  return packed('tar', !plain && packageKindOf(tree) && tree.root ? tree.root : '.', files());
}
