import { domainToASCII } from 'node:url';
import { FondsError } from '../errors.js';
import { normaliseDigest } from '../formats/digest.js';
import { surt, surtPrefix } from '../formats/surt.js';
import { and, EVERYTHING, NOTHING, not, or, type Query } from '../ports/query.js';
import { wordsOf } from '../ports/words.js';
import { QUERY_FIELDS } from './added-fields.js';
import { mark, SIZE_CLASSES } from './item.js';
import { parsePeriod } from './restrictions.js';

export const QUERY_LIMITS = { length: 4000, terms: 200, depth: 20 } as const;

const UNITS: Record<string, number> = {
  '': 1,
  k: 1e3,
  m: 1e6,
  g: 1e9,
  t: 1e12,
  ki: 2 ** 10,
  mi: 2 ** 20,
  gi: 2 ** 30,
  ti: 2 ** 40,
};

function parseSize(text: string): { first: number; last: number } {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmgt]i?)?b?$/i.exec(text) ?? [];
  if (!amount)
    throw new FondsError('invalid', `${JSON.stringify(text)} is not a size such as 500, 20kB or 1.5MB.`, 'q');
  const bytes = Math.round(Number(amount) * (UNITS[unit.toLowerCase()] ?? 1));
  return { first: bytes, last: bytes };
}

/** `a..b`, `[a TO b]`, `>a`, `>=a`, `<b`, `<=b` or one value. A partial date stands for its whole period. */
function rangeQuery(field: 'time' | 'bytes', text: string): Query {
  const span = (value: string) =>
    value === '' || value === '*' ? undefined : field === 'time' ? parsePeriod(value, 'q') : parseSize(value);
  const [, from, to] = /^\[?\s*(.*?)(?:\s+TO\s+|\.\.)(.*?)\s*\]?$/i.exec(text) ?? [];
  if (from !== undefined && to !== undefined)
    return { op: 'range', field, min: span(from)?.first, max: span(to)?.last };
  const [, sign = '', value = ''] = /^([<>]=?)?\s*(.*)$/s.exec(text) ?? [];
  const { first, last } = span(value) ?? {};
  if (sign === '>') return { op: 'range', field, min: last === undefined ? undefined : last + 1 };
  if (sign === '<') return { op: 'range', field, max: first === undefined ? undefined : first - 1 };
  return { op: 'range', field, min: sign === '<=' ? undefined : first, max: sign === '>=' ? undefined : last };
}

function wordsQuery(text: string, titleOnly?: boolean): Query | undefined {
  const words = wordsOf(text);
  if (words.length === 0) return text.trim() === '*' ? EVERYTHING : undefined;
  return { op: 'words', words, prefix: /[^\s*]\*+$/.test(text) || undefined, titleOnly };
}

const LOWER_CASE = ['collection', 'container', 'kind', 'mime', 'detected', 'domain', 'host', 'language'];

