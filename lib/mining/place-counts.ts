import pMap from 'p-map';
import { facetNames } from '../archive/documents.js';
import { search } from '../archive/search.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { compareText } from '../formats/streams.js';
import { and, facetIs, type Query } from '../ports/query.js';
import { type Place, placeLabelled } from './gazetteer.js';

const PERIOD_LIMIT = 600;
/** The most places that are counted in one period. */
const COUNTED = 20_000;

export interface PlaceCounts {
  /** The matching items that have a place. */
  total: number;
  periods: { period: string; count: number }[];
  places: { place: Place; count: number; periods: Record<string, number> }[];
  /** There are more places than were asked for. */
  truncated: boolean;
}

/** The commonest places of the items that match, each with the number of items that name it in each period. */
export async function countPlaces(
  view: View,
  question: Query,
  unit: 'year' | 'month',
  limit: number,
): Promise<PlaceCounts> {
  const { archive, sources } = view;
  const fields = await facetNames(
    archive,
    sources.map(({ collection }) => collection.name),
  );
  if (!fields.includes('location')) return { total: 0, periods: [], places: [], truncated: false };
  const located = and([question, { op: 'facet', field: 'location', values: [''], prefix: true }]);
  const count = (query: Query, facets: string[]) =>
    search(archive, [view], { query, order: 'oldest', limit: 0, facets, facetLimit: COUNTED });

  const { total, facets } = await count(located, ['location', unit]);
  const periods = (facets[unit] ?? [])
    .map(({ value, count: items }) => ({ period: value, count: items }))
    .sort((a, b) => compareText(a.period, b.period));
  if (periods.length > PERIOD_LIMIT)
    throw new FondsError(
      'too-large',
      `The items span more than ${PERIOD_LIMIT} ${unit}s. Narrow the search.`,
      'period',
    );
  const places = new Map<string, PlaceCounts['places'][number]>();
  let truncated = false;
  for (const { value, count: items } of facets.location ?? []) {
    // A person may have put anything into the field.
    const place = placeLabelled(value);
    truncated = place !== undefined && places.size === limit;
    if (truncated) break;
    if (place) places.set(value, { place, count: items, periods: {} });
  }
  const counted = await pMap(
    periods,
    async ({ period }) => ({ period, ...(await count(and([located, facetIs(unit, period)]), ['location'])) }),
    { concurrency: 8 },
  );
  for (const { period, facets: found } of counted) {
    for (const { value, count: items } of found.location ?? []) {
      const entry = places.get(value);
      if (entry) entry.periods[period] = items;
    }
  }
  return { total, periods, places: [...places.values()], truncated };
}
