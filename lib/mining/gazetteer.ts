import { keyOf, SortedTable } from './sorted-table.js';

export const GAZETTEER = 'GeoNames cities500';
export const GEONAMES_CREDIT = 'Place data from GeoNames (https://www.geonames.org), licensed under CC BY 4.0.';

export const PLACE_KINDS = ['country', 'region', 'county', 'capital', 'town'] as const;

export interface Place {
  /** Unique, and the value of the `location` facet: `Paris, Texas, United States`. */
  label: string;
  name: string;
  kind: (typeof PLACE_KINDS)[number];
  /** ISO 3166-1 alpha-2. */
  country: string;
  /** GeoNames's code of the first-level division, such as `TX`. Empty for a country. */
  region: string;
  latitude: number;
  longitude: number;
  /** For a country or a region, that of its towns. */
  population: number;
  /** Towns only. */
  geonameId?: number;
}

/** A place that a name may stand for. */
export interface Namesake {
  place: Place;
  /** The name is not the place's usual one, but an older, local or foreign one. */
  alternate: boolean;
}

const places = new SortedTable<Place>('places.tsv', (value, label) => {
  const [kind, country = '', region = '', latitude, longitude, population, id] = value.split('\t');
  return {
    label,
    name: label.split(', ')[0] as string,
    kind: PLACE_KINDS[Number(kind)] as Place['kind'],
    country,
    region,
    latitude: Number(latitude),
    longitude: Number(longitude),
    population: Number(population),
    geonameId: id ? Number(id) : undefined,
  };
});

// A name's value lists where the lines of its places begin, in base 36; `~` marks an alternate name.
const names = new SortedTable<Namesake[]>('place-names.tsv', (value) =>
  value
    .split(' ')
    .map((entry) => ({ place: places.lineAt(Number.parseInt(entry, 36)), alternate: entry.endsWith('~') })),
);

export const placeLabelled = (label: string): Place | undefined => places.get(label);

const respelt = (key: string) =>
  key
    .replace(/^the /, '')
    .replace(/\bsaint /g, 'st ')
    .replace(/^ft /, 'fort ');

export const placeKeyOf = (name: string): string => respelt(keyOf(name));

/** The places whose name has this key. */
export const namesakesAt = (key: string): Namesake[] => names.get(key.includes(' ') ? respelt(key) : key) ?? [];

/** The name of a country by its code. It is also the label of that country, and ends the labels of its places. */
export const countryOf = ({ label }: Place): string => label.split(', ').at(-1) as string;

const KIND_WEIGHTS = { country: 1.2, region: -0.7, county: -0.3, capital: 0.5, town: 0 };

// Degrees of prominence.
export const A_TOWN = 4.7;
export const A_CITY = 5.5;
export const A_COUNTRY = 7.1;

/** How likely a name is to mean this place when nothing else is known: about the logarithm of its population. */
export const prominenceOf = ({ place, alternate }: Namesake): number =>
  Math.log10(place.population + 100) + KIND_WEIGHTS[place.kind] - (alternate ? 1.5 : 0);
