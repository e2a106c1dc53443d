import { FondsError } from '../errors.js';
import { indexDigest } from '../formats/digest.js';
import { UNKNOWN_TYPE } from '../formats/http.js';
import { compareText, mergeSorted } from '../formats/streams.js';
import { surt, surtHost, surtPrefix } from '../formats/surt.js';
import { type RowRange, type RowStore, withPrefix } from '../ports/row-store.js';
import type { Item } from './item.js';
import {
  capturePartition,
  captureSort,
  capturesFrom,
  shortKey,
  shortPrefix,
  siteOf,
  sitePartitions,
  sitesPartition,
} from './item-rows.js';
import type { View } from './view.js';

export const MATCH_TYPES = ['exact', 'prefix', 'host', 'domain'] as const;
export type MatchType = (typeof MATCH_TYPES)[number];

export interface CaptureQuery {
  /** A final `*` implies `prefix`, and a leading `*.` implies `domain`. */
  url: string;
  match?: MatchType;
  reverse?: boolean;
  /** The `captureSort` of the last capture of the page before. */
  after?: string;
  /** For an exact match, where it is not the URL's own: that of a POST, say. */
  key?: string;
  /** Timestamps of 14 digits, both inclusive. An exact match seeks to them; any other must be filtered by the caller. */
  period?: { from: string; to: string };
}

const mergeAll = <T>(lists: AsyncIterable<T>[], compare: (a: T, b: T) => number): AsyncIterable<T> =>
  lists.length === 1 && lists[0] ? lists[0] : mergeSorted(lists, compare);

async function* shown(view: View, items: AsyncIterable<Item>): AsyncGenerator<Item> {
  for await (const item of items) if (await view.shows(item)) yield item;
}

/** The starts of the sort keys that a query covers, in order. */
function keyStarts(url: string, match: MatchType): string[] {
  if (match === 'prefix') return [surtPrefix(url)];
  const key = surt(url);
  const host = surtHost(key);
  if (!host) throw new FondsError('invalid', `${url} has no host.`, 'url');
  return match === 'host' ? [key.slice(0, key.indexOf(')') + 1)] : [`${host})`, `${host},`, `${host}:`];
}

async function* capturesStartingWith(
  rows: RowStore,
  start: string,
  partitions: string[],
  { reverse, after, period }: CaptureQuery,
): AsyncGenerator<Item> {
  const isExact = start.endsWith(' ');
  const range: RowRange = { ...withPrefix(isExact ? start : shortPrefix(start)), reverse };
  if (isExact && period) [range.from, range.to] = [start + period.from, `${start}${period.to}~`];
  if (after && reverse && after < (range.to as string)) range.to = after;
  if (after && !reverse && after >= (range.from as string)) range.from = `${after}!`;
  if ((range.from as string) >= (range.to as string)) return;
  const scans = partitions.map((partition) => rows.scan<Item>(partition, range));
  const merged = mergeAll(scans, (a, b) => (reverse ? -1 : 1) * compareText(a.sort, b.sort));
  for await (const { value } of merged) {
    if (isExact || value.key.startsWith(start)) yield value;
  }
}

function capturesOfKey(rows: RowStore, collection: string, key: string, query: CaptureQuery): AsyncIterable<Item> {
  return capturesStartingWith(rows, `${shortKey(key)} `, [capturePartition(collection, key)], query);
}

async function* capturesIn(
  rows: RowStore,
  collection: string,
  url: string,
  match: MatchType,
  query: CaptureQuery,
): AsyncGenerator<Item> {
  const starts: string[] = [];
  for (const start of keyStarts(url, match)) {
    // The subdomains of a top-level domain are many sites.
    if (match !== 'domain' || start.indexOf(',') !== start.length - 1) starts.push(start);
    else
      for await (const { value } of rows.scan<string>(sitesPartition(collection), withPrefix(start)))
        starts.push(`${value})`, `${value},`, `${value}:`);
  }
  starts.sort();
  for (const start of query.reverse ? starts.reverse() : starts) {
    const site = siteOf(match === 'domain' ? `${start.slice(0, -1)})` : start);
    yield* capturesStartingWith(rows, start, sitePartitions(collection, site), query);
  }
}

