import { bestCapture, byDistanceFrom, isPartial, LATEST, listCaptures, nearestCaptures } from '../archive/captures.js';
import type { Content } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import { type ItemReader, UnreadableItem } from '../archive/item-reader.js';
import { shortKey } from '../archive/item-rows.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { timestampOf } from '../formats/dates.js';
import { isHtmlType } from '../formats/sniff.js';
import { collect } from '../formats/streams.js';
import { surt, surtHost } from '../formats/surt.js';

export interface Match {
  item: Item;
  /** The capture's query is not the one asked for. */
  isFuzzy?: boolean;
}

/** How many captures are looked at in any search beyond the exact key. */
const SEARCH_LIMIT = 500;
const HOP_LIMIT = 10;

/** What a query may have been before a gateway decoded it, split it at `;` and put it together again. */
function earlierSpellings(url: string): string[] {
  const start = url.indexOf('?');
  if (start < 0) return [];
  const undoings = [
    (query: string) => query.replace(/=(?=&|$)/g, ''),
    (query: string) => query.replaceAll('%20', '+'),
    (query: string) => query.replaceAll('&', ';'),
  ];
  const queries = [url.slice(start)];
  for (const undo of undoings) queries.push(...queries.map(undo));
  return [...new Set(queries)].slice(1).map((query) => url.slice(0, start) + query);
}

const NOISE = [
  /^(?:_|__|_dc|_cb|cb|cache_?bust(?:er)?|no_?cache|rand|rnd|utm_\w+|fbclid|gclid|callback|jsonp|jsoncallback)(?:=|$)/,
  // The clock, or a random fraction.
  /^(?:(?:_?ts?|_?r|time|timestamp|now|v|z)=)?1\d{9}(?:\d{3})?=?$/,
  /^(?:(?:_?[rtvxz]|random|sid)=)?0\.\d{10,}=?$/,
];
const VERSION = /^(?:(?:v|ver|version|rev|build|hash)=.*|[^=]*=?)$/;
const STATIC_FILE = /\.(?:css|m?js|png|gif|jpe?g|webp|avif|svg|ico|woff2?|ttf|otf|eot)$/;

function splitKey(key: string): [path: string, query: string] {
  const start = key.indexOf('?');
  return start < 0 ? [key, ''] : [key.slice(0, start), key.slice(start + 1)];
}

/** A key without the parameters that only defeat caches. Those that may choose the content stay. */
function stableKey(key: string): string {
  const [path, query] = splitKey(key);
  const noise = STATIC_FILE.test(path) ? [...NOISE, VERSION] : NOISE;
  const kept = query.split('&').filter((parameter) => parameter && !noise.some((each) => each.test(parameter)));
  return kept.length > 0 ? `${path}?${kept.join('&')}` : path;
}

async function fuzzyCapture(view: View, url: string, key: string, timestamp: string): Promise<Item | undefined> {
  const withQueries = await collect(
    listCaptures(view, { url: `${url.split(/[?#]/)[0]}?`, match: 'prefix' }),
    SEARCH_LIMIT,
  );
  const [path, query] = splitKey(key);
  // Nothing suggests that a query chooses among the forms of a static file that was only ever captured without one.
  const isPlainFile = withQueries.length === 0 && STATIC_FILE.test(path) && !query.includes('__wb_method=');
  const stable = isPlainFile ? path : stableKey(key);
  const alike = withQueries.filter((item) => stableKey(item.key) === stable);
  const bare = stable === key ? undefined : await bestCapture(view, url, timestamp, stable);
  // A redirect may be the very one that added the parameter.
  return [...(bare ? [bare] : []), ...alike]
    .filter((item) => !item.redirect && !isPartial(item))
    .sort(byDistanceFrom(timestamp))[0];
}

