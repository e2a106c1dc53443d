import { FondsError } from '../../../errors.js';
import type { SearchHit, SearchRequest, SearchResult } from '../../../ports/search-index.js';
import { snippetOf } from '../../../ports/snippet.js';
import { documentIn, facetField, GROUPED_DEPTH, type Source, textIn } from './documents.js';
import { translate } from './queries.js';

interface Counts {
  doc_count_error_upper_bound: number;
  buckets: { key: string; doc_count: number }[];
}

export interface Answer {
  hits: { total: { value: number }; hits: { _source: Source; sort: [number, string]; fields?: { group: string[] } }[] };
  aggregations?: Record<string, Counts>;
}

/** Sends a search to one index. Undefined if there is none. */
type Ask = (body: object) => Promise<Answer | undefined>;

const ORDERS = { relevance: { _score: 'desc' }, newest: { time: 'desc' }, oldest: { time: 'asc' } };

/** A cursor is the last hit's rank and key or, for grouped hits, how many came before. */
function startOf({ cursor, grouped, limit }: SearchRequest): { from?: number; search_after?: [number, string] } {
  if (cursor === undefined) return {};
  const [rank = '', key = ''] = cursor.split('~');
  if (grouped && /^\d{1,9}$/.test(cursor)) {
    if (Number(cursor) + limit <= GROUPED_DEPTH) return { from: Number(cursor) };
    throw new FondsError('too-large', `Grouped hits end after ${GROUPED_DEPTH}. Narrow the query.`, 'cursor');
  }
  if (!grouped && key && Number.isFinite(Number(rank))) return { search_after: [Number(rank), key] };
  throw new FondsError('invalid', 'The cursor is not one that a search gave.', 'cursor');
}

const countsOf = ({ facets = [], facetLimit = 10 }: SearchRequest, breadth: number) =>
  Object.fromEntries(
    facets.map((field, index) => [
      index,
      { terms: { field: facetField(field), size: facetLimit, shard_size: facetLimit * breadth } },
    ]),
  );

export async function searchIndex(ask: Ask, request: SearchRequest): Promise<SearchResult> {
  const { limit, grouped, snippets, facets = [] } = request;
  const query = translate(request.query);
  const start = startOf(request);
  const page = {
    ...start,
    size: limit + 1,
    sort: [ORDERS[request.order], { key: 'asc' }],
    collapse: grouped ? { field: 'group' } : undefined,
    _source: snippets ? true : ['document'],
  };
  let breadth = 100;
  const answer = await ask({
    query,
    track_total_hits: true,
    aggs: countsOf(request, breadth),
    ...(limit > 0 ? page : { size: 0 }),
  });
  // Each shard sends only its commonest values. Where that could have changed a count, all are asked for more.
  let counts = answer?.aggregations ?? {};
  while (Object.values(counts).some((each) => each.doc_count_error_upper_bound !== 0)) {
    breadth *= 30;
    counts = (await ask({ query, size: 0, aggs: countsOf(request, breadth) }))?.aggregations ?? {};
  }

  const found = answer?.hits.hits.slice(0, limit) ?? [];
  const groups = found.flatMap(({ fields }) => fields?.group ?? []);
  const sizes = await groupSizes(ask, query, groups);
  const hits = found.map(
    ({ _source, fields }): SearchHit => ({
      document: documentIn(_source),
      snippet: snippets ? snippetOf(textIn(_source), request.query) : undefined,
      groupSize: grouped ? (sizes.get(fields?.group[0]) ?? 1) : undefined,
    }),
  );
  const hasMore = (answer?.hits.hits.length ?? 0) > limit;
  const valuesOf = (index: number) =>
    (counts[index]?.buckets ?? []).map(({ key, doc_count }) => ({ value: key, count: doc_count }));
  return {
    total: answer?.hits.total.value ?? 0,
    hits,
    facets: Object.fromEntries(facets.map((field, index) => [field, valuesOf(index)])),
    next: !hasMore ? undefined : grouped ? String((start.from ?? 0) + limit) : found.at(-1)?.sort.join('~'),
  };
}

async function groupSizes(ask: Ask, query: object, groups: string[]): Promise<Map<string | undefined, number>> {
  if (groups.length === 0) return new Map();
  const answer = await ask({
    query: { bool: { filter: [query, { terms: { group: groups } }] } },
    size: 0,
    aggs: { groups: { terms: { field: 'group', size: groups.length, execution_hint: 'map' } } },
  });
  return new Map(answer?.aggregations?.groups?.buckets.map(({ key, doc_count }) => [key, doc_count]));
}
