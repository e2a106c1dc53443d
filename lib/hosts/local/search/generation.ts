import { hash } from 'node:crypto';
import type { Query } from '../../../ports/query.js';
import type { SearchDocument, SearchHit, SearchRequest, SearchResult } from '../../../ports/search-index.js';
import { snippetOf } from '../../../ports/snippet.js';
import { foldUtf8 } from '../../../ports/words.js';
import { Sqlite } from '../sqlite.js';
import { Columns, type Mask } from './columns.js';
import { Matcher } from './matcher.js';
import { keepBestOfGroups, pageOfHits, type Ranking } from './ranking.js';
import { facetColumn, LAST_NUMBER, NUMBER_COLUMNS, SCHEMA } from './schema.js';

const groupNumber = ({ collection, group }: SearchDocument): number =>
  Number.parseInt(hash('sha1', `${collection} ${group}`).slice(0, 13), 16);

/** One index, in one database. */
export class Generation {
  private readonly db: Sqlite;
  private readonly columns: Columns;

  constructor(path: string, durable: boolean) {
    this.db = new Sqlite(path, SCHEMA, durable);
    this.columns = new Columns(this.db);
  }

  async upsert(documents: readonly SearchDocument[]): Promise<void> {
    const { db } = this;
    // All that can be is done before taking the one write lock.
    const prepared = documents.map((document) => {
      const text = Buffer.from(document.text);
      const words = [Buffer.from(document.title), Buffer.from(document.url), text].map(foldUtf8);
      const numbers = { time: document.time, bytes: document.bytes, group: groupNumber(document) };
      return { document, json: JSON.stringify({ ...document, text: undefined }), text, words, numbers };
    });
    await db.write(() => {
      const first = (db.sql(LAST_NUMBER).pluck().get() as number) + 1;
      const facets = new Map<string, { terms: Map<string, number>; pairs: number[] }>();
      for (const [index, { document, json, text }] of prepared.entries()) {
        const number = first + index;
        const earlier = this.numberOf(document.collection, document.id);
        if (earlier) this.remove(earlier);
        db.sql('INSERT INTO documents VALUES (?, ?, ?, ?)').run(number, document.collection, document.id, json);
        if (text.length > 0) db.sql('INSERT INTO texts VALUES (?, CAST(? AS TEXT))').run(number, text);
        for (const mark of new Set(document.marks)) db.sql('INSERT INTO marks VALUES (?, ?)').run(mark, number);
        for (const [field, values] of Object.entries(document.facets)) {
          const facet = facets.get(field) ?? { terms: new Map<string, number>(), pairs: [] };
          facets.set(field, facet);
          for (const value of new Set(values)) {
            const term = facet.terms.get(value) ?? this.termOf(field, value);
            facet.terms.set(value, term);
            facet.pairs.push(number, term);
          }
        }
      }
      const addColumn = (name: string, data: Int32Array | Float64Array) =>
        db.sql('INSERT INTO columns VALUES (?, ?, ?)').run(name, first, Buffer.from(data.buffer));
      for (const [field, { pairs }] of facets) addColumn(facetColumn(field), Int32Array.from(pairs));
      for (const name of NUMBER_COLUMNS)
        addColumn(
          name,
          Float64Array.from(prepared, ({ numbers }) => numbers[name]),
        );
      // Last and together: FTS5 writes out its pending terms whenever another statement may need a savepoint.
      for (const [index, { document, words }] of prepared.entries()) {
        if (this.numberOf(document.collection, document.id) !== first + index) continue;
        db.sql('INSERT INTO words (rowid, title, url, text) VALUES (?, ?, ?, ?)').run(BigInt(first + index), ...words);
      }
    });
  }

  get(collection: string, ids: readonly string[]): Promise<SearchDocument[]> {
    return this.db.read(() =>
      ids.flatMap((id) => {
        const number = this.numberOf(collection, id);
        return number ? [{ ...this.documentAt(number), text: this.textAt(number) }] : [];
      }),
    );
  }

  async delete(query: Query): Promise<void> {
    const { db, columns } = this;
    const mask = await db.read(() => this.matcher().match(query, false));
    // In short transactions, so that other writers get their turn.
    for (let start = mask.indexOf(1); start >= 0; start = mask.indexOf(1, start + 5000)) {
      await db.write(() =>
        mask.subarray(start, start + 5000).forEach((matched, index) => void (matched && this.remove(start + index))),
      );
    }
    if (!mask.includes(1)) return;
    // A facet value that no document has any longer is still a trace of what was deleted.
    await db.write(() => {
      columns.refresh();
      for (const field of db.sql('SELECT DISTINCT field FROM terms').pluck().all() as string[]) {
        const counts = this.countTerms(field, columns.alive);
        for (const term of db.sql('SELECT term FROM terms WHERE field = ?').pluck().all(field) as number[]) {
          if (!counts[term]) db.sql('DELETE FROM terms WHERE term = ?').run(term);
        }
      }
    });
  }

