import { hash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { SearchDocument } from '../../../ports/search-index.js';
import { wordsOf } from '../../../ports/words.js';
import { INDEX_PREFIX } from '../names.js';

/** Grouped hits cannot be paged by key, only by position. */
export const GROUPED_DEPTH = 100_000;

const words = { type: 'text', analyzer: 'whitespace' };

/** Any write makes its generation's index from this, so an index can never come to be with guessed types. */
export const indexTemplate = (shards: number) => ({
  index_patterns: [`${INDEX_PREFIX}*`],
  template: {
    settings: {
      number_of_shards: shards,
      auto_expand_replicas: '0-1',
      codec: 'best_compression',
      max_result_window: GROUPED_DEPTH + 1,
      // This bounds prefixes too.
      max_regex_length: 8000,
      'mapping.total_fields.limit': 20_000,
    },
    mappings: {
      dynamic: false,
      date_detection: false,
      _source: { includes: ['document', 'packedText'] },
      dynamic_templates: [{ facets: { path_match: 'facets.*', mapping: { type: 'keyword' } } }],
      properties: {
        key: { type: 'keyword', index: false },
        group: { type: 'keyword' },
        title: words,
        url: words,
        text: words,
        time: { type: 'double' },
        bytes: { type: 'double' },
        marks: { type: 'keyword', doc_values: false },
        facets: { type: 'object', dynamic: true },
      },
    },
  },
});

/** An id may have only 512 bytes. */
export const keyOf = (collection: string, id: string): string =>
  hash('sha256', JSON.stringify([collection, id]), 'base64url').slice(0, 27);

/** In a field's name, a dot would mean nesting. */
const facetName = (field: string) => `f${Buffer.from(field).toString('hex')}`;
export const facetField = (field: string): string => `facets.${facetName(field)}`;

export const wellFormed = (values: string[]): string[] => values.map((value) => value.toWellFormed());

/** What is kept of a document. It is text to OpenSearch, which therefore gives it back unchanged. */
export interface Source {
  document: string;
  packedText: string;
}

/** The two lines of a bulk request. Words are cut here, so that both hosts cut them alike. */
export function bulkLines({ text, ...document }: SearchDocument): string {
  const key = keyOf(document.collection, document.id);
  const indexed = {
    key,
    group: hash('sha256', document.group, 'base64url').slice(0, 22),
    title: wordsOf(document.title).join(' '),
    url: wordsOf(document.url).join(' '),
    text: wordsOf(text).join(' '),
    time: document.time,
    bytes: document.bytes,
    marks: wellFormed(document.marks),
    facets: Object.fromEntries(
      Object.entries(document.facets).map(([field, values]) => [facetName(field), wellFormed(values)]),
    ),
    document: JSON.stringify(document),
    packedText: text && deflateRawSync(text, { level: 1 }).toString('base64'),
  };
  return `{"index":{"_id":"${key}"}}\n${JSON.stringify(indexed)}\n`;
}

export const documentIn = ({ document }: Source): Omit<SearchDocument, 'text'> => JSON.parse(document);

export const textIn = ({ packedText }: Source): string =>
  packedText && inflateRawSync(Buffer.from(packedText, 'base64')).toString();
