import { childAt, childrenNamed, type XmlElement } from '../xml.js';
import { readSignature, type Signature } from './signature.js';

export interface Format {
  puid: string;
  name: string;
  version?: string;
  mime?: string;
  extensions: string[];
  /** The PUIDs of the formats that it wins over when both match. */
  outranks: string[];
  signatures: Signature[];
}

export interface ByteSignatures {
  version: string;
  formats: Format[];
}

export interface ContainerSignature {
  type: string;
  puid: string;
  /** Each must be there, and match one of its signatures if it has any. */
  files: { path: string; signatures: Signature[] }[];
}

export interface ContainerSignatures {
  version: string;
  /** The type of container to open, by the PUID that the byte signatures gave. */
  triggers: Record<string, string>;
  signatures: ContainerSignature[];
}

const listed = (parent: XmlElement | undefined, list: string, name: string) =>
  childrenNamed(childAt(parent, list), name);

const texts = (parent: XmlElement, name: string) => childrenNamed(parent, name).map(({ text }) => text.trim());

/** Reads DROID's `FFSignatureFile`. */
export function readByteSignatures(root: XmlElement): ByteSignatures {
  const signatures = new Map(
    listed(root, 'InternalSignatureCollection', 'InternalSignature').map((each) => [
      each.attributes.ID,
      readSignature(each),
    ]),
  );
  const elements = listed(root, 'FileFormatCollection', 'FileFormat');
  const puids = new Map(elements.map(({ attributes }) => [attributes.ID, attributes.PUID]));
  const formats = elements.map((element): Format => {
    const { PUID = '', Name = '', Version, MIMEType } = element.attributes;
    return {
      puid: PUID,
      name: Name,
      version: Version?.trim() || undefined,
      mime: MIMEType?.split(/[,;]/)[0]?.trim() || undefined,
      extensions: texts(element, 'Extension').map((extension) => extension.toLowerCase()),
      outranks: texts(element, 'HasPriorityOverFileFormatID').flatMap((id) => puids.get(id) ?? []),
      signatures: texts(element, 'InternalSignatureID').map((id) => signatures.get(id) ?? []),
    };
  });
  return { version: root.attributes.Version ?? '', formats };
}

/** Reads DROID's `ContainerSignatureMapping`. */
export function readContainerSignatures(root: XmlElement): ContainerSignatures {
  const puids = new Map(
    listed(root, 'FileFormatMappings', 'FileFormatMapping').map(({ attributes }) => [
      attributes.signatureId,
      attributes.Puid,
    ]),
  );
  const signatures = listed(root, 'ContainerSignatures', 'ContainerSignature').map((element) => ({
    type: element.attributes.ContainerType ?? '',
    puid: puids.get(element.attributes.Id) ?? '',
    files: listed(element, 'Files', 'File').map((file) => ({
      path: texts(file, 'Path')[0] ?? '',
      signatures: listed(childAt(file, 'BinarySignatures'), 'InternalSignatureCollection', 'InternalSignature').map(
        readSignature,
      ),
    })),
  }));
  return {
    version: root.attributes.signatureVersion ?? '',
    triggers: Object.fromEntries(
      listed(root, 'TriggerPuids', 'TriggerPuid').map(({ attributes }) => [attributes.Puid, attributes.ContainerType]),
    ),
    signatures: signatures.filter(({ puid, files }) => puid && files.length > 0),
  };
}
