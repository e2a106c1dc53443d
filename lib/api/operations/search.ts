import * as z from 'zod';
import type { Archive } from '../../archive/archive.js';
import { facetNames, storedOf } from '../../archive/documents.js';
import { QUERY_LIMITS } from '../../archive/query-parser.js';
import { parseQuestion, search } from '../../archive/search.js';
import type { View } from '../../archive/view.js';
import { facetIs } from '../../ports/query.js';
import type { SearchHit } from '../../ports/search-index.js';
import { collection, cursor, input, limit, operation, page, restricted } from '../operation.js';
import { allViews } from './collections.js';
import { describeItem, ItemSchema } from './items.js';

export const question = {
  q: z.string().max(QUERY_LIMITS.length).optional().describe('A query. `*` or nothing matches everything.'),
  filter: z
    .array(z.string().max(2100))
    .max(100)
    .optional()
    .describe('`field=value`. Values of one field are alternatives.'),
};

const SearchInput = input({
  ...question,
  facet: z.array(z.string().toLowerCase().max(64)).max(20).optional().describe('Fields whose values are counted'),
  facetLimit: z.int().min(1).max(1000).default(10),
  order: z.enum(['relevance', 'newest', 'oldest']).default('relevance'),
  group: z.boolean().optional().describe('Give one hit for each URL or package'),
  limit: z.int().min(0).max(500).default(10),
  cursor,
});

const SearchOutput = z
  .object({
    total: z.int(),
    hits: z.array(
      ItemSchema.extend({
        snippet: z.string().describe('Plain text'),
        highlights: z
          .array(z.tuple([z.int(), z.int()]))
          .describe('The start and end of each match in the snippet, in UTF-16 code units'),
        groupSize: z.int().optional(),
      }),
    ),
    facets: z.record(z.string(), z.array(z.object({ value: z.string(), count: z.int() }))),
    next: z.string().optional(),
  })
  .meta({ id: 'SearchResult' });

/** An item under its own collection if the caller can read that, else under a sub-collection that shows it. */
async function describeHit(views: View[], { document }: SearchHit) {
  const { item, fields } = storedOf(document);
  let through = views.length === 1 ? views[0] : views.find(({ name }) => name === item.collection);
  for (const view of views) if (!through && (await view.shows(item))) through = view;
  return describeItem(item, through?.name, fields);
}

async function answer(
  archive: Archive,
  views: View[],
  given: z.output<typeof SearchInput>,
): Promise<z.output<typeof SearchOutput>> {
  const query = await parseQuestion(archive, views, given);
  const { order, limit: size, facet: facets, facetLimit, group: grouped } = given;
  const result = await search(archive, views, {
    query,
    order,
    limit: size,
    cursor: given.cursor,
    facets,
    facetLimit,
    grouped,
    snippets: true,
  });
  const hits = result.hits.map(async (hit) => ({
    ...(await describeHit(views, hit)),
    snippet: hit.snippet?.text ?? '',
    highlights: hit.snippet?.highlights ?? [],
    groupSize: hit.groupSize,
  }));
  return { ...result, hits: await Promise.all(hits) };
}

export const searchOperations = {
  search: operation({
    method: 'GET',
    path: '/collections/{collection}/search',
    summary: 'Search a collection, with facets and snippets',
    rule: 'reader',
    input: SearchInput.extend({ collection, restricted }),
    output: SearchOutput,
    run: ({ archive, view }, given) => answer(archive, [view], given),
  }),

  searchAll: operation({
    method: 'GET',
    path: '/search',
    summary: 'Search all that the caller can read',
    rule: 'anyone',
    input: SearchInput,
    output: SearchOutput,
    run: async ({ archive, principal }, given) => answer(archive, await allViews(archive, principal), given),
  }),

  listFields: operation({
    method: 'GET',
    path: '/collections/{collection}/fields',
    summary: 'List the fields that can be counted and filtered on',
    rule: 'reader',
    input: input({ collection }),
    output: z.object({ fields: z.array(z.string()) }),
    run: async ({ archive, view }) => ({
      fields: await facetNames(
        archive,
        view.sources.map((source) => source.collection.name),
      ),
    }),
  }),

  findByIdentifier: operation({
    method: 'GET',
    path: '/items',
    summary: "Find items, and the files of packages, by the catalogue's own identifier",
    rule: 'anyone',
    input: input({ identifier: z.string().min(1).max(2000), cursor, limit: limit(100, 500) }),
    output: page(ItemSchema),
    async run({ archive, principal }, given) {
      const views = await allViews(archive, principal);
      const { hits, next } = await search(archive, views, {
        query: facetIs('identifier', given.identifier),
        order: 'oldest',
        limit: given.limit,
        cursor: given.cursor,
      });
      return { entries: await Promise.all(hits.map((hit) => describeHit(views, hit))), next };
    },
  }),
};
