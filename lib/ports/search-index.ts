import type { Filterable, Query } from './query.js';
import type { Snippet } from './snippet.js';

/**
 * Facets can be filtered on and counted; `collection` and `container` are always among them. Marks can only be
 * filtered on, and suit values that few documents share. Neither holds a value longer than `VALUE_LIMIT`.
 */
export interface SearchDocument extends Filterable {
  /** Unique within the collection. */
  id: string;
  collection: string;
  /** Documents with the same group give one hit when hits are grouped. */
  group: string;
  /** These three are searched for words. */
  title: string;
  url: string;
  text: string;
  /** Any JSON, returned with a hit. */
  stored: unknown;
}

/** In UTF-16 code units. */
export const VALUE_LIMIT = 2000;

export type SearchOrder = 'relevance' | 'newest' | 'oldest';

export interface SearchRequest {
  query: Query;
  order: SearchOrder;
  limit: number;
  /** The `next` of the page before. */
  cursor?: string;
  facets?: string[];
  /** The most values to count for each facet; the commonest first, ties by value. Default 10. */
  facetLimit?: number;
  /** Gives only the first hit of each group. `total` and facets still count documents. */
  grouped?: boolean;
  snippets?: boolean;
}

export interface SearchHit {
  document: Omit<SearchDocument, 'text'>;
  snippet?: Snippet;
  /** How many matches the hit stands for, if hits are grouped. */
  groupSize?: number;
}

export interface SearchResult {
  /** Exact, as facet counts are. */
  total: number;
  hits: SearchHit[];
  facets: Record<string, { value: string; count: number }[]>;
  next?: string;
}

/** Every call names a generation: a separate index, so that a new one can be filled while the old one serves. */
export interface SearchIndex {
  /** The documents can be found once this returns. */
  upsert(generation: string, documents: readonly SearchDocument[]): Promise<void>;
  /** Those of the documents that exist, in any order. */
  get(generation: string, collection: string, ids: readonly string[]): Promise<SearchDocument[]>;
  delete(generation: string, query: Query): Promise<void>;
  /** A generation that was never written to is empty. */
  search(generation: string, request: SearchRequest): Promise<SearchResult>;
  drop(generation: string): Promise<void>;
}

/** The weights of the fields in ranking. */
export const FIELD_WEIGHTS = { title: 4, url: 2, text: 1 } as const;
