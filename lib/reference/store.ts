import { gunzipSync } from 'node:zlib';
import { FondsError, messageOf } from '../errors.js';
import { readByteSignatures, readContainerSignatures } from '../formats/pronom/signature-files.js';
import { CorruptData } from '../formats/streams.js';
import { readXml, XML_TREE_LIMIT } from '../formats/xml.js';
import { type ObjectStore, putJson } from '../ports/object-store.js';
import { BYTE_SIGNATURES, CONTAINER_SIGNATURES, isReferenceName } from './names.js';

const PREFIX = 'archive/reference/';

export interface ReferenceFile {
  name: string;
  size: number;
  installed: string;
}

export const referenceKey = (name: string): string => PREFIX + name;

/** An installed file by its plain name, such as `mets.xsd`. */
export const readReference = async (objects: ObjectStore, name: string): Promise<Buffer | undefined> =>
  isReferenceName(name) ? objects.get(referenceKey(name)) : undefined;

export async function* listReference(objects: ObjectStore): AsyncGenerator<ReferenceFile> {
  for await (const { key, size, modified } of objects.list(PREFIX))
    yield { name: key.slice(PREFIX.length), size, installed: new Date(modified).toISOString() };
}

const refuse = (name: string, cause: string) => new FondsError('invalid', `${name} cannot be installed: ${cause}.`);

function unzipped(name: string, bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: XML_TREE_LIMIT });
  } catch (error) {
    throw refuse(name, messageOf(error));
  }
}

/**
 * Installs an XSD, an E-ARK profile or vocabulary, or a DROID signature file, in place of any earlier one. A name that
 * ends in `.gz` is unpacked. Signatures are also kept in a form that loads quickly; the last installed are used.
 */
export async function installReference(
  objects: ObjectStore,
  given: string,
  content: Buffer,
): Promise<{ name: string; description: string }> {
  const name = given.replace(/\.gz$/i, '');
  if (!isReferenceName(name) || !/\.(?:xml|xsd)$/i.test(name))
    throw refuse(given, 'its name must be plain, and end in .xml or .xsd');
  const bytes = name === given ? content : unzipped(given, content);
  let description = 'XML';
  try {
    const root = await readXml(bytes);
    if (root.name === 'FFSignatureFile') {
      const signatures = readByteSignatures(root);
      if (signatures.formats.length === 0) throw refuse(name, 'it lists no format');
      await putJson(objects, referenceKey(BYTE_SIGNATURES), signatures);
      description = `PRONOM byte signatures, version ${signatures.version}`;
    } else if (root.name === 'ContainerSignatureMapping') {
      const signatures = readContainerSignatures(root);
      if (signatures.signatures.length === 0) throw refuse(name, 'it lists no signature');
      await putJson(objects, referenceKey(CONTAINER_SIGNATURES), signatures);
      description = `PRONOM container signatures, version ${signatures.version}`;
    } else if (root.name === 'schema') description = `schema of ${root.attributes.targetNamespace ?? 'no namespace'}`;
    else if (/\.xsd$/i.test(name) || root.name === 'html') throw refuse(name, `its root element is ${root.name}`);
  } catch (error) {
    throw error instanceof CorruptData ? refuse(name, error.message) : error;
  }
  await objects.put(referenceKey(name), bytes);
  return { name, description };
}