/** The meaning of `field:value`, in a query or a filter. Unless `exact`, a final `*` makes the value a prefix. */
export function fieldQuery(field: string, written: string, exact = false): Query | undefined {
  const prefix = !exact && written.endsWith('*');
  const value = prefix ? written.slice(0, -1) : written;
  switch (field) {
    case 'title':
      return wordsQuery(written, true);
    case 'date':
      return rangeQuery('time', written);
    case 'url':
      if (value === '') return EVERYTHING;
      return { op: 'mark', values: [mark.key(prefix ? surtPrefix(value) : surt(value))], prefix };
    case 'id':
      return { op: 'mark', values: [mark.id(written)] };
    case 'digest':
      return { op: 'mark', values: [mark.digest(normaliseDigest(written) ?? written)] };
    case 'size': {
      const label = SIZE_CLASSES.find(([name]) => name.toLowerCase() === written.toLowerCase())?.[0];
      return label ? { op: 'facet', field, values: [label] } : rangeQuery('bytes', written);
    }
    default: {
      if ((field === 'year' || field === 'month') && /^[<>[]|\.\./.test(written)) return rangeQuery('time', written);
      const isName = field === 'domain' || field === 'host';
      const name = isName && /[^\0-\x7f]/.test(value) ? domainToASCII(value) : value;
      const held = LOWER_CASE.includes(field) ? name.toLowerCase() : name;
      return { op: 'facet', field, values: [field === 'domain' ? held.replace(/^www\.(?=.*\.)/, '') : held], prefix };
    }
  }
}

// A quote without its partner matches neither form of phrase, and counts as punctuation.
const PHRASE = /^(?:"([^"]*)"|[“„«]([^”“»]*)[”“»])(\*?)/;
const RANGE = /^\[[^\]]*\]/;
const BARE = /^[^\s()"“„«]+/;
/** A URL may hold balanced brackets. */
const VALUE = /^(?:[^\s()"]|\([^\s()]*\))+/;

class Parser {
  private terms = 0;

  constructor(
    private rest: string,
    private readonly fields: Set<string>,
  ) {}

  /** A list of alternatives, each a list of terms that must all hold. Operators with nothing to work on are dropped. */
  expression(depth: number, field?: string): Query | undefined {
    if (depth > QUERY_LIMITS.depth)
      throw new FondsError('too-large', `The query has more than ${QUERY_LIMITS.depth} levels of brackets.`, 'q');
    const alternatives: Query[][] = [[]];
    let negated = false;
    for (this.take(/^\s+/); this.rest; this.take(/^\s+/)) {
      if (this.take(/^\)/)) {
        if (depth > 0) break;
      } else if (this.take(/^OR(?![^\s("])/)) alternatives.push([]);
      else if (this.take(/^(?:NOT(?![^\s("])|-(?=[^\s)-]))/)) negated = !negated;
      else if (!this.take(/^AND(?![^\s("])/)) {
        const term = this.term(depth, field);
        if (term) alternatives.at(-1)?.push(negated ? not(term) : term);
        negated = false;
      }
    }
    const used = alternatives.filter((terms) => terms.length > 0);
    return used.length > 0 ? or(used.map(and)) : undefined;
  }

  private term(depth: number, within?: string): Query | undefined {
    const name = /^([a-z][\w-]*):(?=[^\s)])/i.exec(this.rest)?.[1]?.toLowerCase();
    const named = name && this.fields.has(name) ? name : undefined;
    if (named) this.rest = this.rest.slice(named.length + 1);
    const field = named ?? within;
    if (this.take(/^\(/)) return this.expression(depth + 1, field);
    const phrase = this.take(PHRASE);
    const text = phrase
      ? `${phrase[1] ?? phrase[2]}${phrase[3]}`
      : (field && (this.take(RANGE) ?? this.take(VALUE))?.[0]) || (this.take(BARE) ?? this.take(/^./s))?.[0] || '';
    const query = field ? fieldQuery(field, text, Boolean(phrase && !phrase[3])) : wordsQuery(text);
    this.terms += query?.op === 'words' ? query.words.length : query ? 1 : 0;
    if (this.terms > QUERY_LIMITS.terms)
      throw new FondsError('too-large', `The query has more than ${QUERY_LIMITS.terms} terms.`, 'q');
    return query;
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    const match = pattern.exec(this.rest);
    if (match) this.rest = this.rest.slice(match[0].length);
    return match;
  }
}

/**
 * Parses the query language of docs/search.md. `name:value` is a field only if the name is known; otherwise, as in a
 * pasted URL, it is words.
 */
export function parseQuery(text: string, facetNames: readonly string[]): Query {
  if (text.length > QUERY_LIMITS.length)
    throw new FondsError('too-large', `The query is longer than ${QUERY_LIMITS.length} characters.`, 'q');
  if (text.trim() === '') return EVERYTHING;
  return new Parser(text.toWellFormed(), new Set([...facetNames, ...QUERY_FIELDS])).expression(0) ?? NOTHING;
}
