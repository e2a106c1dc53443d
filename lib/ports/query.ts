/** A parsed query. The same tree serves search, sub-collections and restrictions, on every host. */
export type Query =
  | { op: 'and' | 'or'; of: Query[] }
  | { op: 'not'; of: Query }
  /** Adjacent words, as `wordsOf` gives them. With `prefix`, the last may be the start of a word. */
  | { op: 'words'; words: string[]; prefix?: boolean; titleOnly?: boolean }
  /** The facet has one of the values; with `prefix`, a value that begins with one. */
  | { op: 'facet'; field: string; values: string[]; prefix?: boolean }
  /** The same for marks. */
  | { op: 'mark'; values: string[]; prefix?: boolean }
  /** Both ends are inclusive. */
  | { op: 'range'; field: 'time' | 'bytes'; min?: number; max?: number };

export type WordsQuery = Extract<Query, { op: 'words' }>;

export const EVERYTHING: Query = { op: 'and', of: [] };
export const NOTHING: Query = { op: 'or', of: [] };

function join(op: 'and' | 'or', queries: Query[]): Query {
  const of = queries.flatMap((query) => (query.op === op ? query.of : [query]));
  return of.length === 1 ? (of[0] as Query) : { op, of };
}

export const and = (queries: Query[]): Query => join('and', queries);
export const or = (queries: Query[]): Query => join('or', queries);

export function not(query: Query): Query {
  if (query.op === 'not') return query.of;
  if ((query.op === 'and' || query.op === 'or') && query.of.length === 0)
    return query.op === 'and' ? NOTHING : EVERYTHING;
  return { op: 'not', of: query };
}

export const isEverything = (query: Query): boolean => query.op === 'and' && query.of.length === 0;

export const facetIs = (field: string, ...values: string[]): Query =>
  values.length > 0 ? { op: 'facet', field, values } : NOTHING;

/** The phrases that a match contains, as opposed to those it must lack. */
export function soughtWords(query: Query, negated = false): WordsQuery[] {
  if (query.op === 'words') return negated ? [] : [query];
  if (query.op === 'not') return soughtWords(query.of, !negated);
  return query.op === 'and' || query.op === 'or' ? query.of.flatMap((part) => soughtWords(part, negated)) : [];
}

/** What a query without words can be decided on. */
export interface Filterable {
  facets: Record<string, string[]>;
  marks: string[];
  /** Milliseconds since 1970. */
  time: number;
  bytes: number;
}

const sets = new WeakMap<string[], Set<string>>();

function setOf(values: string[]): Set<string> {
  const set = sets.get(values) ?? new Set(values);
  sets.set(values, set);
  return set;
}

export function matches(query: Query, subject: Filterable): boolean {
  switch (query.op) {
    case 'and':
      return query.of.every((part) => matches(part, subject));
    case 'or':
      return query.of.some((part) => matches(part, subject));
    case 'not':
      return !matches(query.of, subject);
    case 'range':
      return subject[query.field] >= (query.min ?? -Infinity) && subject[query.field] <= (query.max ?? Infinity);
    case 'words':
      throw new Error('Words can be matched only by the search index.');
    default: {
      const held =
        query.op === 'mark'
          ? subject.marks
          : Object.hasOwn(subject.facets, query.field)
            ? subject.facets[query.field]
            : [];
      if (!query.prefix && query.values.length > 16)
        return held?.some((value) => setOf(query.values).has(value)) ?? false;
      return query.values.some((wanted) =>
        held?.some((value) => (query.prefix ? value.startsWith(wanted) : value === wanted)),
      );
    }
  }
}
