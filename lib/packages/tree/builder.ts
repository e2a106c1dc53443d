import { isDesktopLitter, leavesFolder, tidyPath } from '../../formats/file-names.js';
import {
  type PackageTree,
  type Refusal,
  type RefusalRule,
  RefusedPackage,
  type TreeFile,
  type TreeFolder,
} from './tree.js';

export const ENTRY_LIMIT = 1_000_000;
export const PATH_LIMIT = 4096;
/** Of all paths together, so that a listing fits in memory. */
const LISTING_LIMIT = 200_000_000;
const REFUSALS_SHOWN = 100;

const editRaw = (raw: Buffer | undefined, edit: (path: string) => string) =>
  raw && Buffer.from(edit(raw.toString('latin1')), 'latin1');
const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf('/')));
const withoutFirst = (path: string) => path.slice(path.indexOf('/') + 1);

/** Gathers the entries of a tree, and is the one place where they are judged safe. */
export class TreeBuilder {
  private files = new Map<string, TreeFile>();
  private folders = new Map<string, TreeFolder>();
  private readonly refusals: Refusal[] = [];
  private listed = 0;

  /** `name` is what a refusal of the whole package calls it. */
  constructor(private readonly name: string) {}

  refuse(rule: RefusalRule, file: string, message: string): void {
    if (this.refusals.push({ rule, file, message }) >= REFUSALS_SHOWN) this.throwRefusals();
  }

  refuseLink(path: string): void {
    this.refuse('FONDS-LINK', path, 'This is a link. A package must hold the files themselves.');
  }

  refuseSpecial(path: string): void {
    this.refuse('FONDS-LINK', path, 'This is a device, pipe or socket. A package can hold only files and folders.');
  }

  /** Gives up on the package at once. */
  abandon(rule: RefusalRule, message: string): never {
    throw new RefusedPackage([{ rule, file: this.name, message }, ...this.refusals]);
  }

  addFile(file: TreeFile): void {
    if (!this.admit(file)) return;
    if (file.path === '') this.refuse('FONDS-PATH', this.name, 'A file in it has no name.');
    else if (this.files.has(file.path) || this.folders.has(file.path)) this.refuseDuplicate(file.path);
    else {
      this.files.set(file.path, file);
      this.count(file.path);
      this.addAncestors(file);
    }
  }

  addFolder(folder: TreeFolder): void {
    if (this.admit(folder) && this.putFolder(folder)) this.addAncestors(folder);
  }

  /** The tree as its entries were added. */
  build(form: PackageTree['form'], root?: string, close = () => {}): PackageTree {
    this.throwRefusals();
    return { form, root, files: this.files, folders: this.folders, litter: [], close };
  }

  /** The tree of an archive: that of its root folder, if everything lies in one. */
  buildArchive(form: PackageTree['form'], close?: () => void): PackageTree {
    this.throwRefusals();
    const top = [...this.folders.keys(), ...this.files.keys()].filter((path) => !path.includes('/'));
    const [root, ...others] = top.filter((name) => !isDesktopLitter(name));
    if (root === undefined || others.length > 0 || !this.folders.has(root)) return this.build(form, undefined, close);
    const below = <T extends TreeFolder>(entries: Map<string, T>) => {
      const moved = new Map<string, T>();
      for (const entry of entries.values()) {
        if (!entry.path.startsWith(`${root}/`)) continue;
        entry.path = withoutFirst(entry.path);
        const raw = editRaw(entry.rawPath, withoutFirst);
        entry.rawPath = raw?.toString() === entry.path ? undefined : raw;
        moved.set(entry.path, entry);
      }
      return moved;
    };
    const beside = [...this.files.values()].filter(({ path }) => !path.startsWith(`${root}/`));
    const rawRoot = this.folders.get(root)?.rawPath;
    this.files = below(this.files);
    this.folders = below(this.folders);
    return { ...this.build(form, root, close), rawRoot, litter: top.filter((name) => name !== root), beside };
  }

  private admit(entry: TreeFolder): boolean {
    const { path } = entry;
    if (path.length > PATH_LIMIT)
      this.refuse('FONDS-LIMIT', `${path.slice(0, 200)}…`, `The path is longer than ${PATH_LIMIT} characters.`);
    else if (leavesFolder(path)) this.refuse('FONDS-PATH', path, 'The path leads out of the package.');
    else if (path.includes('\0')) this.refuse('FONDS-PATH', path, 'The path holds a NUL, which no file name can.');
    else {
      entry.path = tidyPath(path);
      entry.rawPath = editRaw(entry.rawPath, tidyPath);
      return true;
    }
    return false;
  }

  private putFolder(folder: TreeFolder): boolean {
    if (folder.path === '' || this.folders.has(folder.path)) return false;
    if (this.files.has(folder.path)) this.refuseDuplicate(folder.path);
    this.folders.set(folder.path, folder);
    this.count(folder.path);
    return true;
  }

  private addAncestors(entry: TreeFolder): void {
    for (let child = entry; ; ) {
      const path = parentOf(child.path);
      const raw = editRaw(child.rawPath, parentOf);
      child = { path, rawPath: raw?.toString() === path ? undefined : raw };
      if (!this.putFolder(child)) return;
    }
  }

  private count(path: string): void {
    this.listed += path.length;
    if (this.files.size + this.folders.size > ENTRY_LIMIT)
      this.abandon('FONDS-LIMIT', `It has more than ${ENTRY_LIMIT} files and folders.`);
    if (this.listed > LISTING_LIMIT)
      this.abandon('FONDS-LIMIT', `Its paths have more than ${LISTING_LIMIT} characters in all.`);
  }

  private refuseDuplicate(path: string): void {
    this.refuse('FONDS-DUPLICATE', path, 'Two entries have this name, so one would hide the other.');
  }

  private throwRefusals(): void {
    const [first, ...others] = this.refusals;
    if (first) throw new RefusedPackage([first, ...others]);
  }
}
