import { pathText } from '../../formats/file-names.js';
import type { PackageTree, TreeFile } from '../tree/tree.js';

const composed = (path: string) => path.normalize('NFC');
const folded = (path: string) => composed(path).toLowerCase();

/** Finds the file that a listed path means. */
export class FileFinder {
  private readonly indexes = new Map<unknown, Map<string, TreeFile>>();

  constructor(private readonly files: PackageTree['files']) {}

  exact(path: string): TreeFile | undefined {
    return this.files.get(path) ?? this.lookUp(String, path);
  }

  /** File systems compose and decompose accents as they please, so such a name is the same name. */
  inOtherForm(path: string): TreeFile | undefined {
    return this.lookUp(composed, path);
  }

  inOtherCase(path: string): TreeFile | undefined {
    return this.lookUp(folded, path);
  }

  private lookUp(keyOf: (path: string) => string, path: string): TreeFile | undefined {
    let index = this.indexes.get(keyOf);
    if (!index) {
      index = new Map();
      this.indexes.set(keyOf, index);
      for (const file of this.files.values()) {
        // A ZIP's code page is a guess, so its names are also found by their bytes.
        const key = keyOf(file.path);
        if (file.rawPath) index.set(keyOf(pathText(file.rawPath)), file);
        if (key !== file.path) index.set(key, file);
      }
    }
    return index.get(keyOf(path)) ?? this.files.get(keyOf(path));
  }
}
