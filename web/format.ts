// Times are shown in UTC, as archives record them.

const LOCALE = 'en-GB';
const NUMBER = new Intl.NumberFormat(LOCALE);
const ROUGH = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 3 });
const DAY = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeZone: 'UTC' });
const MONTH = new Intl.DateTimeFormat(LOCALE, { month: 'long', timeZone: 'UTC' });
const LANGUAGES = new Intl.DisplayNames(LOCALE, { type: 'language' });

export const number = (value: number): string => NUMBER.format(value);

export const count = (value: number, one: string, many = `${one}s`): string =>
  `${number(value)} ${value === 1 ? one : many}`;

export function bytes(size: number): string {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(size * 1.0005) / 3)));
  return `${ROUGH.format(size / 1000 ** power)} ${['B', 'kB', 'MB', 'GB', 'TB', 'PB'][power]}`;
}

export const day = (date: string): string => (Number.isNaN(Date.parse(date)) ? date : DAY.format(new Date(date)));
export const moment = (date: string): string => `${day(date)}, ${date.slice(11, 19)} UTC`;
export const monthName = (index: number): string => MONTH.format(Date.UTC(2000, index));

export const period = (first?: string, last?: string): string | undefined =>
  first && last && (day(first) === day(last) ? day(first) : `${day(first)} to ${day(last)}`);

export function duration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** An id such as `word-processor` as words. */
export const label = (id: string): string =>
  id.replace(/[-_.]/g, ' ').replace(/\b(?:[ads]ip|mets|premis|puid|xsd)\b|^./g, (word) => word.toUpperCase());

export const languageName = (code: string): string => (/^[a-z]{2,3}$/.test(code) && LANGUAGES.of(code)) || code;

/** An item's URL or, for a file of a package, its path there. */
export function whereabouts({ url, kind }: { url: string; kind: string }): string {
  const path = kind === 'file' && /^aip:\/\/[^/]+\/([^?]*)/.exec(url)?.[1];
  // Unlike decodeURIComponent, this copes with a name that is not UTF-8.
  return path
    ? (new URLSearchParams(`path=${path.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('path') ?? '')
    : url;
}

/** One argument of a POSIX shell command. */
export const shellWord = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
