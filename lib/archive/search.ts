import { FondsError } from '../errors.js';
import { and, NOTHING, or, type Query } from '../ports/query.js';
import type { SearchRequest, SearchResult } from '../ports/search-index.js';
import { QUERY_FIELDS } from './added-fields.js';
import type { Archive } from './archive.js';
import { facetNames } from './documents.js';
import { servingGeneration } from './generations.js';
import { fieldQuery, parseQuery } from './query-parser.js';
import type { View } from './view.js';

export interface Question {
  q?: string;
  /** `field=value`. Values of one field are alternatives; different fields must all hold. */
  filter?: string[];
}

const fieldsOf = (archive: Archive, views: View[]) =>
  facetNames(
    archive,
    views.flatMap(({ sources }) => sources.map(({ collection }) => collection.name)),
  );

function checkField(name: string, known: string[], input: string): void {
  if (!known.includes(name))
    throw new FondsError(
      'invalid',
      `There is no field ${JSON.stringify(name)}. The fields are ${known.join(', ')}.`,
      input,
    );
}

/** A query with its filters, in terms of the fields that these views have. */
export async function parseQuestion(
  archive: Archive,
  views: View[],
  { q = '', filter = [] }: Question,
): Promise<Query> {
  const facets = await fieldsOf(archive, views);
  const byField = new Map<string, Query[]>();
  for (const text of filter) {
    const [, written, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (!written || value === undefined)
      throw new FondsError('invalid', `The filter ${JSON.stringify(text)} is not of the form field=value.`, 'filter');
    const field = written.trim().toLowerCase();
    checkField(field, [...facets, ...QUERY_FIELDS], 'filter');
    byField.set(field, [...(byField.get(field) ?? []), fieldQuery(field, value.trim()) ?? NOTHING]);
  }
  return and([parseQuery(q, facets), ...[...byField.values()].map(or)]);
}

/** Searches what the views show, and nothing else: hits, total, counts and snippets all come from the one query. */
export async function search(archive: Archive, views: View[], request: SearchRequest): Promise<SearchResult> {
  if (request.facets?.length) {
    const known = await fieldsOf(archive, views);
    for (const name of request.facets) checkField(name, known, 'facet');
  }
  const scope = or(await Promise.all(views.map((view) => view.scope())));
  return archive.host.search.search(await servingGeneration(archive), {
    ...request,
    query: and([request.query, scope]),
  });
}
