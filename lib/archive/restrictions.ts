import { FondsError } from '../errors.js';
import { periodOf } from '../formats/dates.js';
import { normaliseDigest } from '../formats/digest.js';
import { collect } from '../formats/streams.js';
import { surt } from '../formats/surt.js';
import { and, facetIs, or, type Query } from '../ports/query.js';
import type { Archive } from './archive.js';
import { mark } from './item.js';

/** What a restriction closes: the items that meet all the conditions given, or with none the whole collection. */
export interface RestrictionScope {
  urlPrefix?: string;
  item?: string;
  package?: string;
  digest?: string;
  /** Partial dates of capture, both inclusive. */
  from?: string;
  to?: string;
}

export interface Restriction extends RestrictionScope {
  /** The ledger entry that made it. */
  id: number;
  /** Absent if it holds in every collection. */
  collection?: string;
  /** An embargo: the restriction lifts itself at the start of this date. */
  until?: string;
  /** It keeps a new package for curators, and was in force before any of the package could be seen. */
  awaitsRelease?: boolean;
  reason: string;
  author: string;
  created: string;
}

export const restrictionsPartition = (collection?: string): string => `restrictions|${collection ?? '*'}`;
const restrictionKey = (collection: string | undefined, id: number) => ({
  partition: restrictionsPartition(collection),
  sort: String(id).padStart(12, '0'),
});

export function parsePeriod(text: string, field: string) {
  const period = periodOf(text);
  if (!period)
    throw new FondsError(
      'invalid',
      `${JSON.stringify(text)} is not a date such as 2020, 2020-03-31 or 20200331120000.`,
      field,
    );
  return period;
}

/** A URL and all below it: `/time` takes in `/time/zones` and `/time?a`, but not `/time-zones`. `*.` adds subdomains. */
export function urlPrefixQuery(prefix: string): Query {
  const key = surt(prefix.replace(/^(https?:\/\/)?\*\./i, '$1').replace(/\*$/, ''));
  const host = key.slice(0, key.indexOf(')'));
  const isWholeHost = key === `${host})/`;
  const starts = isWholeHost ? [key, `${host}:`] : key.includes('?') ? [`${key}&`] : [`${key}/`, `${key}?`, `${key};`];
  if (isWholeHost && /^(?:https?:\/\/)?\*\./i.test(prefix)) starts.push(`${host},`);
  return or([
    { op: 'mark', values: [mark.key(key)] },
    { op: 'mark', values: starts.map(mark.key), prefix: true },
  ]);
}

/** The items themselves, and those that repeat them or were made from them. */
function withHeirs(query: Query): Query {
  if (query.op === 'or') return or(query.of.map(withHeirs));
  return query.op === 'mark' ? { ...query, values: [...query.values, ...query.values.map(mark.inherited)] } : query;
}

export function restrictionQuery(scope: RestrictionScope): Query {
  const conditions: Query[] = [];
  if (scope.urlPrefix) conditions.push(withHeirs(urlPrefixQuery(scope.urlPrefix)));
  if (scope.item) conditions.push(withHeirs({ op: 'mark', values: [mark.id(scope.item)] }));
  if (scope.package)
    conditions.push(
      or([facetIs('package', scope.package), { op: 'mark', values: [mark.originPackage(scope.package)] }]),
    );
  if (scope.digest) {
    const digest = normaliseDigest(scope.digest);
    if (!digest)
      throw new FondsError('invalid', 'This is not a digest such as sha1: followed by hex or base32.', 'digest');
    conditions.push(withHeirs({ op: 'mark', values: [mark.digest(digest)] }));
  }
  if (scope.from || scope.to) {
    const min = scope.from ? parsePeriod(scope.from, 'from').first : undefined;
    const max = scope.to ? parsePeriod(scope.to, 'to').last : undefined;
    if (min !== undefined && max !== undefined && max < min)
      throw new FondsError('invalid', 'The period ends before it begins.', 'to');
    conditions.push({ op: 'range', field: 'time', min, max });
  }
  return and(conditions);
}

export const listRestrictions = (archive: Archive, collection?: string): Promise<Restriction[]> =>
  collect(archive.ledger.list<Restriction>(restrictionsPartition(collection)));

export interface Rule {
  id: number;
  everywhere: boolean;
  awaitsRelease?: boolean;
  query: Query;
  liftsAt: number;
}

const compiled = new WeakMap<Archive, { sequence: number; rules: Map<string | undefined, Rule[]> }>();

/** The restrictions that hold in a collection now. They are read again only after the ledger has moved on. */
export async function rulesInForce(archive: Archive, collection: string): Promise<Rule[]> {
  const sequence = await archive.ledger.sequence();
  let cache = compiled.get(archive);
  if (cache?.sequence !== sequence) {
    cache = { sequence, rules: new Map() };
    compiled.set(archive, cache);
  }
  const inForce: Rule[] = [];
  for (const name of [collection, undefined]) {
    let rules = cache.rules.get(name);
    rules ??= (await listRestrictions(archive, name)).map((restriction) => ({
      id: restriction.id,
      everywhere: name === undefined,
      awaitsRelease: restriction.awaitsRelease,
      query: restrictionQuery(restriction),
      liftsAt: restriction.until ? parsePeriod(restriction.until, 'until').first : Infinity,
    }));
    cache.rules.set(name, rules);
    inForce.push(...rules.filter(({ liftsAt }) => liftsAt > Date.now()));
  }
  return inForce;
}

export async function addRestriction(
  archive: Archive,
  author: string,
  details: Omit<Restriction, 'id' | 'author' | 'created'>,
): Promise<Restriction> {
  restrictionQuery(details);
  if (details.until && parsePeriod(details.until, 'until').first <= Date.now())
    throw new FondsError('invalid', 'The embargo would already be over.', 'until');
  const restriction: Restriction = { ...details, id: 0, author, created: new Date().toISOString() };
  await archive.ledger.append(author, async (sequence) => {
    restriction.id = sequence;
    const { collection } = details;
    return {
      action: 'restriction.add',
      collection,
      detail: { ...details, id: sequence },
      writes: [{ ...restrictionKey(collection, sequence), value: restriction }],
    };
  });
  return restriction;
}

export async function liftRestriction(
  archive: Archive,
  actor: string,
  collection: string | undefined,
  id: number,
): Promise<void> {
  await archive.ledger.append(actor, async () => {
    const key = restrictionKey(collection, id);
    if (!(await archive.ledger.get(key))) throw new FondsError('not-found', 'There is no such restriction.', 'id');
    return { action: 'restriction.lift', collection, detail: { id }, writes: [{ ...key, value: null }] };
  });
}
