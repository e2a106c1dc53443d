import { timestampOf } from './dates.js';

/** A line of a capture index, spaced as pywb spaces it. Fields without a value are left out. */
export function cdxjLine(key: string, date: string, fields: Record<string, string | undefined>): string {
  const members = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : [`"${name}": ${JSON.stringify(value)}`],
  );
  return `${key} ${timestampOf(date)} {${members.join(', ')}}`;
}
