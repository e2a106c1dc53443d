import type { Content } from '../archive/content.js';
import {
  CRAWL_DATE,
  type Dataset,
  integer,
  type JsonLines,
  type RowSource,
  type Table,
  type Traits,
  text,
} from '../datasets/dataset.js';
import { isPage } from '../datasets/pages.js';
import { timestampOf } from '../formats/dates.js';
import { indexDigest } from '../formats/digest.js';
import { namesOf } from './entities/entity.js';
import { GEONAMES_CREDIT, placeLabelled } from './gazetteer.js';
import { featureOf } from './geojson.js';
import { entitiesOfItem, firstEntitiesOfItem } from './item-entities.js';
import { resolvePlaces } from './places.js';

/** As in ARCH. */
const WANE_LIMIT = 10_000;

const mayHoldProse = (item: Traits) =>
  isPage(item) ||
  ((item.status ?? 200) === 200 && !/^(?:image|audio|video|font)\/|css|script|json|text\/dns/.test(item.mime));

/** ARCH gives the record's own header, in lower case. */
const digestOf = ({ record, item }: Content) =>
  (
    record?.head.fields.get('warc-payload-digest') ?? (item.digest ? `sha1:${indexDigest(item.digest)}` : '')
  ).toLowerCase();

const wane: JsonLines = {
  id: 'wane',
  title: 'Named entities (WANE)',
  category: 'Text',
  description: 'JSON lines: the persons, organisations and places in the first 10,000 characters of each English page.',
  suffix: 'wane',
  columns: [
    text('url', 'The URL of the page'),
    text('timestamp', 'When it was captured: YYYYMMDDhhmmss, in UTC'),
    text('digest', 'Its payload digest, in lower case'),
    text('named_entities', 'Sorted lists of `locations`, `organizations` and `persons`'),
  ],
  wants: isPage,
  async lines(content, emit, context) {
    const entities = await firstEntitiesOfItem(content, context, WANE_LIMIT);
    if (entities.length === 0) return;
    emit({
      url: content.item.url,
      timestamp: timestampOf(content.item.date),
      digest: digestOf(content),
      named_entities: {
        locations: namesOf(entities, 'place').sort(),
        organizations: namesOf(entities, 'organisation').sort(),
        persons: namesOf(entities, 'person').sort(),
      },
    });
  },
};

const entities: Table = {
  id: 'entities',
  title: 'Named entities',
  category: 'Text',
  description: `The persons, organisations and places of each English page or document. ${GEONAMES_CREDIT}`,
  columns: [
    CRAWL_DATE,
    text('url', 'The URL of the page or document'),
    text('kind', '`person`, `organisation` or `place`'),
    text('name', 'The fullest form of the name that the text gives'),
    integer('mentions', 'How often the text names it'),
    text('location', 'What the gazetteer calls the place; empty if it has none of the name'),
    text('latitude', 'In degrees, WGS 84; empty if there is no location'),
    text('longitude', 'In degrees, WGS 84; empty if there is no location'),
  ],
  wants: mayHoldProse,
  async rows(content, emit, context) {
    const found = await entitiesOfItem(content, context);
    const resolved = resolvePlaces(found.text, found.entities);
    const { date, url } = content.item;
    for (const { kind, name, mentions } of found.entities) {
      const place = kind === 'place' ? resolved.find((each) => each.name === name)?.place : undefined;
      emit([
        timestampOf(date),
        url,
        kind,
        name,
        mentions,
        place?.label ?? '',
        place?.latitude ?? '',
        place?.longitude ?? '',
      ]);
    }
  },
};

/** The gazetteer bounds what is held in memory. */
async function* geoJsonOf(rows: RowSource, tally: { rows: number }): AsyncGenerator<string> {
  const counts = new Map<string, { count: number; periods: Record<string, number> }>();
  for await (const batch of rows()) {
    for (const [label = '', year = '', items] of batch) {
      const entry = counts.get(label) ?? { count: 0, periods: {} };
      counts.set(label, entry);
      entry.count += Number(items);
      entry.periods[year] = Number(items);
    }
  }
  yield `{"type":"FeatureCollection","attribution":${JSON.stringify(GEONAMES_CREDIT)},"features":[`;
  for (const [label, entry] of [...counts].sort((a, b) => b[1].count - a[1].count)) {
    const place = placeLabelled(label);
    if (place) yield `${tally.rows++ > 0 ? ',' : ''}\n${JSON.stringify(featureOf(place, entry))}`;
  }
  yield '\n]}\n';
}

const places: Table = {
  id: 'places',
  title: 'Places (GeoJSON)',
  category: 'Text',
  description: `A point for each place that English pages and documents name, with their number by year. ${GEONAMES_CREDIT}`,
  columns: [
    text('location', 'What the gazetteer calls the place'),
    text('periods', 'The count for each year of capture'),
    integer('count', 'The items that name it'),
  ],
  wants: mayHoldProse,
  countAbove: () => 0,
  async rows(content, emit, context) {
    const found = await entitiesOfItem(content, context);
    const labels = resolvePlaces(found.text, found.entities).map(({ place }) => place.label);
    for (const label of new Set(labels)) emit([label, content.item.date.slice(0, 4)]);
  },
  files: (rows) => [{ name: 'places.geojson', type: 'application/geo+json', text: (tally) => geoJsonOf(rows, tally) }],
};

export const MINING_DATASETS: Dataset[] = [wane, entities, places];
