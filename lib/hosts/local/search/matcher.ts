import type { Query } from '../../../ports/query.js';
import { FIELD_WEIGHTS } from '../../../ports/search-index.js';
import type { Sqlite } from '../sqlite.js';
import type { Columns, Mask } from './columns.js';

/** The query in FTS5's syntax, if it is about words alone. Words hold no quotes, so none can break out. */
function wordsExpression(query: Query): string | undefined {
  if (query.op === 'words') {
    return `${query.titleOnly ? 'title : ' : ''}"${query.words.join(' ').replaceAll('"', ' ')}"${query.prefix ? ' *' : ''}`;
  }
  if (query.op !== 'and' && query.op !== 'or') return undefined;
  // FTS5 has NOT only as an operator between two queries.
  const lacking = query.op === 'and' ? query.of.flatMap((part) => (part.op === 'not' ? [part.of] : [])) : [];
  const having = lacking.length > 0 ? query.of.filter((part) => part.op !== 'not') : query.of;
  const [wanted, unwanted] = [having.map(wordsExpression), lacking.map(wordsExpression)];
  if (wanted.length === 0 || wanted.includes(undefined) || unwanted.includes(undefined)) return undefined;
  const joined = `(${wanted.join(` ${query.op.toUpperCase()} `)})`;
  return unwanted.length > 0 ? `(${joined} NOT (${unwanted.join(' OR ')}))` : joined;
}

// Ranking is most of a search's cost, so documents that are ruled out already are passed over first.
const MATCHING = "FROM words WHERE words MATCH ? AND substr(?, rowid + 1, 1) = x'01'";
// A document and its score cross into JavaScript as one number, the score as the fraction: rows of two cost far more.
const RANKED = `SELECT rowid + min(-bm25(words, ${Object.values(FIELD_WEIGHTS)}) / 256, 0.99) ${MATCHING}`;

const LAST_CHARACTER = '\u{10ffff}';

/** Evaluates one query to the set of documents that match it. */
export class Matcher {
  /** By document number; made only when words are ranked. */
  scores: Float64Array | undefined;

  constructor(
    private readonly db: Sqlite,
    private readonly columns: Columns,
  ) {}

  match(query: Query, ranked: boolean): Mask {
    return intersect(this.evaluate(query, ranked, this.columns.alive), this.columns.alive);
  }

  /** The result says nothing of documents outside `among`. */
  private evaluate(query: Query, ranked: boolean, among: Mask): Mask {
    const mask = new Uint8Array(among.length);
    switch (query.op) {
      case 'words':
        return this.markWords(mask, query, ranked, among);
      case 'and': {
        const sought = query.of.filter(wordsExpression);
        const words = query.of.filter(
          (part) => sought.includes(part) || (sought.length > 0 && part.op === 'not' && wordsExpression(part.of)),
        );
        const left = among.slice();
        for (const part of query.of) if (!words.includes(part)) intersect(left, this.evaluate(part, ranked, left));
        return words.length > 0 ? this.markWords(mask, { op: 'and', of: words }, ranked, left) : left;
      }
      case 'or': {
        const words = query.of.filter(wordsExpression);
        if (words.length > 0) this.markWords(mask, { op: 'or', of: words }, ranked, among);
        for (const part of query.of) if (!words.includes(part)) unite(mask, this.evaluate(part, ranked, among));
        return mask;
      }
      case 'not':
        return invert(this.evaluate(query.of, false, among));
      case 'range':
        return markRange(mask, this.columns.numbers(query.field), query.min ?? -Infinity, query.max ?? Infinity);
      case 'mark':
        for (const number of this.lookUp('SELECT number FROM marks WHERE mark BETWEEN ? AND ?', query))
          mask[number] = 1;
        return mask;
      case 'facet': {
        const terms = this.lookUp(
          'SELECT term FROM terms WHERE value BETWEEN ? AND ? AND field = ?',
          query,
          query.field,
        );
        return terms.length > 0 ? markTerms(mask, this.columns.facet(query.field), terms) : mask;
      }
    }
  }

  private lookUp(sql: string, { values, prefix }: { values: string[]; prefix?: boolean }, ...more: string[]): number[] {
    return values.flatMap(
      (value) =>
        this.db
          .sql(sql)
          .pluck()
          .all(value, prefix ? value + LAST_CHARACTER : value, ...more) as number[],
    );
  }

  private markWords(mask: Mask, query: Query, ranked: boolean, among: Mask): Mask {
    const statement = this.db.sql(ranked ? RANKED : `SELECT rowid ${MATCHING}`).pluck();
    if (ranked) this.scores ??= new Float64Array(mask.length);
    const scores = ranked ? this.scores : undefined;
    for (const packed of statement.all(wordsExpression(query), among) as number[]) {
      const number = Math.floor(packed);
      mask[number] = 1;
      if (scores) (scores[number] as number) += packed - number;
    }
    return mask;
  }
}

function intersect(mask: Mask, other: Mask): Mask {
  for (let number = 0; number < mask.length; number++) (mask[number] as number) &= other[number] as number;
  return mask;
}

function unite(mask: Mask, other: Mask): Mask {
  for (let number = 0; number < mask.length; number++) (mask[number] as number) |= other[number] as number;
  return mask;
}

function invert(mask: Mask): Mask {
  for (let number = 0; number < mask.length; number++) (mask[number] as number) ^= 1;
  return mask;
}

function markRange(mask: Mask, values: Float64Array, min: number, max: number): Mask {
  for (let number = 1; number < mask.length; number++) {
    if ((values[number] as number) >= min && (values[number] as number) <= max) mask[number] = 1;
  }
  return mask;
}

function markTerms(mask: Mask, pairs: Int32Array, terms: number[]): Mask {
  const wanted = new Uint8Array(terms.reduce((highest, term) => Math.max(highest, term)) + 1);
  for (const term of terms) wanted[term] = 1;
  for (let at = 0; at < pairs.length; at += 2) {
    const term = pairs[at + 1] as number;
    if (term < wanted.length && wanted[term]) mask[pairs[at] as number] = 1;
  }
  return mask;
}
