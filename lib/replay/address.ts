import querystring from 'node:querystring';
import { parsePeriod } from '../archive/restrictions.js';
import { FondsError } from '../errors.js';
import { timestampOf } from '../formats/dates.js';
import { withScheme } from '../formats/surt.js';

/** What follows the collection's name in a replay path: `{timestamp}{modifier}/{url}`. */
export interface Address {
  /** As it was written, so perhaps partial. Empty for the TimeGate, and `*` for the calendar. */
  timestamp: string;
  modifier: string;
  url: string;
}

export const URL_LIMIT = 32 * 1024;

const ADDRESS = /^(?:(\*|\d*)([a-z]{2,4}_)?\/)?(.*)$/s;
const GATEWAY_ESCAPES = /%(?:3b|7b|7c|7d)/g;

/**
 * API Gateway refuses a bare `|` or brace, and splits a query at `;`. The escapes are in lower case, which sites
 * hardly use, so that `parseUrl` and browser/page.js can take them back.
 */
export const gatewaySafe = (url: string): string =>
  /[;{|}]/.test(url) ? url.replace(/^[^#]*/, (target) => target.replace(/[;{|}]/g, escapeInLowerCase)) : url;

const escapeInLowerCase = (character: string) => `%${character.charCodeAt(0).toString(16)}`;

/** A URL as it can stand in a header, or between the angle brackets of a link. */
export const printableUrl = (url: string): string => url.toWellFormed().replace(/[^!#-;=?-~]+/g, encodeURIComponent);

export const urlInLink = (url: string): string => gatewaySafe(printableUrl(url));

export const replayPath = (root: string, { timestamp, modifier, url }: Address): string =>
  `${root}${timestamp}${modifier}${timestamp || modifier ? '/' : ''}${urlInLink(url)}`;

/** The URL at the end of a path: as it is, with its `//` merged, without a scheme, escaped whole, or as `~` and base64url. */
export function parseUrl(written: string): string {
  if (written.length > URL_LIMIT) throw new FondsError('invalid', `A URL has at most ${URL_LIMIT} characters.`, 'url');
  const url = /^~[\w-]+$/.test(written)
    ? Buffer.from(written.slice(1), 'base64url').toString()
    : /^https?%3a/i.test(written)
      ? querystring.unescape(written)
      : written.replace(GATEWAY_ESCAPES, decodeURIComponent);
  if (!url.trim()) throw new FondsError('invalid', 'The address ends without a URL.', 'url');
  return withScheme(url.replace(/^(https?|ftp):\/*/i, '$1://'));
}

export function parseAddress(path: string): Address {
  const [, timestamp = '', modifier = '', rest = ''] = ADDRESS.exec(path) ?? [];
  // What stands between the collection and a whole URL was meant as a timestamp.
  const mistaken = timestamp ? undefined : /^([^/.:]+)\/https?:\//.exec(rest)?.[1];
  if (mistaken) throw badTimestamp(mistaken);
  return { timestamp, modifier, url: parseUrl(rest) };
}

const badTimestamp = (text: string) =>
  new FondsError(
    'invalid',
    `${JSON.stringify(text.slice(0, 40))} is not a timestamp such as 2008, 200804 or 20080430204826.`,
    'timestamp',
  );

export const timestampAt = (time: number): string => timestampOf(new Date(time).toISOString());

const USUAL_TIMESTAMP = /^\d{4}(?:0[1-9]|1[0-2])(?:0[1-9]|1\d|2[0-8])(?:[01]\d|2[0-3])[0-5]\d[0-5]\d$/;

/** The 14 digits at which a partial date begins or ends. Milliseconds, which some tools add, are dropped. */
export function fullTimestamp(text: string, end: 'first' | 'last', field = 'timestamp'): string {
  if (USUAL_TIMESTAMP.test(text)) return text;
  return timestampAt(parsePeriod(/^\d{15,17}$/.test(text) ? text.slice(0, 14) : text.slice(0, 40), field)[end]);
}

export function parseSpan(from?: string | null, to?: string | null): { from: string; to: string } | undefined {
  if (!from && !to) return undefined;
  return { from: fullTimestamp(from || '0000', 'first', 'from'), to: fullTimestamp(to || '9999', 'last', 'to') };
}
