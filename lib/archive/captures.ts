import { FondsError } from '../errors.js';
import { dateOfTimestamp } from '../formats/dates.js';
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
}

async function* shown(view: View, items: AsyncIterable<Item>): AsyncGenerator<Item> {
  for await (const item of items) if (await view.shows(item)) yield item;
}

/** The starts of the sort keys that a query covers, in order. */
function keyStarts(url: string, match: MatchType): string[] {
  const key = surt(url);
  if (match === 'exact') return [`${shortKey(key)} `];
  if (match === 'prefix') return [surtPrefix(url)];
  const host = surtHost(key);
  if (!host) throw new FondsError('invalid', `${url} has no host.`, 'url');
  return match === 'host' ? [key.slice(0, key.indexOf(')') + 1)] : [`${host})`, `${host},`, `${host}:`];
}

async function* capturesStartingWith(
  rows: RowStore,
  start: string,
  partitions: string[],
  { reverse, after }: CaptureQuery,
): AsyncGenerator<Item> {
  const isExact = start.endsWith(' ');
  const range: RowRange = { ...withPrefix(isExact ? start : shortPrefix(start)), reverse };
  if (after && reverse && after < (range.to as string)) range.to = after;
  if (after && !reverse && after >= (range.from as string)) range.from = `${after}!`;
  if ((range.from as string) >= (range.to as string)) return;
  const scans = partitions.map((partition) => rows.scan<Item>(partition, range));
  for await (const { value } of mergeSorted(scans, (a, b) => (reverse ? -1 : 1) * compareText(a.sort, b.sort))) {
    if (isExact || value.key.startsWith(start)) yield value;
  }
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
    yield* capturesStartingWith(
      rows,
      start,
      match === 'exact' ? [capturePartition(collection, surt(url))] : sitePartitions(collection, site),
      query,
    );
  }
}

/** Captures in order of key, then of time. */
export function listCaptures(view: View, query: CaptureQuery): AsyncIterable<Item> {
  const written = query.url.trim();
  const match = query.match ?? (written.startsWith('*.') ? 'domain' : written.endsWith('*') ? 'prefix' : 'exact');
  const url = match === 'exact' ? written : written.replace(/^\*\.|\*$/g, '');
  const lists = view.sources.map(({ collection }) =>
    shown(view, capturesIn(view.archive.rows, collection.name, url, match, query)),
  );
  return lists.length === 1 && lists[0]
    ? lists[0]
    : mergeSorted(lists, (a, b) => (query.reverse ? -1 : 1) * compareText(captureSort(a), captureSort(b)));
}

/** Captures of one key by their distance from a time, by a seek in each direction. The earlier wins a tie. */
export function capturesNear(
  rows: RowStore,
  collections: string[],
  key: string,
  timestamp: string,
): AsyncIterable<Item> {
  const time = Date.parse(dateOfTimestamp(timestamp) ?? '');
  const distance = ({ date }: Item) => Math.abs(Date.parse(`${date.slice(0, 19)}Z`) - time);
  const scans = collections.flatMap((collection) =>
    [true, false].map((earlier) => capturesFrom(rows, collection, key, timestamp, earlier)),
  );
  return mergeSorted(scans, (a, b) => distance(a) - distance(b) || compareText(a.date, b.date));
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

/** Different pages can share a key (`www2`, letter case, a final slash); this many captures are compared to find the right one. */
const CANDIDATES = 20;

/**
 * The capture that best answers a URL at a time: the nearest that has the URL as it is spelt, or else the nearest.
 * A redirect to another spelling of the same key is passed over, since following it would come back here.
 */
export async function bestCapture(
  view: View,
  url: string,
  timestamp?: string,
  key = surt(url),
): Promise<Item | undefined> {
  const wanted = spelling(url);
  let other: Item | undefined;
  let loop: Item | undefined;
  let seen = 0;
  for await (const item of nearestCaptures(view, key, timestamp)) {
    if (item.redirect && surt(item.redirect) === key) loop ??= item;
    else if (item.url === url || spelling(item.url) === wanted) return item;
    else other ??= item;
    if (++seen >= (other ? CANDIDATES : 50 * CANDIDATES)) break;
  }
  return other ?? loop;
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
