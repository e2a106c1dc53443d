const W3C_DATE =
  /^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(\.\d{1,9})?\d*)?)?)?)?\s*(Z|[+-]\d\d:?\d\d)?$/i;
const USUAL_DATE = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;

/** A WARC date of any granularity as `YYYY-MM-DDThh:mm:ss[.fraction]Z`, keeping its precision. */
export function parseWarcDate(text: string): string | undefined {
  if (USUAL_DATE.test(text)) return text;
  const parts = W3C_DATE.exec(text);
  if (!parts) return /^\d{8,17}$/.test(text) ? dateOfTimestamp(text) : undefined;
  const [, year, month = '01', day = '01', hour = '00', minute = '00', second = '00', fraction = '', zone = 'Z'] =
    parts;
  const time = Date.parse(
    `${year}-${month}-${day}T${hour}:${minute}:${second === '60' ? '59' : second}${zone.toUpperCase()}`,
  );
  return Number.isNaN(time) ? undefined : `${new Date(time).toISOString().slice(0, 19)}${fraction}Z`;
}

/** The 14 digits of a date in the form that `parseWarcDate` and `Date.toISOString` give. */
export const timestampOf = (date: string): string =>
  date.slice(0, 4) +
  date.slice(5, 7) +
  date.slice(8, 10) +
  date.slice(11, 13) +
  date.slice(14, 16) +
  date.slice(17, 19);

export function dateOfTimestamp(digits: string): string | undefined {
  const period = periodOf(digits.slice(0, 14));
  return period && `${new Date(period.first).toISOString().slice(0, 19)}Z`;
}

export interface Period {
  /** Milliseconds since 1970, both inclusive. */
  first: number;
  last: number;
}

/** The period that a partial UTC date names: `2020`, `2020-03`, `20200301`, `2020-03-01T12:30:00Z`. */
export function periodOf(text: string): Period | undefined {
  const parts =
    /^(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?$/.exec(text) ??
    /^(\d{4})-(\d\d?)(?:-(\d\d?)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?)?Z?)?)?$/i.exec(text);
  if (!parts) return undefined;
  const given = parts.slice(1).flatMap((part) => (part === undefined ? [] : [Number(part)]));
  const instant = ([year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0]: number[]) =>
    new Date(0).setUTCFullYear(year, month - 1, day) + ((hour * 60 + minute) * 60 + second) * 1000;
  const first = instant(given);
  const digits = given.map((part, index) => String(part).padStart(index === 0 ? 4 : 2, '0')).join('');
  if (!timestampOf(new Date(first).toISOString()).startsWith(digits)) return undefined;
  return { first, last: instant(given.with(-1, (given.at(-1) ?? 0) + 1)) - 1 };
}

const HTTP_DATE = /(?:\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3} +\d\d?),? +\d\d?:\d\d/i;
const ZONE = /(?:\b(?:GMT|UTC?|Z|[ECMP][SD]T)|[+-]\d\d:?\d\d)\s*$/i;

/** An HTTP date in any of its three forms, as 14 digits in UTC. Empty if it is not understood. */
export function httpDateTimestamp(value: string | undefined): string {
  const text = value?.split(';')[0]?.trim();
  if (!text) return '';
  if (!HTTP_DATE.test(text)) return timestampOf((text.length >= 10 && parseWarcDate(text)) || '');
  // Without a zone, as in asctime, Date would take the machine's own.
  const date = new Date(ZONE.test(text) ? text : `${text} GMT`);
  return date.getUTCFullYear() <= 9999 ? timestampOf(date.toISOString()) : '';
}
