import { useAddress } from '../../addresses.js';
import { label, languageName } from '../../format.js';

/** A query with its filters, as the API takes them. */
export interface Question {
  q?: string;
  filter: string[];
}

export const fieldOf = (filter: string): string => filter.slice(0, filter.indexOf('='));

const FIELD_NAMES = new Map([
  ['mime', 'Type'],
  ['location', 'Place'],
  ['place', 'Place as written'],
  ['detected', 'Type by content'],
  ['puid', 'PRONOM id'],
  ['package-title', 'Package'],
  ['package', 'Package id'],
]);

export const fieldName = (field: string): string => FIELD_NAMES.get(field) ?? label(field);
export const valueName = (field: string, value: string): string => (field === 'language' ? languageName(value) : value);

/** The question lives in the address, so that it can be cited, shared and gone back to. */
export function useQuestion() {
  const { query, changed, go } = useAddress();
  const question: Question = { q: query.get('q') || undefined, filter: query.getAll('filter') };
  const asking: typeof changed = (changes) => changed({ ...changes, page: undefined });
  const without = (field: string) => question.filter.filter((each) => fieldOf(each) !== field);
  return {
    question,
    query,
    changed,
    go,
    asking,
    without,
    /** The address with a filter added or, if it is there, taken away. */
    toggling: (filter: string) =>
      asking({
        filter: question.filter.includes(filter)
          ? question.filter.filter((each) => each !== filter)
          : [...question.filter, filter],
      }),
    /** The address with this as a field's only filter. */
    narrowing: (field: string, value: string) => asking({ filter: [...without(field), `${field}=${value}`] }),
  };
}

/** The search of one collection, or of all. */
export const searchIn = (collection: string | undefined) => (collection ? 'search' : 'searchAll');
