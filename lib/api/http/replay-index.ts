import { Readable } from 'node:stream';
import { listCaptures, matchOf } from '../../archive/captures.js';
import { sourceDownload } from '../../archive/download.js';
import { captureSort } from '../../archive/item-rows.js';
import { FondsError } from '../../errors.js';
import { parseUrl, urlInLink } from '../../replay/address.js';
import { CDX_TYPES, cdxEntries, cdxLines } from '../../replay/cdx.js';
import { parseCdxQuery, parseResumeKey, resumeKeyOf } from '../../replay/cdx-query.js';
import { openFile } from '../../replay/files.js';
import { calendarPage } from '../../replay/pages.js';
import { xmlQuery } from '../../replay/xml-query.js';
import { pageOf } from '../operation.js';
import { bytesResponse } from './downloads.js';
import { missingResponse, pageResponse } from './replay-memento.js';
import type { Visit } from './replay-visit.js';

// What the content origin says about a collection's captures, and the records behind them.

const CHUNK = 64 * 1024;
const CALENDAR_PAGE = 2000;
const INERT = { 'content-security-policy': "sandbox; default-src 'none'", 'x-content-type-options': 'nosniff' };

/** A short answer is sent whole. A long one streams, and a failure then breaks the connection, so no cut goes unseen. */
async function linesResponse(
  visit: Visit,
  type: string,
  lines: AsyncGenerator<string>,
  mayBeEmpty = true,
): Promise<Response> {
  async function nextChunk() {
    let chunk = '';
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      chunk += line.value;
      if (chunk.length >= CHUNK) break;
    }
    return chunk;
  }
  const first = await nextChunk();
  if (!first && !mayBeEmpty) throw new FondsError('not-found', 'There is no capture of this URL.', 'url');
  const headers = { ...visit.headers, ...INERT, 'content-type': type };
  if (first.length < CHUNK) return new Response(first, { headers });
  async function* chunks() {
    for (let chunk = first; chunk; chunk = await nextChunk()) yield Buffer.from(chunk);
  }
  return new Response(Readable.toWeb(Readable.from(chunks(), { objectMode: false })) as ReadableStream, { headers });
}

const isStillWanted =
  ({ context }: Visit) =>
  () =>
    !context.req.raw.signal.aborted;

export async function cdxResponse(visit: Visit, parameters: URLSearchParams, mayBeEmpty = true): Promise<Response> {
  const query = await parseCdxQuery(parameters);
  if (parameters.get('showNumPages') === 'true')
    return new Response(query.output === 'json' ? '{"pages": 1}\n' : '1\n', {
      headers: { ...visit.headers, 'content-type': CDX_TYPES[query.output] },
    });
  const lines = cdxLines(cdxEntries(visit.view, query, isStillWanted(visit)), query, visit.base);
  return linesResponse(visit, CDX_TYPES[query.output], lines, mayBeEmpty);
}

export const timeMapResponse = (visit: Visit, output: string, url: string): Promise<Response> =>
  cdxResponse(visit, new URLSearchParams({ url: parseUrl(url), output, matchType: 'exact' }), false);

export const xmlResponse = (visit: Visit, parameters: URLSearchParams): Promise<Response> =>
  linesResponse(visit, 'text/xml; charset=utf-8', xmlQuery(visit.view, parameters, isStillWanted(visit)));

export async function fileResponse({ context, view, headers }: Visit, name: string): Promise<Response> {
  const { method, url } = context.req;
  let range = context.req.header('range');
  const [, first, last] = /^bytes=(\d{1,15})-(\d{0,15})$/.exec(range ?? '') ?? [];
  const { file, end } = await openFile(view, name, first === undefined ? undefined : Number(first));
  if (first && Number(first) < end) {
    if (last && Number(last) < Number(first)) throw new FondsError('invalid', 'The range ends before it begins.');
    range = `bytes=${first}-${Math.min(last ? Number(last) : end, end - 1)}`;
  }
  const type = 'application/octet-stream';
  // Only the range that was checked is passed on: an `If-Range` would turn it into the whole file.
  const checked = new Request(url, { method, headers: range ? { range } : {} });
  return bytesResponse(
    checked,
    sourceDownload(file, { name, type }),
    new Headers({ ...headers, ...INERT, 'content-type': type }),
  );
}

export async function calendarResponse(visit: Visit, url: string, resumeKey?: string): Promise<Response> {
  const after = resumeKey && parseResumeKey(resumeKey);
  const { entries, next } = await pageOf(listCaptures(visit.view, { url, after }), CALENDAR_PAGE, captureSort);
  if (entries.length === 0) return missingResponse(visit, url.replace(/\*$/, ''));
  const more = next && `${visit.root}*${resumeKeyOf(next)}/${urlInLink(url)}`;
  return pageResponse(visit.headers, calendarPage(visit, url, entries, matchOf({ url }) !== 'exact', more));
}
