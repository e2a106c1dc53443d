import type { Content } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import type { JobContext } from '../archive/registry.js';
import type { ItemReport } from '../archive/text.js';
import type { Cell } from '../formats/csv.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import type { Scratch } from './row-writer.js';

/** The one declaration that the CSV header, the Parquet schema, the API and the docs all come from. */
export interface Column {
  name: string;
  type: 'text' | 'integer' | 'number';
  description: string;
}

export interface DatasetOptions {
  /** The domain graph keeps the pairs of domains that are linked more often than this. */
  threshold: number;
  /** What domain frequency and the domain graph count by. */
  groupBy: 'domain' | 'host';
  /** The text of pages is taken only from within these elements. */
  elements?: string[];
  /** The text of pages leaves out menus and the like. */
  mainText?: boolean;
  /** Only this many bytes of a page are read for text and links. */
  pageLimit?: number;
}

export interface RowContext {
  options: DatasetOptions;
  /** Whether any dataset of this pass needs the links of pages, so that a page is read only once. */
  withLinks: boolean;
  report: ItemReport;
  /** The step that is running, with the archive. */
  step: JobContext<unknown>;
  /** See `once`. */
  made: Map<unknown, unknown>;
}

/** What `make` gives for the item at hand, made once for all the datasets of a pass. */
export function once<T>(content: Content, context: RowContext, make: (content: Content, context: RowContext) => T): T {
  if (!context.made.has(make)) context.made.set(make, make(content, context));
  return context.made.get(make) as T;
}

/** What datasets choose items by. A container's summary tells all of it but the URL. */
export type Traits = Pick<Item, 'kind' | 'status' | 'mime' | 'detected' | 'url'>;

interface Declaration {
  /** Also the name of its file. */
  id: string;
  /** A further id, which names this dataset with others. */
  group?: string;
  title: string;
  category: 'Collection' | 'Network' | 'Text' | 'File formats';
  description: string;
  /** For a file that is no table, the keys of its lines. */
  columns: Column[];
  usesLinks?: boolean;
  /** `wants` looks at `detected`, so an item that lacks it must be opened. */
  sniffs?: boolean;
  /** Decides from an item's metadata, before its body is read. */
  wants(item: Traits): boolean;
  /** An example run takes at least one wanted item of each variety. */
  varietyOf?(item: Traits): string;
  /** The name of a file that it may want for its name, whatever the summaries say. */
  telltale?: string;
}

/** A file of text. It is gzipped if its name ends in `.gz`. */
export interface TextFile {
  name: string;
  type: string;
  /** Adds to `tally.rows` as it goes. */
  text(tally: { rows: number }): AsyncIterable<string>;
}

/** Gives all the rows of a table in batches, every cell as text. Each call starts again. */
export type RowSource = () => AsyncIterable<string[][]>;

/** Columns by their position. */
export type Chart =
  /** Of the first rows of a counted table. */
  | { kind: 'bars' }
  | { kind: 'doughnut'; label: number }
  /** Without `weight`, the ends are URLs, and are drawn by their hosts. The table can be had as GEXF. */
  | { kind: 'network'; source: number; target: number; weight?: number };

export interface Table extends Declaration {
  /**
   * Equal rows are counted, the count becomes the last column, and the commonest come first.
   * Rows that occur no more often than this gives are left out.
   */
  countAbove?(options: DatasetOptions): number;
  rows(content: Content, emit: (row: Cell[]) => void, context: RowContext): Promise<void>;
  chart?: Chart;
  /** Files made from the rows, in place of CSV or Parquet. They are written in turn. */
  files?(rows: RowSource, scratch: Scratch): TextFile[];
}

interface PerInput extends Declaration {
  /** It has a file for each container: with `wat`, `x.warc.gz` gives `x.warc.wat.gz`. */
  suffix: string;
}

/** Gzipped JSON lines. */
export interface JsonLines extends PerInput {
  lines(content: Content, emit: (value: object) => void, context: RowContext): Promise<void>;
}

/** A WARC file with a record for each record of the container. */
export interface RecordFile extends PerInput {
  /** These give gzip members. `content` is absent for a record that is no item. */
  opening(name: string, date: string): Promise<Buffer>;
  record(record: ArchiveRecord, input: string, content: Content | undefined, context: RowContext): Promise<Buffer>;
}

export type Dataset = Table | JsonLines | RecordFile;

export const text = (name: string, description: string): Column => ({ name, type: 'text', description });
export const integer = (name: string, description: string): Column => ({ name, type: 'integer', description });

export const CRAWL_DATE = text('crawl_date', 'When it was captured: YYYYMMDDhhmmss, in UTC');
export const LAST_MODIFIED = text(
  'last_modified_date',
  'The Last-Modified header in the same form; empty if there is none',
);
export const SERVED_TYPE = text(
  'mime_type_web_server',
  'The type that the server gave, without parameters; `unknown` if it gave none',
);
export const DETECTED_TYPE = text('mime_type_tika', 'The type that the bytes show; `N/A` for an empty body');
