import { join } from 'node:path';
import { isDesktopLitter } from '../../formats/file-names.js';
import { folderTree } from '../tree/folder.js';
import { UnreadableFile } from '../tree/local-file.js';
import { pathTree } from '../tree/open.js';
import { type PackageTree, RefusedPackage } from '../tree/tree.js';
import { MANIFEST_NAME, validateBag } from './bag.js';
import type { ValidationOptions } from './options.js';
import { Findings, type Report } from './report.js';

export { bagInfoOf } from './bag.js';
export type { ValidationOptions } from './options.js';
export { type Finding, type Report, requireValid } from './report.js';

const topFiles = ({ files }: PackageTree) => [...files.keys()].filter((path) => !path.includes('/'));

/** What a tree sets out to be, however faulty. Undefined for plain files. */
export function packageKindOf(tree: PackageTree): 'bag' | 'e-ark' | undefined {
  if (tree.files.has('bagit.txt')) return 'bag';
  if (tree.files.has('METS.xml')) return 'e-ark';
  const top = topFiles(tree);
  if (tree.folders.has('data') && top.some((name) => MANIFEST_NAME.test(name))) return 'bag';
  return tree.folders.has('representations') && top.some((name) => /^mets\.xml$/i.test(name)) ? 'e-ark' : undefined;
}

/** Validates a bag as a bag, and anything else as an E-ARK package. */
export async function validate(tree: PackageTree, options: ValidationOptions = {}): Promise<Report> {
  const findings = new Findings();
  findings.ran('safety');
  for (const name of tree.litter)
    findings.add(
      'FONDS-LITTER',
      'info',
      name,
      'A desktop put it beside the root folder. It is no part of the package.',
    );
  if (packageKindOf(tree) === 'bag') return validateBag(tree, findings, options);
  return (await import('./eark/package.js')).validateEark(tree, findings, options);
}

/** An archive's root folder is often unpacked into a folder of its own. This gives the package inside such a one. */
function unwrapped(tree: PackageTree, path: string): PackageTree {
  if (tree.form !== 'folder' || tree.files.has('bagit.txt') || tree.files.has('METS.xml')) return tree;
  const top = [...topFiles(tree), ...[...tree.folders.keys()].filter((name) => !name.includes('/'))];
  const [only, ...others] = top.filter((name) => !isDesktopLitter(name));
  const holdsPackage = ['bagit.txt', 'METS.xml'].some((name) => tree.files.has(`${only}/${name}`));
  return only && others.length === 0 && holdsPackage ? folderTree(join(path, only)) : tree;
}

/** Opens, validates and closes a package. One that is unsafe to open is invalid, and its report says why. */
export async function openAndValidate(open: () => Promise<PackageTree>, options?: ValidationOptions): Promise<Report> {
  let tree: PackageTree;
  try {
    tree = await open();
  } catch (error) {
    if (!(error instanceof RefusedPackage)) throw error;
    const findings = new Findings();
    for (const { rule, file, message } of error.refusals) findings.error(rule, file, message);
    findings.ran('safety');
    findings.skipped('content', 'The package was refused before it was read.');
    return findings.report();
  }
  try {
    return await validate(tree, options);
  } finally {
    tree.close();
  }
}

/** Validates a folder or an archive on this machine. What cannot be read is not valid. */
export async function validatePath(path: string, options?: ValidationOptions): Promise<Report> {
  try {
    return await openAndValidate(async () => unwrapped(await pathTree(path), path), options);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    const findings = new Findings();
    findings.error('FONDS-READ', '.', error.message);
    findings.skipped('content', 'The package could not be read.');
    return findings.report();
  }
}