/** The capture that answers a request. `url` has the method and body of one that is not a GET. */
export async function findMatch(view: View, url: string, timestamp = LATEST): Promise<Match | undefined> {
  const key = surt(url);
  let item = await bestCapture(view, url, timestamp, key);
  if (item) return { item };
  for (const spelling of earlierSpellings(url)) item ??= await bestCapture(view, spelling, timestamp);
  if (item) return { item };
  item = await fuzzyCapture(view, url, key, timestamp);
  return item && { item, isFuzzy: true };
}

async function* pagesNear(view: View, key: string, timestamp: string): AsyncGenerator<Item> {
  let seen = 0;
  for await (const item of nearestCaptures(view, key, timestamp)) {
    if (!item.redirect && !isPartial(item)) yield item;
    if (++seen === SEARCH_LIMIT) return;
  }
}

/**
 * The capture to serve for an archived redirect. Sites send a visitor round and back, as to set a cookie; so if the
 * redirects come back to this URL, its nearest capture that is no redirect is served instead.
 */
export async function withoutLoop(view: View, first: Item, timestamp = LATEST): Promise<Item> {
  const circle: string[] = [];
  for (let item: Item | undefined = first; item?.redirect && circle.length < HOP_LIMIT; ) {
    circle.push(item.key);
    if (surt(item.redirect) !== first.key) {
      item = await bestCapture(view, item.redirect, timestamp);
      continue;
    }
    for (const key of circle)
      for await (const page of pagesNear(view, key, timestamp)) return key === first.key ? page : first;
    throw new FondsError('not-found', 'Every capture of this URL is a redirect that leads back to it.', 'url');
  }
  return first;
}

/** Opens a capture or, if it repeats one that is not available, the nearest that can be opened. */
export async function openNearest(view: View, reader: ItemReader, item: Item): Promise<Content> {
  const isAbsent = (error: unknown) => error instanceof UnreadableItem && error.kind === 'not-found';
  try {
    return await reader.open(item);
  } catch (error) {
    for (const other of isAbsent(error) ? await collect(pagesNear(view, item.key, timestampOf(item.date)), 20) : []) {
      const content = await reader.open(other).catch((next) => (isAbsent(next) ? undefined : Promise.reject(next)));
      if (content) return content;
    }
    throw error;
  }
}

export type Neighbours = Partial<Record<'first' | 'previous' | 'next' | 'last', string>>;

/** The timestamps that a reader can step to from a capture. */
export async function neighboursOf(view: View, item: Item): Promise<Neighbours> {
  const own = timestampOf(item.date);
  const start = `${shortKey(item.key)} ${own}`;
  const find = async (reverse: boolean, after?: string) => {
    for await (const other of listCaptures(view, { url: item.url, key: item.key, match: 'exact', reverse, after })) {
      // Replay passes over these, and would come back to the same capture.
      if (isPartial(other) || (other.redirect && surt(other.redirect) === item.key)) continue;
      return timestampOf(other.date) === own ? undefined : timestampOf(other.date);
    }
    return undefined;
  };
  const [first, previous, next, last] = await Promise.all([
    find(false),
    find(true, start),
    find(false, `${start}~`),
    find(true),
  ]);
  return { first, previous, next, last };
}

/** Pages to offer in place of one that is missing: those beside it in the site's order, and the site's front page. */
export async function pagesBeside(view: View, url: string, timestamp = LATEST): Promise<Item[]> {
  const key = surt(url);
  if (!surtHost(key)) return [];
  const keys = new Set<string>();
  for (const reverse of [true, false]) {
    const captures = await collect(
      listCaptures(view, { url, match: 'host', reverse, after: shortKey(key) }),
      SEARCH_LIMIT,
    );
    const pages = captures.filter((item) => isHtmlType(item.mime) && item.status === 200 && !item.method);
    for (const each of [...new Set(pages.map((page) => page.key))].slice(0, 4)) keys.add(each);
  }
  keys.add(`${key.slice(0, key.indexOf(')'))})/`).delete(key);
  const found = await Promise.all([...keys].sort().map((each) => collect(pagesNear(view, each, timestamp), 1)));
  return found.flat();
}
