import { type MetadataFile, type MetsFile, type MetsHeader, metsSchema, writeMets } from '../../formats/mets/writer.js';
import { hrefFor } from '../names.js';
import { type FileFacts, generated, isoTime, movedInto, type PackageFile, type Several } from './files.js';

export type Metadata<F = FileFacts> = F & Pick<MetadataFile, 'type' | 'typeVersion' | 'superseded'>;

/** All that the root METS file of a package says. Paths are from the root. */
export interface Outline<F = FileFacts> {
  id: string;
  header: MetsHeader;
  descriptive: Metadata<F>[];
  provenance: Metadata<F>[];
  documentation: F[];
  schema: F;
  /** The METS file of each. */
  representations: F[];
  parent?: string;
  children?: string[];
}

export const PREMIS = { type: 'PREMIS', typeVersion: '3.0' };
const SCHEMA = 'schemas/package.xsd';

export const representationFolder = (name: string): string => `representations/${name}/`;

const listed = (file: FileFacts): MetsFile => ({
  href: hrefFor(file),
  size: file.size,
  sha256: file.sha256,
  mime: file.mime,
  modified: isoTime(file.modified),
});

const listedMetadata = ({ type, typeVersion, superseded, ...file }: Metadata): MetadataFile => ({
  ...listed(file),
  type,
  typeVersion,
  superseded,
});

/** The paths of `files` are from the representation's data folder, and those of `provenance` from its own. */
export function representationMets(
  header: MetsHeader,
  name: string,
  files: Several<FileFacts>,
  provenance: Metadata[] = [],
): AsyncIterable<string> {
  async function* all() {
    for await (const file of movedInto('data/', files)) yield listed(file);
  }
  return writeMets({
    ...header,
    id: name,
    provenance: provenance.map(listedMetadata),
    groups: [{ use: `Representations/${name}/data`, files: all() }],
    schema: `../../${SCHEMA}`,
  });
}

export function rootMets({ id, header, parent, children, ...outline }: Outline): AsyncIterable<string> {
  const representations = outline.representations.map((file) => ({
    use: `Representations/${file.path.split('/')[1]}`,
    files: [listed(file)],
    pointer: hrefFor(file),
  }));
  return writeMets({
    ...header,
    id,
    parent,
    children,
    descriptive: outline.descriptive.map(listedMetadata),
    provenance: outline.provenance.map(listedMetadata),
    groups: [
      { use: 'Documentation', files: outline.documentation.map(listed) },
      { use: 'Schemas', files: [listed(outline.schema)] },
      ...representations,
    ],
    schema: SCHEMA,
  });
}

export const schemaFile = (modified: number): Promise<PackageFile> => generated(SCHEMA, modified, () => [metsSchema()]);

const KINDS = { SIP: 'a submission', AIP: 'an archival', DIP: 'a dissemination' };

const AIP_NOTES = `
representations/submission/data holds the delivery exactly as it came. Any other representation holds
copies in another format, each under the path of its original with one more extension.

A later version of this package is a second tar file with a root folder of the same name. Unpack it
over this one to get that version whole.
`;

/** Explains a package to someone who has it without Fonds. */
export const readmeFile = ({ type }: MetsHeader, modified: number): Promise<PackageFile> =>
  generated(
    'documentation/about-this-package.txt',
    modified,
    () => [
      `This is ${KINDS[type]} information package (${type}), made to version 2.2.0 of the E-ARK specifications.

The content is in the data folder of each representation. METS.xml, here and in each representation,
lists every file with its size and SHA-256 checksum. The description is in metadata/descriptive.
${type === 'AIP' ? AIP_NOTES : ''}`,
    ],
    'text/plain',
  );

/** What a SIP or a DIP is made of. */
export interface Contents extends Omit<Outline<PackageFile>, 'schema' | 'representations'> {
  /** By name. The paths are from the representation's data folder. */
  representations: Map<string, PackageFile[]>;
}

/** Every file of a package, from its root. The root METS file comes first. */
export async function* layOut(contents: Contents): AsyncGenerator<PackageFile> {
  const { header, descriptive, provenance } = contents;
  const time = Date.parse(header.created);
  const representations: PackageFile[] = [];
  for (const [name, files] of contents.representations) {
    const path = `${representationFolder(name)}METS.xml`;
    representations.push(await generated(path, time, () => representationMets(header, name, files)));
  }
  const isDocumented = contents.documentation.some(({ sha256 }) => sha256);
  const documentation = [...contents.documentation, ...(isDocumented ? [] : [await readmeFile(header, time)])];
  const schema = await schemaFile(time);
  yield await generated('METS.xml', time, () => rootMets({ ...contents, documentation, schema, representations }));
  yield* [...descriptive, ...provenance, ...documentation, schema, ...representations];
  for (const [name, files] of contents.representations) yield* movedInto(`${representationFolder(name)}data/`, files);
}
