import { beforeAll, describe, expect, it } from 'vitest';
import { parseQuery } from '../../lib/archive/query-parser.js';
import { newId } from '../../lib/jobs/job.js';
import { and, EVERYTHING, facetIs, NOTHING, not, or, type Query } from '../../lib/ports/query.js';
import type { SearchDocument, SearchIndex, SearchRequest } from '../../lib/ports/search-index.js';

const document = (id: string, text: string, more: Partial<SearchDocument> = {}): SearchDocument => ({
  id,
  collection: 'c',
  group: id,
  title: '',
  url: '',
  text,
  time: 0,
  bytes: 0,
  marks: [`id:${id}`],
  stored: { id },
  ...more,
  facets: { collection: [more.collection ?? 'c'], container: ['one'], ...more.facets },
});

export function searchIndexContract(host: string, open: () => SearchIndex) {
  describe(`SearchIndex (${host})`, () => {
    const generation = newId();
    const search = (query: Query | string, more: Partial<SearchRequest> = {}, name = generation) =>
      open().search(name, {
        query: typeof query === 'string' ? parseQuery(query, ['colour', 'size']) : query,
        order: 'relevance',
        limit: 50,
        ...more,
      });
    const ids = async (...args: Parameters<typeof search>) =>
      (await search(...args)).hits.map((hit) => hit.document.id);

    beforeAll(() =>
      open().upsert(generation, [
        document('a', 'The harbour master keeps the tide tables.', {
          facets: { colour: ['red', 'blue'] },
          time: 3000,
          bytes: 10,
          marks: ['key:org,a)/x'],
        }),
        document('b', 'Tide and time: a master of the harbour.', {
          title: 'Harbour',
          facets: { colour: ['red'] },
          time: 1000,
          bytes: 20,
          marks: ['key:org,a)/x/y'],
        }),
        document('c', 'Café ÉTÉ Straße ΟΔΌΣ — l’été', {
          facets: { colour: ['Green one'], 'odd.name': ['a=b'] },
          time: 2000,
          bytes: 30,
          url: 'example.org/lighthouse_keeper',
        }),
        document('d', '東京都の図書館。서울에서', { time: -5000, bytes: 6e9 }),
      ]),
    );

    it.each([
      ['harbour tide', 'ab'],
      ['"harbour master"', 'a'],
      ['harb*', 'ab'],
      ['"tide tab"*', 'a'],
      ['harbour -tables', 'b'],
      ['NOT harbour', 'cd'],
      ['tables OR cafe', 'ac'],
      ['(tables OR colour:Green*) AND NOT ete', 'a'],
      ['title:harbour', 'b'],
      ['CAFE ete strasse οδος', 'c'],
      ['keeper', 'c'],
      ['東京', 'd'],
      ['図書館', 'd'],
      ['京東', ''],
      ['서울', 'd'],
      ['colour:red colour:blue', 'a'],
      ['colour:"Green one"', 'c'],
      ['colour:green*', ''],
      ['size:15..30', 'bc'],
      ['size:>5GB', 'd'],
      ['date:<1970', 'd'],
      ['near and or', ''],
    ])('finds %s', async (query, expected) => {
      expect((await ids(query)).sort().join('')).toBe(expected);
    });

    it('filters by marks, and by nothing or everything', async () => {
      expect(await ids({ op: 'mark', values: ['key:org,a)/x'] })).toEqual(['a']);
      expect(await ids({ op: 'mark', values: ['key:org,a)/x/', 'none'], prefix: true })).toEqual(['b']);
      expect(await ids(facetIs('odd.name', 'a=b'))).toEqual(['c']);
      expect(await ids(NOTHING)).toEqual([]);
      expect(
        await ids(and([facetIs('collection', 'c'), not(or([facetIs('colour', 'red'), facetIs('unheard', 'x')]))])),
      ).toHaveLength(2);
    });

    it('takes a query with thousands of values and of clauses', async () => {
      const many = Array.from({ length: 2000 }, (_, index) => `key:org,z${index})/`);
      expect(await ids({ op: 'mark', values: [...many, 'id:d'] })).toEqual(['d']);
      expect(
        await ids(not(or([...many, 'key:org,a)'].map((value) => ({ op: 'mark', values: [value], prefix: true })))), {
          order: 'oldest',
        }),
      ).toEqual(['d', 'c']);
    });

    it('ranks a title above text, and orders by time', async () => {
      expect(await ids('harbour')).toEqual(['b', 'a']);
      expect(await ids('*', { order: 'newest' })).toEqual(['a', 'c', 'b', 'd']);
      expect(await ids('*', { order: 'oldest' })).toEqual(['d', 'b', 'c', 'a']);
    });

    it('counts facets over all matches', async () => {
      const { total, hits, facets } = await search('*', { limit: 0, facets: ['colour', 'unheard'], facetLimit: 2 });
      expect({ total, hits }).toEqual({ total: 4, hits: [] });
      expect(facets).toEqual({
        colour: [
          { value: 'red', count: 2 },
          { value: 'Green one', count: 1 },
        ],
        unheard: [],
      });
    });

    it('gives snippets as plain text with the places of the matches', async () => {
      const { snippet, document: found } = (await search('ete', { snippets: true })).hits[0];
      expect(snippet.highlights.map(([start, end]) => snippet.text.slice(start, end))).toEqual(['ÉTÉ', 'été']);
      expect(found.stored).toEqual({ id: 'c' });
    });

    it('replaces, fetches and deletes documents, in one generation only', async () => {
      const [index, name] = [open(), newId()];
      expect((await search('*', { facets: ['colour'] }, name)).total).toBe(0);
      expect(await index.get(name, 'c', ['a'])).toEqual([]);
      await index.upsert(name, [
        document('a', 'old', { facets: { colour: ['red'] } }),
        document('a', 'other', { collection: 'other' }),
      ]);
      const fresh = document('a', 'new', { facets: { colour: ['blue'] } });
      await index.upsert(name, [document('a', 'between'), fresh]);
      expect(await ids('old OR between', {}, name)).toEqual([]);
      expect(await index.get(name, 'c', ['a', 'missing'])).toEqual([fresh]);
      expect((await search('*', { facets: ['colour'] }, name)).facets.colour).toEqual([{ value: 'blue', count: 1 }]);
      await index.delete(name, facetIs('collection', 'c'));
      expect((await search('*', {}, name)).hits.map((hit) => hit.document.collection)).toEqual(['other']);
      await index.drop(name);
      expect((await search('*', {}, name)).total).toBe(0);
      expect((await search('*')).total).toBe(4);
    });

    it('pages to any depth, with and without grouping, and counts exactly', async () => {
      const name = newId();
      const documents = Array.from({ length: 10_500 }, (_, number) =>
        document(`n${number}`, 'word '.repeat(1 + (number % 3)), { group: `g${number % 700}`, time: number % 1000 }),
      );
      await open().upsert(name, documents);
      async function all(more: Partial<SearchRequest>) {
        const hits = [];
        for (
          let page = await search('word', { limit: 500, ...more }, name);
          ;
          page = await search('word', { limit: 500, ...more, cursor: page.next }, name)
        ) {
          expect(page.total).toBe(10_500);
          hits.push(...page.hits);
          if (!page.next) return hits;
        }
      }
      expect(new Set((await all({})).map((hit) => hit.document.id)).size).toBe(10_500);
      const grouped = await all({ grouped: true, order: 'newest', limit: 300 });
      expect(grouped).toHaveLength(700);
      expect(new Set(grouped.map((hit) => hit.document.group)).size).toBe(700);
      expect(grouped.every((hit) => hit.groupSize === 15 && hit.document.time >= 900)).toBe(true);
      expect(grouped.map((hit) => hit.document.time)).toEqual(
        grouped.map((hit) => hit.document.time).sort((a, b) => b - a),
      );
      await expect(search(EVERYTHING, { cursor: 'rubbish' }, name)).rejects.toThrow(/cursor/);
    });
  });
}
