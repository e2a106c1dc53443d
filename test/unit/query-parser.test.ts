import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BUILT_IN_FACETS } from '../../lib/archive/item.js';
import { parseQuery } from '../../lib/archive/query-parser.js';
import { FondsError } from '../../lib/errors.js';
import { and, not, or, type Query } from '../../lib/ports/query.js';
import { openStore } from '../support/fonds.js';

const SEED = { seed: 20_270_102, numRuns: 1500 };
const parse = (text: string) => parseQuery(text, BUILT_IN_FACETS);
const words = (...list: string[]): Query => ({ op: 'words', words: list });
const time = (min?: string, max?: string): Query => ({
  op: 'range',
  field: 'time',
  min: min && Date.parse(min),
  max: max && Date.parse(max) - 1,
});

it.each<[string, Query]>([
  ['a b OR c', or([and([words('a'), words('b')]), words('c')])],
  ['a AND NOT (b OR "c d")', and([words('a'), not(or([words('b'), words('c', 'd')]))])],
  ['-a co-op', and([not(words('a')), words('co', 'op')])],
  ['“Grüße aus” Köln*', and([words('grusse', 'aus'), { op: 'words', words: ['koln'], prefix: true }])],
  ['"unclosed phrase', and([words('unclosed'), words('phrase')])],
  ['OR a ) AND ( b NOT', and([words('a'), words('b')])],
  ['http://example.org/a', words('http', 'example', 'org', 'a')],
  ['MIME:Text/*', { op: 'facet', field: 'mime', values: ['text/'], prefix: true }],
  [
    'status:(200 OR 404)',
    or(['200', '404'].map((value): Query => ({ op: 'facet', field: 'status', values: [value], prefix: false }))),
  ],
  ['url:www.example.org/a_(b)/*', { op: 'mark', values: ['key:org,example)/a_(b)/'], prefix: true }],
  ['date:2008', time('2008-01-01', '2009-01-01')],
  ['date:[2008-02 TO 20080301]', time('2008-02-01', '2008-03-02')],
  ['year:>2008', time('2009-01-01')],
  ['date:..2008-12', time(undefined, '2009-01-01')],
  ['size:>=1.5MB', { op: 'range', field: 'bytes', min: 1_500_000 }],
  ['*', and([])],
  ['?!', or([])],
])('parses %s', (text, query) => {
  expect(parse(text)).toEqual(query);
});

it.each([
  ['date:2008-02-30', /not a date/],
  ['size:big', /not a size/],
  ['('.repeat(30), /levels of brackets/],
  ['word '.repeat(300), /more than 200 terms/],
  ['x'.repeat(5000), /longer than/],
])('refuses query %# with its cause', (text, cause) => {
  expect(() => parse(text)).toThrow(cause);
});

it('gives back any tree that is written out', () => {
  const { tree } = fc.letrec<{ tree: [string, Query] }>((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc
        .array(fc.constantFrom('or', 'and', 'not', 'x1'), { minLength: 1, maxLength: 2 })
        .map((list) => [`"${list.join(' ')}"`, words(...list)]),
      tie('tree').map(([text, query]) => [`NOT (${text})`, not(query)]),
      fc
        .tuple(tie('tree'), fc.constantFrom(' ', ' AND ', ' OR '), tie('tree'))
        .map(([a, op, b]) => [`(${a[0]})${op}(${b[0]})`, (op === ' OR ' ? or : and)([a[1], b[1]])]),
    ),
  }));
  fc.assert(
    fc.property(tree, ([text, query]) => {
      expect(parse(text)).toEqual(query);
    }),
    SEED,
  );
});

it('turns anything typed into a query that the index accepts, or names what is wrong', async () => {
  const { search } = (await openStore()).archive.host;
  const piece = fc.oneof(
    fc.constantFrom(
      ...`"|'|(|)|*|:|-|^|+|\\|{|]|[| |\0|AND|OR|NOT|NEAR|title:|url:|mime:|date:|size:|..|a|東`.split('|'),
    ),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
      try {
        expect(
          (await search.search('empty', { query: parse(pieces.join('')), order: 'relevance', limit: 1 })).total,
        ).toBe(0);
      } catch (error) {
        expect(error).toBeInstanceOf(FondsError);
        expect(error.message).toMatch(/is not a (date|size)/);
      }
    }),
    SEED,
  );
});
