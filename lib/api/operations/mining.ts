import * as z from 'zod';
import { parseQuestion } from '../../archive/search.js';
import { GEONAMES_CREDIT, PLACE_KINDS } from '../../mining/gazetteer.js';
import { featureOf } from '../../mining/geojson.js';
import { countPlaces } from '../../mining/place-counts.js';
import { collection, input, operation, restricted } from '../operation.js';
import { question } from './search.js';

const PlacesSchema = z
  .object({
    type: z.literal('FeatureCollection'),
    attribution: z.string().describe('Show this wherever the places are shown'),
    total: z.int().describe('The matching items that have a place'),
    truncated: z.boolean().describe('There are more places than `limit`'),
    periods: z.array(z.object({ period: z.string(), count: z.int() })).describe('Those items by period, oldest first'),
    features: z.array(
      z.object({
        type: z.literal('Feature'),
        geometry: z.object({
          type: z.literal('Point'),
          coordinates: z.tuple([z.number(), z.number()]).describe('Longitude, then latitude'),
        }),
        properties: z.object({
          location: z.string().describe('The value of the `location` facet that finds the items'),
          name: z.string(),
          kind: z.enum(PLACE_KINDS),
          country: z.string(),
          population: z.int(),
          geonameId: z.int().optional(),
          count: z.int().describe('The matching items that name the place'),
          periods: z.record(z.string(), z.int()).describe('The same by period'),
        }),
      }),
    ),
  })
  .meta({ id: 'Places' });

export const miningOperations = {
  places: operation({
    method: 'GET',
    path: '/collections/{collection}/places',
    summary: 'Count the places of the items that match a search, by period, as GeoJSON',
    rule: 'reader',
    input: input({
      collection,
      ...question,
      period: z.enum(['year', 'month']).default('year'),
      limit: z.int().min(1).max(2000).default(500).describe('The most places; the commonest come first'),
      restricted,
    }),
    output: PlacesSchema,
    async run({ archive, view }, given) {
      const query = await parseQuestion(archive, [view], given);
      const { places, ...counts } = await countPlaces(view, query, given.period, given.limit);
      const features = places.map(({ place, ...more }) => featureOf(place, more));
      return { type: 'FeatureCollection' as const, attribution: GEONAMES_CREDIT, ...counts, features };
    },
  }),
};
