import type { Query } from '../../../ports/query.js';
import { FIELD_WEIGHTS } from '../../../ports/search-index.js';
import type { Sqlite } from '../sqlite.js';
import type { Columns, Mask } from './columns.js';

/** The query in FTS5's syntax, if it is about words alone. Words hold no quotes, so none can break out. */
function wordsExpression(query: Query): string | undefined {
  if (query.op === 'words') {
    return `${query.titleOnly ? 'title : ' : ''}"${query.words.join(' ').replaceAll('"', ' ')}"${query.prefix ? ' *' : ''}`;
  }
  if ((query.op !== 'and' && query.op !== 'or') || query.of.length === 0) return undefined;
  const parts = query.of.map(wordsExpression);
  return parts.includes(undefined) ? undefined : `(${parts.join(` ${query.op.toUpperCase()} `)})`;
}

// A document and its score cross into JavaScript as one number, the score as the fraction: rows of two cost far more.
const RANKED = `SELECT rowid + min(-bm25(words, ${Object.values(FIELD_WEIGHTS)}) / 256, 0.99) FROM words WHERE words MATCH ?`;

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
    return intersect(this.evaluate(query, ranked), this.columns.alive);
  }

  private evaluate(query: Query, ranked: boolean): Mask {
    const mask = new Uint8Array(this.columns.alive.length);
    switch (query.op) {
      case 'words':
        return this.markWords(mask, query, ranked);
      case 'and':
      case 'or': {
        const words = query.of.filter(wordsExpression);
        if (words.length > 0) this.markWords(mask, { op: query.op, of: words }, ranked);
        else if (query.op === 'and') mask.fill(1);
        const combine = query.op === 'and' ? intersect : unite;
        for (const part of query.of) if (!words.includes(part)) combine(mask, this.evaluate(part, ranked));
        return mask;
      }
      case 'not':
        return invert(this.evaluate(query.of, false));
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

  private markWords(mask: Mask, query: Query, ranked: boolean): Mask {
    const expression = wordsExpression(query);
    if (!ranked) {
      for (const number of this.db
        .sql('SELECT rowid FROM words WHERE words MATCH ?')
        .pluck()
        .all(expression) as number[])
        mask[number] = 1;
      return mask;
    }
    this.scores ??= new Float64Array(mask.length);
    const { scores } = this;
    for (const packed of this.db.sql(RANKED).pluck().all(expression) as number[]) {
      const number = Math.floor(packed);
      mask[number] = 1;
      (scores[number] as number) += packed - number;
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
