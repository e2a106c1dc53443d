import { randomUUID } from 'node:crypto';
import { verified } from '../../archive/sources.js';
import { FondsError } from '../../errors.js';
import type { ByteSource } from '../../formats/bytes.js';
import { readDescriptive, writeDublinCore } from '../../formats/descriptive.js';
import { leavesFolder } from '../../formats/file-names.js';
import type { MetsHeader } from '../../formats/mets/writer.js';
import { readXml, XmlError } from '../../formats/xml.js';
import { identifierFrom } from '../../reference/identify.js';
import { baseName, below, inTree, joined, type Name, nameOf, type Part, placeOf } from '../names.js';
import { mediaTypeFor } from '../payload.js';
import { type About, refusal } from '../records.js';
import { TreeBuilder } from '../tree/builder.js';
import { type PackageTree, RangeFile, type TreeFolder } from '../tree/tree.js';
import { CONTENT_CATEGORIES } from '../validation/eark/vocabularies.js';
import {
  emptyFolder,
  generated,
  isoTime,
  measure,
  type NewPackage,
  type PackageFile,
  tidyTime,
  XML_TYPE,
} from './files.js';
import { type Contents, layOut, type Metadata } from './layout.js';

export type Role = Exclude<Part, 'structure'>;

export type SipDetails = Omit<About, 'fields' | 'submission'> & { submitter: string };

export const USUAL_REPRESENTATION = 'rep1';

/** The folders that hold nothing. */
export function emptyFoldersOf({ files, folders }: PackageTree): TreeFolder[] {
  const empty = new Map(folders);
  for (const paths of [files.keys(), folders.keys()])
    for (const path of paths) empty.delete(path.slice(0, Math.max(0, path.lastIndexOf('/'))));
  return [...empty.values()];
}

/** Gathers what is to go into a SIP, each file at its place there. */
export class SipSources {
  private readonly builder = new TreeBuilder('The package');

  /** A folder if there is no source. */
  add(role: Role, name: Name, source?: ByteSource, modified = 0, representation = USUAL_REPRESENTATION): void {
    if (!/^[^/\\\p{Cc}]{1,100}$/u.test(representation) || /^\.+$/.test(representation))
      throw new FondsError(
        'invalid',
        `${JSON.stringify(representation)} cannot name a representation.`,
        'representation',
      );
    if (leavesFolder(name.path)) throw refusal('FONDS-PATH', name.path, 'The path leads out of the package.');
    const folders = {
      content: `representations/${representation}/data/`,
      documentation: 'documentation/',
      metadata: 'metadata/descriptive/',
    };
    const { path, rawPath } = inTree(joined(folders[role], name));
    if (source) this.builder.addFile(Object.assign(new RangeFile(path, source.size, modified, source), { rawPath }));
    else if (role !== 'metadata') this.builder.addFolder({ path, rawPath });
  }

  addTree(role: Role, tree: PackageTree, representation?: string): void {
    for (const file of tree.files.values()) this.add(role, nameOf(file), file.seekable, file.modified, representation);
    for (const folder of emptyFoldersOf(tree)) this.add(role, nameOf(folder), undefined, 0, representation);
  }

  build(): PackageTree {
    return this.builder.build('folder');
  }
}

/** A file of descriptive metadata, with what it says. One that is named as XML must be well-formed. */
export async function describedBy(file: PackageFile) {
  if (!/\.xml$/i.test(file.path)) return { file: { ...file, type: 'OTHER' } };
  try {
    const record = readDescriptive(await readXml(file.stream() as AsyncIterable<Buffer>));
    return { file: { ...file, mime: XML_TYPE, type: record.type }, record };
  } catch (error) {
    throw error instanceof XmlError ? refusal('FONDS-METADATA', baseName(file), `${error.message}.`) : error;
  }
}

/** The vocabulary mixes dashes and hyphens, which nobody should have to type exactly. */
function categoryOf(given = 'Mixed'): Pick<MetsHeader, 'category' | 'otherCategory'> {
  const plain = (text: string) => text.trim().toLowerCase().replaceAll('–', '-');
  const category = CONTENT_CATEGORIES.find((term) => plain(term) === plain(given));
  return category && plain(category) !== 'other'
    ? { category }
    : { category: 'OTHER', otherCategory: category ? 'OTHER' : given };
}

export const headerFor = (type: MetsHeader['type'], about: Omit<About, 'fields'>, created: number): MetsHeader => ({
  type,
  label: about.description.title,
  ...categoryOf(about.category),
  created: isoTime(created),
  agents: [
    ...(about.submitter ? [{ role: 'CREATOR' as const, name: about.submitter }] : []),
    ...(about.description.creator ?? []).slice(0, 1).map((name) => ({ role: 'ARCHIVIST' as const, name })),
  ],
  agreement: about.agreement,
  referenceCode: about.description.identifier?.[0],
});

/** Reads every file once for its checksum and type, and lays the SIP out. */
export async function buildSip(
  tree: PackageTree,
  details: SipDetails,
  progress?: (done: number) => void,
): Promise<NewPackage> {
  const now = tidyTime(Date.now());
  const id = `uuid-${randomUUID()}`;
  const descriptive: Metadata<PackageFile>[] = [];
  const { parent, children, description } = details;
  const contents: Contents = {
    id,
    header: headerFor('SIP', details, now),
    descriptive,
    provenance: [],
    documentation: [],
    representations: new Map(),
    parent,
    children,
  };
  async function place(file: PackageFile): Promise<void> {
    const { part, depth, representation } = placeOf('e-ark', file.path);
    if (part === 'metadata') descriptive.push((await describedBy(file)).file);
    else if (representation === undefined) contents.documentation.push(file);
    else {
      const files = contents.representations.get(representation) ?? [];
      contents.representations.set(representation, files);
      files.push(Object.assign(file, below(file, depth)));
    }
  }
  if (![...tree.files.keys()].some((path) => path.startsWith('representations/')))
    throw new FondsError('invalid', 'There is no file to put in the package.');
  const identify = await identifierFrom(async () => undefined);
  let bytes = 0;
  for (const file of tree.files.values()) {
    const { size, sha256 } = await measure(file.stream(), (done) => progress?.(bytes + done));
    const mime = mediaTypeFor(await identify(file.seekable as ByteSource, baseName(file)));
    const stream = () => verified(file.stream(), sha256, file.path);
    await place({ ...nameOf(file), size, sha256, mime, modified: tidyTime(file.modified), stream });
    bytes += size;
  }
  for (const folder of emptyFoldersOf(tree)) await place(emptyFolder(nameOf(folder), now));
  for (const [name, files] of contents.representations)
    if (!files.some(({ sha256 }) => sha256)) throw new FondsError('invalid', `The representation ${name} has no file.`);
  let path = 'metadata/descriptive/dc.xml';
  for (let number = 2; descriptive.some((file) => file.path.toLowerCase() === path); number++)
    path = `metadata/descriptive/dc-${number}.xml`;
  descriptive.unshift({ ...(await generated(path, now, () => [writeDublinCore(description)])), type: 'DC' });
  return { id, files: tree.files.size, bytes, members: layOut(contents) };
}
