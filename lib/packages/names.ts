import { isUtf8 } from 'node:buffer';
import { shortHash } from '../formats/digest.js';
import { pathText } from '../formats/file-names.js';
import { hrefOf } from '../formats/mets/href.js';
import type { TreeFolder } from './tree/tree.js';

/** A path that survives JSON exactly. One that ends in a slash is an empty folder's. */
export interface Name {
  path: string;
  /** A character for each byte of the path, only if they are not UTF-8. `path` is then a reading of them. */
  raw?: string;
}

/** The representation of an AIP that holds what was delivered. */
export const SUBMISSION = 'submission';

export const nameOf = ({ path, rawPath }: TreeFolder): Name => ({ path, raw: rawPath?.toString('latin1') });

export const bytesOf = ({ path, raw }: Name): Buffer => (raw ? Buffer.from(raw, 'latin1') : Buffer.from(path));

export const inTree = (name: Name): TreeFolder => ({ path: name.path, rawPath: name.raw ? bytesOf(name) : undefined });

export const isFolder = ({ path }: Name): boolean => path.endsWith('/');

export function joined(...parts: (Name | string)[]): Name {
  const names = parts.map((part) => (typeof part === 'string' ? { path: part } : part));
  const path = names.map((name) => name.path).join('');
  return { path, raw: names.some(({ raw }) => raw) ? Buffer.concat(names.map(bytesOf)).toString('latin1') : undefined };
}

/** Without its first folders. */
export function below({ path, raw }: Name, depth: number): Name {
  const cut = (text: string) => text.split('/').slice(depth).join('/');
  const rest = raw && cut(raw);
  return { path: cut(path), raw: rest && !isUtf8(Buffer.from(rest, 'latin1')) ? rest : undefined };
}

export const baseName = ({ path }: Name): string => path.slice(path.lastIndexOf('/') + 1);

export const hrefFor = (name: Name): string => hrefOf(name.raw ? bytesOf(name) : name.path);

export const urnOf = (id: string): string => `urn:uuid:${id}`;

/** The name of an AIP's root folder, from which its identifier can be read back. */
export const rootOf = (id: string): string => urnOf(id).replaceAll(':', '+');

/** Neither this nor a file's URL depends on a container, so both outlast versions and rebuilds. */
export const fileId = (id: string, representation: string, path: string): string =>
  shortHash(`${id}\n${representation}\n${path}`, 28);

export const fileUrl = (id: string, representation: string, name: Name): string =>
  `aip://${id}/${hrefFor(name)}${representation === SUBMISSION ? '' : `?${representation}`}`;

export function parseFileUrl(url: string): Name & { representation: string } {
  const [, href = '', representation = SUBMISSION] = /^aip:\/\/[^/]+\/([^?]*)(?:\?(.*))?$/.exec(url) ?? [];
  const bytes = Buffer.from(
    href.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
  return { representation, path: pathText(bytes), raw: isUtf8(bytes) ? undefined : bytes.toString('latin1') };
}

export type DeliveryKind = 'e-ark' | 'bag' | 'files';

/** `structure` is what only holds a delivery together: its METS files, schemas or manifests. */
export const PARTS = ['content', 'documentation', 'metadata', 'structure'] as const;
export type Part = (typeof PARTS)[number];

/** What a delivered file is to its package, and how many folders of its path only say so. */
export function placeOf(kind: DeliveryKind, path: string): { part: Part; depth: number; representation?: string } {
  if (kind === 'files') return { part: 'content', depth: 0 };
  if (kind === 'bag') {
    if (path.startsWith('data/')) return { part: 'content', depth: 1 };
    return { part: /^(?:bagit|fetch|(?:tag)?manifest-\w+)\.txt$/.test(path) ? 'structure' : 'metadata', depth: 0 };
  }
  const [, representation, top] = /^(?:representations\/([^/]+)\/)?([^/]*\/?)/.exec(path) ?? [];
  if (top === 'METS.xml' || top === 'schemas/') return { part: 'structure', depth: 0 };
  if (top === 'metadata/') return { part: 'metadata', depth: representation ? 0 : 1 };
  if (top === 'documentation/') return { part: 'documentation', depth: representation ? 0 : 1 };
  return representation && top === 'data/'
    ? { part: 'content', depth: 3, representation }
    : { part: 'content', depth: 0 };
}
