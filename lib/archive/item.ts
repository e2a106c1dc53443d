import { UNKNOWN_TYPE } from '../formats/http.js';
import { domainOfHost, hostOf } from '../formats/url.js';
import type { Filterable } from '../ports/query.js';
import { VALUE_LIMIT } from '../ports/search-index.js';

/** One thing in a container. */
export interface Item {
  /** Derives from the content, so it survives rebuilds. */
  id: string;
  collection: string;
  /** A `file` is stored as plain bytes. A `segment` continues a capture, and is not listed by itself. */
  kind: 'capture' | 'file' | 'segment';
  url: string;
  /** The SURT key of the URL, with the method and body of a request that is not a GET. */
  key: string;
  /** `YYYY-MM-DDThh:mm:ss[.fraction]Z`. */
  date: string;
  /** Absent where there was no HTTP exchange, as for `dns:`. */
  status?: number;
  /** The type that it was served or delivered as. */
  mime: string;
  /** The type that its bytes show. */
  detected?: string;
  title?: string;
  language?: string;
  /** Of the decoded body; of the stored one, if that is too large to buffer. */
  size: number;
  /** Of the stored payload, as `algorithm:hex`: as recorded, or else SHA-1. */
  digest?: string;
  /** SHA-1 of the decoded body, where `digest` is something else. */
  contentDigest?: string;

  /** One ranged read of the container, or of its seekable copy, fetches the item. */
  container: string;
  copy?: string;
  offset: number;
  length: number;

  redirect?: string;
  method?: string;
  requestBody?: string;
  /** Why the body is incomplete: the crawler's reason, or `damaged`. */
  truncated?: string;
  revisit?: { url?: string; date?: string; record?: string; notModified?: boolean };
  /** The place of this piece among those of a segmented record; `of` begins the id of the first. */
  segment?: { of: string; number: number; isLast: boolean };
  /** The item whose content this one repeats or was made from. Its restrictions apply here too. */
  origin?: {
    id: string;
    key: string;
    digests: string[] /** Of a revisit's original, whose words it has. */;
    container?: string;
    package?: string;
    within?: Item['within'];
  };
  /** The file of a package that holds this capture. Its restrictions apply here too. */
  within?: { id: string; key: string; digests: string[] };
  /** The id of the package that a file belongs to. */
  package?: string;
  /** A web archive in a package. Its captures are items too, which are `within` it. */
  holdsCaptures?: boolean;
  /** Further facets, such as descriptive metadata. */
  facets?: Record<string, string[]>;
}

/** Its body is not, or not all, in its own record. */
export const isDependent = (item: Item): boolean => item.revisit !== undefined || item.segment?.number === 1;

export const digestsOf = ({ digest, contentDigest }: Item): string[] =>
  [digest, contentDigest].filter((value) => value !== undefined);

export const SIZE_CLASSES: [label: string, below: number][] = [
  ['under 1 kB', 1e3],
  ['1 to 10 kB', 1e4],
  ['10 to 100 kB', 1e5],
  ['100 kB to 1 MB', 1e6],
  ['1 to 10 MB', 1e7],
  ['10 to 100 MB', 1e8],
  ['over 100 MB', Infinity],
];

const FACETS: Record<string, (item: Item, host: string) => string | undefined> = {
  collection: (item) => item.collection,
  container: (item) => item.container,
  kind: (item) => (item.revisit ? 'revisit' : item.kind),
  mime: (item) => (item.mime === UNKNOWN_TYPE && item.size > 0 && item.detected) || item.mime,
  detected: (item) => item.detected?.toLowerCase(),
  domain: (_, host) => domainOfHost(host),
  host: (_, host) => host,
  year: (item) => item.date.slice(0, 4),
  month: (item) => item.date.slice(0, 7),
  language: (item) => item.language,
  status: (item) => item.status?.toString(),
  size: (item) => SIZE_CLASSES.find(([, below]) => item.size < below)?.[0],
  package: (item) => item.package,
};

export const BUILT_IN_FACETS = Object.keys(FACETS);

export const clip = (value: string): string =>
  value.length > VALUE_LIMIT ? value.slice(0, VALUE_LIMIT).toWellFormed() : value;

export const mark = {
  id: (id: string) => `id:${id}`,
  key: (key: string) => clip(`key:${key}`),
  digest: (digest: string) => `digest:${digest}`,
  originContainer: (container: string) => `of-container:${container}`,
  originPackage: (id: string) => `of-package:${id}`,
  /** The same mark, as an item carries it for its origin. */
  inherited: (own: string) => clip(`of-${own}`),
};

/** What queries, selections and restrictions see of an item. */
export function filterableOf(item: Item): Filterable {
  const host = item.kind === 'capture' ? hostOf(item.url) : '';
  const facets = { ...item.facets };
  for (const field of BUILT_IN_FACETS) {
    const value = FACETS[field]?.(item, host);
    if (value) facets[field] = [clip(value)];
  }
  const marksOf = (id: string, key: string, digests: string[]) => [
    mark.id(id),
    mark.key(key),
    ...digests.map(mark.digest),
  ];
  const marks = marksOf(item.id, item.key, digestsOf(item));
  for (const other of [item.origin, item.within, item.origin?.within])
    if (other) marks.push(...marksOf(other.id, other.key, other.digests).map(mark.inherited));
  if (item.origin?.package) marks.push(mark.originPackage(item.origin.package));
  if (item.origin?.container && item.origin.container !== item.container)
    marks.push(mark.originContainer(item.origin.container));
  return { facets, marks, time: Date.parse(item.date), bytes: item.size };
}
