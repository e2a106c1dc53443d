import { isUtf8 } from 'node:buffer';

export type Field = readonly [name: string, value: string];

/** The named fields of a WARC or HTTP head, in their order and spelling, repeats included. */
export class Fields {
  private readonly lowerNames: string[];

  constructor(readonly list: readonly Field[]) {
    this.lowerNames = list.map(([name]) => name.toLowerCase());
  }

  /** The first value of a field. `name` is in lower case. */
  get(name: string): string | undefined {
    const index = this.lowerNames.indexOf(name);
    return index < 0 ? undefined : this.list[index]?.[1];
  }

  all(name: string): string[] {
    return this.list.filter((_, index) => this.lowerNames[index] === name).map(([, value]) => value);
  }
}

export interface Head {
  firstLine: string;
  /** Values hold one character for each byte, so that none is lost. */
  fields: Fields;
  /** With the empty line that closes the head. */
  length: number;
}

export const HEAD_LIMIT = 256 * 1024;

/** The offset just after the first empty line, or -1. Lines end in LF, after any number of CRs. */
function endOfHead(bytes: Buffer): number {
  const limit = Math.min(bytes.length, HEAD_LIMIT);
  for (let index = 0; index < limit; index++) {
    if (bytes[index] !== 10) continue;
    while (bytes[index + 1] === 13) index++;
    if (bytes[index + 1] === 10) return index + 2;
  }
  return -1;
}

// String.trim would also remove the byte A0, which ends many UTF-8 sequences.
function trimBlanks(text: string, from: number): string {
  let start = from;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

/** Parses a first line and its fields. With `mayEndEarly`, the end of the bytes closes a head too. */
export function parseHead(bytes: Buffer, mayEndEarly = false): Head | undefined {
  let length = endOfHead(bytes);
  if (length < 0) {
    if (!mayEndEarly || bytes.length > HEAD_LIMIT) return undefined;
    length = bytes.length;
  }
  const [firstLine = '', ...lines] = bytes.toString('latin1', 0, length).split('\n');
  const list: [string, string][] = [];
  for (const line of lines) {
    const previous = list.at(-1);
    if (previous && (line[0] === ' ' || line[0] === '\t')) {
      previous[1] = trimBlanks(`${previous[1]} ${trimBlanks(line, 0)}`, 0);
      continue;
    }
    const colon = line.indexOf(':');
    if (colon > 0) list.push([line.slice(0, colon).trimEnd(), trimBlanks(line, colon + 1)]);
  }
  return { firstLine: trimBlanks(firstLine, 0), fields: new Fields(list), length };
}

/** A URL from a field value: without wget's angle brackets, and with bytes that are not UTF-8 percent-encoded. */
export function fieldUrl(value: string): string {
  const url = value.startsWith('<') && value.endsWith('>') ? value.slice(1, -1) : value;
  if (!/[\x80-\xff]/.test(url)) return url;
  const bytes = Buffer.from(url, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : url.replace(/[\x80-\xff]/g, percentEncode);
}

export const percentEncode = (byte: string): string =>
  `%${byte.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`;
