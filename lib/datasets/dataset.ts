import type { Content } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import type { ItemReport } from '../archive/text.js';
import type { Cell } from '../formats/csv.js';

/** The one declaration that the file's header, the API and the docs all come from. */
export interface Column {
  name: string;
  type: 'text' | 'integer';
  description: string;
}

export interface DatasetOptions {
  /** The domain graph keeps the pairs of domains that are linked more often than this. */
  threshold: number;
}

export interface RowContext {
  options: DatasetOptions;
  /** Whether any dataset of this pass needs the links of pages, so that a page is read only once. */
  withLinks: boolean;
  report: ItemReport;
  /** See `once`. */
  made: Map<unknown, unknown>;
}

/** What `make` gives for the item at hand, made once for all the datasets of a pass. */
export function once<T>(content: Content, context: RowContext, make: (content: Content, context: RowContext) => T): T {
  if (!context.made.has(make)) context.made.set(make, make(content, context));
  return context.made.get(make) as T;
}

export interface Dataset {
  /** Also the name of its file. */
  id: string;
  title: string;
  category: 'Collection' | 'Network' | 'Text' | 'File formats';
  description: string;
  columns: Column[];
  usesLinks?: boolean;
  /**
   * Equal rows are counted, the count becomes the last column, and the commonest come first.
   * Rows that occur no more often than this gives are left out.
   */
  countAbove?(options: DatasetOptions): number;
  /** Decides from an item's metadata, before its body is read. */
  wants(item: Item): boolean;
  rows(content: Content, emit: (row: Cell[]) => void, context: RowContext): Promise<void>;
}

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
