import { type Fields, parseHead } from './fields.js';

export interface HttpResponseHead {
  version: string;
  status: number;
  reason: string;
  fields: Fields;
  /** The bytes before the body, interim responses included. */
  length: number;
}

export interface HttpRequestHead {
  method: string;
  target: string;
  version: string;
  fields: Fields;
  length: number;
}

const STATUS_LINE = /^((?:HTTP|ICY)(?:\/[\d.]*)?) +(\d{3})(?!\d) *(.*)$/is;
const REQUEST_LINE = /^([A-Z][A-Z-]*) +(.*?)(?: +(HTTP\/[\d.]+))?$/s;

/** The final response head of a block. Undefined if there is none, as in HTTP/0.9. */
export function parseResponseHead(block: Buffer): HttpResponseHead | undefined {
  let response: HttpResponseHead | undefined;
  for (let length = 0; !response || (response.status < 200 && response.status !== 101); ) {
    while (block[length] === 13 || block[length] === 10) length++;
    const opening = (block[length] ?? 0) | 32;
    const head = opening === 104 || opening === 105 ? parseHead(block.subarray(length), true) : undefined;
    const line = head && STATUS_LINE.exec(head.firstLine);
    if (!head || !line) break;
    length += head.length;
    response = { version: line[1] ?? '', status: Number(line[2]), reason: line[3] ?? '', fields: head.fields, length };
  }
  return response;
}

export function parseRequestHead(block: Buffer): HttpRequestHead | undefined {
  const head = parseHead(block, true);
  const line = head && REQUEST_LINE.exec(head.firstLine);
  if (!head || !line) return undefined;
  return {
    method: line[1] ?? '',
    target: line[2] ?? '',
    version: line[3] ?? '',
    fields: head.fields,
    length: head.length,
  };
}

export const UNKNOWN_TYPE = 'unknown';

/** A Content-Type in lower case, without its parameters. */
export function mediaTypeOf(contentType: string | undefined): string {
  const type = /^[\s"']*([^\s;,"']{1,127})/.exec(contentType ?? '')?.[1]?.toLowerCase();
  return !type || type === 'no-type' || type === '-' ? UNKNOWN_TYPE : type;
}

export const charsetOf = (contentType: string | undefined): string | undefined =>
  /charset\s*=\s*["']?([^\s;,"']+)/i.exec(contentType ?? '')?.[1];