  search(request: SearchRequest): Promise<SearchResult> {
    return this.db.read(() => {
      const { query, order, limit } = request;
      const matcher = this.matcher();
      const mask = matcher.match(query, order === 'relevance' && limit > 0);
      let total = 0;
      for (let number = 0; number < mask.length; number++) total += mask[number] as number;
      const facets = Object.fromEntries(
        (request.facets ?? []).map((field) => [field, this.countFacet(field, mask, request.facetLimit ?? 10)]),
      );
      const ranking: Ranking =
        order === 'relevance'
          ? { values: matcher.scores, sign: 1 }
          : { values: this.columns.numbers('time'), sign: order === 'newest' ? 1 : -1 };
      const groupSizes = request.grouped ? keepBestOfGroups(mask, this.columns.numbers('group'), ranking) : undefined;
      const { numbers, next } = pageOfHits(mask, ranking, limit, request.cursor);
      const hits = numbers.map(
        (number): SearchHit => ({
          document: this.documentAt(number),
          snippet: request.snippets ? snippetOf(this.textAt(number), query) : undefined,
          groupSize: groupSizes?.[number],
        }),
      );
      return { total, hits, facets, next };
    });
  }

  close(): void {
    this.db.close();
  }

  private matcher(): Matcher {
    this.columns.refresh();
    return new Matcher(this.db, this.columns);
  }

  private countTerms(field: string, mask: Mask): Int32Array {
    const pairs = this.columns.facet(field);
    const counts = new Int32Array(
      ((this.db.sql('SELECT max(term) FROM terms').pluck().get() as number | null) ?? 0) + 1,
    );
    for (let at = 0; at < pairs.length; at += 2) {
      if (mask[pairs[at] as number]) (counts[pairs[at + 1] as number] as number)++;
    }
    return counts;
  }

  private countFacet(field: string, mask: Mask, limit: number): { value: string; count: number }[] {
    const counts = this.countTerms(field, mask);
    const floor = counts.filter(Boolean).sort().at(-limit) ?? 1;
    const above: number[] = [];
    const tied: number[] = [];
    counts.forEach((count, term) => void (count >= floor && (count > floor ? above : tied).push(term)));
    const named = (terms: number[], most: number) =>
      this.db
        .sql('SELECT term, value FROM terms WHERE term IN (SELECT value FROM json_each(?)) ORDER BY value LIMIT ?')
        .all(JSON.stringify(terms), most) as { term: number; value: string }[];
    return [...named(above, limit), ...named(tied, limit - above.length)]
      .map(({ term, value }) => ({ value, count: counts[term] as number }))
      .sort((a, b) => b.count - a.count);
  }

  private numberOf(collection: string, id: string): number | undefined {
    return this.db.sql('SELECT number FROM documents WHERE collection = ? AND id = ?').pluck().get(collection, id) as
      | number
      | undefined;
  }

  private documentAt(number: number): SearchHit['document'] {
    return JSON.parse(this.db.sql('SELECT json FROM documents WHERE number = ?').pluck().get(number) as string);
  }

  private textAt(number: number): string {
    return (this.db.sql('SELECT text FROM texts WHERE number = ?').pluck().get(number) as string | undefined) ?? '';
  }

  private termOf(field: string, value: string): number {
    const known = this.db.sql('SELECT term FROM terms WHERE field = ? AND value = ?').pluck().get(field, value) as
      | number
      | undefined;
    return (
      known ?? Number(this.db.sql('INSERT INTO terms (field, value) VALUES (?, ?)').run(field, value).lastInsertRowid)
    );
  }

  private remove(number: number): void {
    const { db } = this;
    const json = db.sql('DELETE FROM documents WHERE number = ? RETURNING json').pluck().get(number) as
      | string
      | undefined;
    if (!json) return;
    for (const mark of (JSON.parse(json) as SearchDocument).marks)
      db.sql('DELETE FROM marks WHERE mark = ? AND number = ?').run(mark, number);
    db.sql('DELETE FROM texts WHERE number = ?').run(number);
    db.sql('DELETE FROM words WHERE rowid = ?').run(BigInt(number));
    db.sql('INSERT INTO deleted (number) VALUES (?)').run(number);
  }
}
