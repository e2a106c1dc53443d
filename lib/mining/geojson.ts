import { countryOf, type Place } from './gazetteer.js';

/** A place as a point of RFC 7946, which puts longitude first. */
export function featureOf<More extends object>(place: Place, more: More) {
  const { label, name, kind, population, geonameId, longitude, latitude } = place;
  return {
    type: 'Feature' as const,
    geometry: { type: 'Point' as const, coordinates: [longitude, latitude] as [number, number] },
    properties: { location: label, name, kind, country: countryOf(place), population, geonameId, ...more },
  };
}
