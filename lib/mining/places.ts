import { REGIONS, stateOf } from './entities/cues.js';
import { type Entity, namesOf } from './entities/entity.js';
import { bitsOf, Is } from './entities/lexicon.js';
import { A_TOWN, type Namesake, namesakesAt, type Place, prominenceOf } from './gazetteer.js';
import { NAMES_LIMIT } from './limits.js';
import { keyOf } from './sorted-table.js';

export interface Resolved {
  name: string;
  place: Place;
}

// In the units of prominence, and gained in full only if all of a text's other places agree. One Toronto does not move
// London to Ontario; Toronto and Ottawa do.
const SAME_REGION = 2.6;
const SAME_COUNTRY = 0.9;
const A_GREAT_CITY = 6.3;
/** The most mentions of one name whose next words are looked at. */
const QUALIFIERS_LIMIT = 20;

const regionOf = ({ country, region }: Place) => `${country}.${region}`;

const isDivision = ({ kind }: Place) => kind === 'region' || kind === 'county';

const best = (namesakes: Namesake[], scoreOf = prominenceOf): Place | undefined =>
  namesakes.reduce<Namesake | undefined>(
    (most, each) => (most && scoreOf(most) >= scoreOf(each) ? most : each),
    undefined,
  )?.place;

/** The namesake that lies in the country, region or American state that `words` begin with. */
export function qualified(namesakes: Namesake[], words: string[]): Place | undefined {
  const areas = words
    .flatMap((_, last) => namesakesAt(keyOf(words.slice(0, last + 1).join(' '))))
    .map(({ place }) => place);
  const holds = (area: Place, place: Place) =>
    area.label !== place.label &&
    (area.kind === 'country' ? area.country === place.country : isDivision(area) && regionOf(area) === regionOf(place));
  const state = stateOf(words[0] ?? '');
  const within = namesakes.filter(
    ({ place }) =>
      (place.kind !== 'region' && regionOf(place) === `US.${state}`) || areas.some((area) => holds(area, place)),
  );
  // In `Denmark, Mexico and Peru`, Denmark is no village.
  const isList = best(namesakes)?.kind === 'country' && areas.some(({ kind }) => kind === 'country');
  return isList ? undefined : best(within);
}

/** The places that the text itself settles, as in `Paris, Texas`. */
function statedIn(text: string, name: string, namesakes: Namesake[]): Place[] {
  const places: Place[] = [];
  for (const written of new Set([`${name}, `, `${name.toUpperCase()}, `])) {
    let at = text.indexOf(written);
    for (let tries = 0; at >= 0 && tries < QUALIFIERS_LIMIT; tries++, at = text.indexOf(written, at + 1)) {
      const after = text.slice(at + written.length, at + written.length + 60);
      const words = /^\p{Lu}[\p{L}.-]*(?: \p{Lu}[\p{L}.-]*){0,2}/u.exec(after)?.[0].split(' ');
      const place = words && qualified(namesakes, words);
      // In `Paris, Rome, New York`, Rome is not in New York.
      const isInList =
        /\p{Lu}\p{L}*, $/u.test(text.slice(Math.max(0, at - 30), at)) &&
        namesakes.some((each) => prominenceOf(each) > A_GREAT_CITY);
      if (place && !isInList) places.push(place);
    }
  }
  return places;
}

/** How much a guess says of the text's other places: little if it has a close rival, and more if it is a whole region. */
function weightOf(guess: Place, namesakes: Namesake[]): number {
  const [first = 0, second = 0] = namesakes.map(prominenceOf).sort((a, b) => b - a);
  return Math.min(1, (first - second) / 1.5) * (isDivision(guess) ? 2 : 1);
}

/** Tells namesakes apart: by what follows the name, or else by population and by where the text's other places are. */
export function resolvePlaces(text: string, entities: readonly Entity[]): Resolved[] {
  const names = namesOf(entities, 'place')
    .slice(0, NAMES_LIMIT)
    .flatMap((name) => {
      const namesakes = namesakesAt(keyOf(name));
      const stated = statedIn(text, name, namesakes);
      const guess = stated[0] ?? best(namesakes);
      return guess
        ? { name, namesakes, stated, guess, weight: stated.length > 0 ? 2 : weightOf(guess, namesakes) }
        : [];
    });

  return names.flatMap((own) => {
    const { name, namesakes, stated } = own;
    if (stated.length > 0) return [...new Map(stated.map((place) => [place.label, { name, place }])).values()];

    const support = new Map<string, number>();
    let total = 1;
    for (const other of names) {
      if (other === own) continue;
      total += other.weight;
      for (const area of [other.guess.country, regionOf(other.guess)])
        support.set(area, (support.get(area) ?? 0) + other.weight);
    }
    const scoreOf = (namesake: Namesake) => {
      const { place } = namesake;
      const [inRegion = 0, inCountry = 0] = [support.get(regionOf(place)), support.get(place.country)];
      return prominenceOf(namesake) + (SAME_REGION * inRegion + SAME_COUNTRY * inCountry) / total;
    };
    const key = keyOf(name);
    // A small place is a poor guess for a famous name, such as that of a river or a continent, or far from all else.
    const isPlausible = (namesake: Namesake) => {
      if (prominenceOf(namesake) >= A_TOWN) return true;
      if (REGIONS.has(key)) return false;
      if (bitsOf(key) & Is.Place) return support.has(regionOf(namesake.place));
      return names.length < 4 || support.has(namesake.place.country);
    };
    const place = best(namesakes.filter(isPlausible), scoreOf);
    return place ? { name, place } : [];
  });
}
