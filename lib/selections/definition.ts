import type { Archive } from '../archive/archive.js';
import { type Collection, type CollectionDetails, createCollection, findCollection } from '../archive/collections.js';
import { mark } from '../archive/item.js';
import { fieldQuery } from '../archive/query-parser.js';
import { parsePeriod } from '../archive/restrictions.js';
import { parseQuestion, type Question } from '../archive/search.js';
import type { Principal } from '../archive/users.js';
import { openView } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { surt, surtHost, surtPrefix, withScheme } from '../formats/surt.js';
import { and, EVERYTHING, NOTHING, or, type Query } from '../ports/query.js';

/** A sub-collection as its maker stated it. */
export interface Definition extends Question {
  from: string[];
  urls?: string[];
  surts?: string[];
  domains?: string[];
  since?: string;
  until?: string;
  status?: string[];
  types?: string[];
  nearest?: string;
}

/** Opening a sub-collection opens all that it is made from, and its definition must fit in a row. */
export const SELECTION_LIMITS = { collections: 200, bytes: 150_000 };

const invalid = (field: string, value: string, expected: string) =>
  new FondsError('invalid', `${JSON.stringify(value)} is not ${expected}.`, field);

/** The key of a URL that ends in a slash has none, so the folder's own page is named besides. */
function urlKeys(written: string): { prefix: string; exact: string } {
  const url = written.replace(/\*$/, '');
  if (url.includes('*.') || !URL.canParse(withScheme(url)))
    throw invalid('urls', written, 'the start of a URL, such as example.org/news/');
  return { prefix: surtPrefix(url), exact: surt(url) };
}

/** Heritrix's form, `http://(org,example,www,)/`, is taken too. */
function surtKey(written: string): string {
  const key = written
    .toLowerCase()
    .replace(/^\+?(?:[a-z]+:\/\/)?\(/, '')
    .replace(/^([^)]+?)(?:,www\d*)?,?\)/, '$1)');
  if (!/^[\w,:-]+$|^[\w,:-]+\)[!-~]*$/.test(key))
    throw invalid('surts', written, 'the start of a SURT, such as org,example)/news');
  return key;
}

function domainKeys(written: string): string[] {
  const url = URL.parse(withScheme(written.replace(/^\*?\./, '')));
  const host = url && url.pathname === '/' && !url.hostname.includes('*') && surtHost(surt(url.href));
  if (!host) throw invalid('domains', written, 'a domain, such as example.org');
  return [`${host})`, `${host},`, `${host}:`];
}

function placeQuery({ urls = [], surts = [], domains = [] }: Definition): Query {
  const keys = urls.map(urlKeys);
  const prefixes = [...keys.map(({ prefix }) => prefix), ...surts.map(surtKey), ...domains.flatMap(domainKeys)];
  if (prefixes.length === 0) return EVERYTHING;
  const exact = keys.filter((key) => key.exact !== key.prefix).map((key) => mark.key(key.exact));
  return or([
    { op: 'mark', values: prefixes.map(mark.key), prefix: true },
    exact.length > 0 ? { op: 'mark', values: exact } : NOTHING,
  ]);
}

function statusQuery(written: string): Query {
  const digits = /^([1-9]\d{0,2})(?:x{1,2}|\*)?$/i.exec(written)?.[1];
  if (!digits) throw invalid('status', written, 'a status, such as 200 or 3xx');
  return { op: 'facet', field: 'status', values: [digits], prefix: true };
}

function typeQuery(written: string): Query {
  const type = written.replace(/\s*;.*/, '').replace(/^(application|audio|font|image|model|text|video)\/?$/i, '$1/*');
  if (!/^[\w.+-]+\/[\w.+-]*\*?$|^unknown$/i.test(type))
    throw invalid('types', written, 'a media type, such as application/pdf or image/*');
  return fieldQuery('mime', type) ?? NOTHING;
}

function timeQuery({ since, until }: Definition): Query {
  const min = since === undefined ? undefined : parsePeriod(since, 'since').first;
  const max = until === undefined ? undefined : parsePeriod(until, 'until').last;
  if ((min ?? -Infinity) > (max ?? Infinity))
    throw new FondsError('invalid', `The period ends (${until}) before it begins (${since}).`, 'until');
  return min === undefined && max === undefined ? EVERYTHING : { op: 'range', field: 'time', min, max };
}

const anyOf = (values: string[] = [], queryOf: (value: string) => Query) =>
  values.length > 0 ? or(values.map(queryOf)) : EVERYTHING;

async function checkBreadth(archive: Archive, parents: Collection[]): Promise<void> {
  const reached = [...parents];
  for (const { selection } of reached) {
    for (const { name, sequence } of selection?.from ?? []) {
      const parent = await findCollection(archive, name);
      if (parent?.sequence === sequence) reached.push(parent);
    }
    if (reached.length > SELECTION_LIMITS.collections)
      throw new FondsError(
        'too-large',
        `A sub-collection can draw on ${SELECTION_LIMITS.collections} collections, counting those behind the ones named.`,
        'from',
      );
  }
}

/** With `nearest`, it shows nothing until a job has picked its items. */
export async function createSubCollection(
  archive: Archive,
  principal: Principal,
  name: string,
  definition: Definition,
  details: Pick<CollectionDetails, 'title' | 'description' | 'public'>,
): Promise<Collection> {
  const views = await Promise.all([...new Set(definition.from)].map((parent) => openView(archive, principal, parent)));
  const parents = views.map(({ collection }) => collection);
  await checkBreadth(archive, parents);
  if (definition.nearest !== undefined) parsePeriod(definition.nearest, 'nearest');
  const query = and([
    await parseQuestion(archive, views, definition),
    placeQuery(definition),
    timeQuery(definition),
    anyOf(definition.status, statusQuery),
    anyOf(definition.types, typeQuery),
  ]);
  if (Buffer.byteLength(JSON.stringify([query, definition])) > SELECTION_LIMITS.bytes)
    throw new FondsError(
      'too-large',
      'The definition is too long. Divide it among sub-collections, and make their union.',
    );
  return createCollection(archive, principal.user ?? '', name, {
    ...details,
    selection: {
      from: parents.map((parent) => ({ name: parent.name, sequence: parent.sequence })),
      query,
      pinned: definition.nearest === undefined ? undefined : {},
    },
    settings: { selection: definition },
  });
}