export function matchOf({ url, match }: CaptureQuery): MatchType {
  return match ?? (url.trim().startsWith('*.') ? 'domain' : url.trim().endsWith('*') ? 'prefix' : 'exact');
}

/** Captures in order of key, then of time. */
export function listCaptures(view: View, query: CaptureQuery): AsyncIterable<Item> {
  const { rows } = view.archive;
  const match = matchOf(query);
  const lists = view.sources.map(({ collection: { name } }) =>
    shown(
      view,
      match === 'exact'
        ? capturesOfKey(rows, name, query.key ?? surt(query.url), query)
        : capturesIn(rows, name, query.url.trim().replace(/^\*\.|\*$/g, ''), match, query),
    ),
  );
  return mergeAll(lists, (a, b) => (query.reverse ? -1 : 1) * compareText(captureSort(a), captureSort(b)));
}

/** Orders captures by their distance in seconds from a time of 14 digits. The earlier wins a tie. */
export function byDistanceFrom(timestamp: string): (a: Item, b: Item) => number {
  const time = Date.parse(timestamp.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z'));
  const distance = ({ date }: Item) => Math.abs(Date.parse(`${date.slice(0, 19)}Z`) - time);
  return (a, b) => distance(a) - distance(b) || compareText(a.date, b.date);
}

/** Captures of one key by their distance from a time, by a seek in each direction. */
export function capturesNear(
  rows: RowStore,
  collections: string[],
  key: string,
  timestamp: string,
): AsyncIterable<Item> {
  const scans = collections.flatMap((collection) =>
    [true, false].map((earlier) => capturesFrom(rows, collection, key, timestamp, earlier)),
  );
  return mergeSorted(scans, byDistanceFrom(timestamp));
}

export const LATEST = '99991231235959';

export function nearestCaptures(view: View, key: string, timestamp = LATEST): AsyncIterable<Item> {
  return shown(
    view,
    capturesNear(
      view.archive.rows,
      view.sources.map(({ collection }) => collection.name),
      key,
      timestamp,
    ),
  );
}

/** A URL without what its key alone cannot tell apart from it, and without its scheme. */
const spelling = (url: string) =>
  (URL.parse(url)?.href ?? URL.parse(`http://${url}`)?.href ?? url).replace(/^https?:\/\/|#.*/g, '');

/** A part of a body, or the bare word that it has not changed. Unlike a revisit, it cannot be made whole. */
export const isPartial = ({ status, revisit }: Item): boolean => status === 206 || (status === 304 && !revisit);

/** Different pages can share a key (`www2`, letter case, a final slash); this many captures are compared to find the right one. */
const CANDIDATES = 20;

/**
 * The capture that best answers a URL at a time: the nearest that has the URL as it is spelt, or else the nearest.
 * A redirect to another spelling of the same key is passed over, since following it would come back here; so is a
 * partial capture.
 */
export async function bestCapture(
  view: View,
  url: string,
  timestamp?: string,
  key = surt(url),
): Promise<Item | undefined> {
  let other: Item | undefined;
  let lastResort: Item | undefined;
  let seen = 0;
  for await (const item of nearestCaptures(view, key, timestamp)) {
    if (isPartial(item) || (item.redirect && surt(item.redirect) === key)) lastResort ??= item;
    else if (item.url === url || spelling(item.url) === spelling(url)) return item;
    else other ??= item;
    if (++seen >= (other ? CANDIDATES : 50 * CANDIDATES)) break;
  }
  return other ?? lastResort;
}

/** A capture's fields as pywb names and writes them. */
export function indexFields(item: Item, filename: string): Record<string, string | undefined> {
  return {
    url: item.url,
    mime: item.revisit ? 'warc/revisit' : item.mime === UNKNOWN_TYPE ? 'unk' : item.mime,
    status: item.revisit ? undefined : item.status?.toString(),
    digest: item.digest && indexDigest(item.digest),
    length: String(item.length),
    offset: String(item.offset),
    method: item.method,
    requestBody: item.requestBody || undefined,
    filename,
  };
}
