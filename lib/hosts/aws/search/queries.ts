import type { Query, WordsQuery } from '../../../ports/query.js';
import { FIELD_WEIGHTS } from '../../../ports/search-index.js';
import { facetField, wellFormed } from './documents.js';

const TERMS_LIMIT = 65_536;

const anyOf = (should: object[]): object =>
  should.length === 0 ? { match_none: {} } : should.length === 1 ? (should[0] as object) : { bool: { should } };

function wordsIn(field: string, boost: number, { words, prefix }: WordsQuery): object {
  if (!prefix) return { match_phrase: { [field]: { query: words.join(' '), boost } } };
  const last = { prefix: { [field]: { value: words.at(-1), boost } } };
  if (words.length === 1) return last;
  // match_phrase_prefix would look at the first 50 words with the prefix, and leave out the rest in silence.
  const clauses = [
    ...words.slice(0, -1).map((word) => ({ span_term: { [field]: word } })),
    { span_multi: { match: last } },
  ];
  return { span_near: { clauses, slop: 0, in_order: true } };
}

function valuesIn(field: string, { values, prefix }: { values: string[]; prefix?: boolean }): object {
  const all = wellFormed(values);
  const filters = prefix
    ? all.map((value) => ({ prefix: { [field]: value } }))
    : Array.from({ length: Math.ceil(all.length / TERMS_LIMIT) }, (_, index) => ({
        terms: { [field]: all.slice(index * TERMS_LIMIT, (index + 1) * TERMS_LIMIT) },
      }));
  return unscored(anyOf(filters));
}

/** Only words rank. */
const unscored = (filter: object): object => ({ bool: { filter } });

export function translate(query: Query): object {
  switch (query.op) {
    case 'and':
      return query.of.length === 0 ? unscored({ match_all: {} }) : { bool: { must: query.of.map(translate) } };
    case 'or':
      return anyOf(query.of.map(translate));
    case 'not':
      return { bool: { filter: { match_all: {} }, must_not: translate(query.of) } };
    case 'words':
      return anyOf(
        Object.entries(FIELD_WEIGHTS)
          .filter(([field]) => !query.titleOnly || field === 'title')
          .map(([field, weight]) => wordsIn(field, weight, query)),
      );
    case 'facet':
      return valuesIn(facetField(query.field), query);
    case 'mark':
      return valuesIn('marks', query);
    case 'range':
      return unscored({ range: { [query.field]: { gte: query.min, lte: query.max } } });
  }
}
