import { createHash } from 'node:crypto';
import type { Content } from '../archive/content.js';
import type { Cell } from '../formats/csv.js';
import { timestampOf } from '../formats/dates.js';
import { extensionFor } from '../formats/extensions.js';
import { pathOf } from '../formats/url.js';
import {
  type Column,
  CRAWL_DATE,
  DETECTED_TYPE,
  LAST_MODIFIED,
  once,
  type RowContext,
  SERVED_TYPE,
  type Table,
  type Traits,
  text,
} from './dataset.js';
import { lastModifiedOf } from './pages.js';

/** Columns that only some kinds of file have. */
interface Details {
  columns: Column[];
  cells(content: Content, context: RowContext): Promise<Cell[]>;
}

interface FileFormat extends Omit<Table, 'category' | 'columns' | 'wants' | 'rows'> {
  category?: Table['category'];
  /** `detected` is the type that the bytes show, and `mime` the one that was served. */
  matches(item: Traits & { detected: string }): boolean;
  /** In place of the one that the detected type gives. */
  extension?: string;
  /** These come before the checksums. */
  details?: Details;
  /** These come last. */
  contents?: Details;
}

export const filenameOf = (url: string): string => pathOf(url).split('/').at(-1) ?? '';

async function checksumsOf(content: Content): Promise<string[]> {
  const hashes = [createHash('md5'), createHash('sha1')];
  for await (const chunk of (await content.body()).stream()) for (const hash of hashes) hash.update(chunk);
  return hashes.map((hash) => hash.digest('hex'));
}

/** A table with a row for each file of some formats: a capture with status 200, or a file of a package. */
export function fileDataset({ matches, extension, details, contents, ...declared }: FileFormat): Table {
  return {
    category: 'File formats',
    columns: [
      CRAWL_DATE,
      LAST_MODIFIED,
      text('url', 'The URL of the file'),
      text('filename', 'The last segment of its path, still percent-encoded'),
      text('extension', 'The extension that suits its type'),
      SERVED_TYPE,
      DETECTED_TYPE,
      ...(details?.columns ?? []),
      text('md5', 'The MD5 of the decoded body, in hex'),
      text('sha1', 'The SHA-1 of the decoded body, in hex'),
      ...(contents?.columns ?? []),
    ],
    chart: { kind: 'doughnut', label: 5 },
    sniffs: true,
    wants: (item) =>
      (item.status === 200 || item.kind === 'file') && matches({ ...item, detected: item.detected ?? '' }),
    varietyOf: ({ detected = '' }) => detected,
    async rows(content, emit, context) {
      const { date, url, mime } = content.item;
      const [filename, detected] = [filenameOf(url), await content.detectedType()];
      emit([
        timestampOf(date),
        lastModifiedOf(content),
        url,
        filename,
        extension ?? (extensionFor(detected, filename) || 'unknown'),
        mime,
        detected,
        ...((await details?.cells(content, context)) ?? []),
        ...(await once(content, context, checksumsOf)),
        ...((await contents?.cells(content, context)) ?? []),
      ]);
    },
    ...declared,
  };
}

/** A test for a list of types, in which a final `*` stands for any ending. */
export const oneOf =
  (...types: string[]) =>
  (type: string): boolean =>
    types.some((each) => (each.endsWith('*') ? type.startsWith(each.slice(0, -1)) : type === each));
