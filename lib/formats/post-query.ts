import { isUtf8 } from 'node:buffer';
import { mediaTypeOf } from './http.js';

// A request that is not a GET is filed under its URL with its method and body added to the query, as pywb does.

const QUERY_LIMIT = 4096;

/** Form encoding as Python's `urlencode` writes it. */
const formEncode = (pairs: [string, string][]): string =>
  new URLSearchParams(pairs).toString().replaceAll('*', '%2A').replaceAll('%7E', '~');

function flattenJson(text: string): string {
  const pairs: [string, string][] = [];
  const uses = new Map<string, number>();
  const visit = (value: unknown, name: string) => {
    if (Array.isArray(value)) for (const element of value) visit(element, name);
    else if (value !== null && typeof value === 'object')
      for (const [key, member] of Object.entries(value)) visit(member, key);
    else if (name) {
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      pairs.push([use > 1 ? `${name}.${use}_` : name, String(value)]);
    }
  };
  visit(JSON.parse(text), '');
  return formEncode(pairs);
}

async function readableForm(contentType: string | undefined, body: Buffer): Promise<string | undefined> {
  const type = mediaTypeOf(contentType);
  if (type === 'application/x-www-form-urlencoded' && isUtf8(body)) {
    return (await import('node:querystring')).unescape(body.toString().replaceAll('+', ' '));
  }
  if (type.startsWith('multipart/')) {
    const form = await new Response(new Uint8Array(body), {
      headers: { 'content-type': contentType ?? '' },
    }).formData();
    const pairs = [...form].map(
      async ([name, value]): Promise<[string, string]> => [
        name,
        typeof value === 'string' ? value : await value.text(),
      ],
    );
    return formEncode(await Promise.all(pairs));
  }
  return type === 'application/json' || type === 'text/plain' ? flattenJson(body.toString()) : undefined;
}

/** The body of a request in query form. Only POST and PUT have one. */
export async function requestBodyQuery(method: string, contentType: string | undefined, body: Buffer): Promise<string> {
  if ((method !== 'POST' && method !== 'PUT') || body.length === 0) return '';
  const readable = await readableForm(contentType, body).catch(() => undefined);
  return (readable ?? `__wb_post_data=${body.subarray(0, QUERY_LIMIT).toString('base64')}`)
    .slice(0, QUERY_LIMIT)
    .toWellFormed();
}

/** The URL whose key a request's answer is filed under. */
export function requestLookupUrl(url: string, method: string, bodyQuery: string): string {
  if (method === 'GET') return url;
  const target = url.split('#')[0] ?? '';
  return `${target}${target.includes('?') ? '&' : '?'}__wb_method=${method}${bodyQuery && `&${bodyQuery}`}`;
}
