import type { Content } from '../../archive/content.js';
import { contentDownload, type Download } from '../../archive/download.js';
import type { Item } from '../../archive/item.js';
import { ItemReader } from '../../archive/item-reader.js';
import { FondsError } from '../../errors.js';
import { MIB, rangeOf, sliceStream } from '../../formats/bytes.js';
import { httpDateTimestamp, timestampOf } from '../../formats/dates.js';
import { fieldUrl } from '../../formats/fields.js';
import { UNKNOWN_TYPE } from '../../formats/http.js';
import { requestBodyQuery, requestLookupUrl } from '../../formats/post-query.js';
import { collect } from '../../formats/streams.js';
import { type Address, fullTimestamp, printableUrl, replayPath } from '../../replay/address.js';
import { addArchivedHeaders, CONTENT_POLICY, headerText, httpDate, mementoLinks } from '../../replay/headers.js';
import { findMatch, neighboursOf, openNearest, pagesBeside, withoutLoop } from '../../replay/lookup.js';
import { framePage, missingPage, OWN_POLICY, shownDate } from '../../replay/pages.js';
import { rewriteDocument, treatmentOf } from '../../replay/rewrite/document.js';
import { Links } from '../../replay/rewrite/links.js';
import { VERSION } from '../../version.js';
import { bytesResponse } from './downloads.js';
import type { Visit } from './replay-visit.js';

// How the content origin answers for one capture.

const REQUEST_BODY_LIMIT = 4 * MIB;

type Served = Pick<Download, 'size' | 'stream'> & { type?: string; bytes?: Buffer };

export const pageResponse = (headers: Record<string, string>, html: string, status = 200): Response =>
  new Response(html, {
    status,
    headers: { ...headers, 'content-type': 'text/html; charset=utf-8', 'content-security-policy': OWN_POLICY },
  });

export const wantsPage = ({ req }: Visit['context']): boolean => req.header('accept')?.includes('text/html') ?? false;

export async function missingResponse(
  visit: Visit,
  url: string,
  timestamp?: string,
  cause?: string,
): Promise<Response> {
  const isPage = wantsPage(visit.context) || !visit.context.req.header('referer');
  const offers = isPage ? await pagesBeside(visit.view, url, timestamp) : [];
  return pageResponse(visit.headers, missingPage(visit, url, offers, cause), 404);
}

/** What a browser will do with the answer. It says so only to a secure origin; to others wombat marks its requests. */
function destinationOf({ context: { req } }: Visit): string | undefined {
  return req.header('sec-fetch-dest') ?? (req.header('x-pywb-requested-with') ? 'empty' : undefined);
}

async function lookupUrl({ context: { req } }: Visit, url: string): Promise<string> {
  if (req.method === 'GET' || req.method === 'HEAD') return url;
  const chunks = req.raw.body
    ? sliceStream(req.raw.body as AsyncIterable<Buffer>, 0, REQUEST_BODY_LIMIT + 1)
    : undefined;
  const body = Buffer.concat(chunks ? await collect(chunks) : []);
  if (body.length > REQUEST_BODY_LIMIT) throw new FondsError('too-large', 'A request to replay has at most 4 MiB.');
  return requestLookupUrl(url, req.method, await requestBodyQuery(req.method, req.header('content-type'), body));
}

/** The body as the site sent it, still compressed if it really was. */
async function identityOf(content: Content, headers: Record<string, string>): Promise<Served> {
  const fields = content.payload.http?.fields;
  const coding = fields?.all('content-encoding').join(', ');
  if (!coding) return decodedOf(content);
  const entity = await content.entity();
  const isGzip = coding === 'gzip' && entity.bytes[0] === 0x1f && entity.bytes[1] === 0x8b;
  if (!isGzip && (await content.body()).bytes === entity.bytes) return decodedOf(content);
  headers['content-encoding'] = headerText(coding);
  const bytes = entity.whole ? entity.bytes : undefined;
  return { bytes, size: bytes?.length, stream: (start = 0, end) => rangeOf(entity, start, end) };
}

async function decodedOf(content: Content): Promise<Served> {
  const body = await content.body();
  if (!body.whole) return { ...(await contentDownload(content)), type: undefined };
  return { bytes: body.bytes, size: body.bytes.length, stream: (start = 0, end) => rangeOf(body, start, end) };
}

/** The archived status, unless it cannot be passed on. A partial answer that holds the whole body is a full one. */
function statusOf({ http, item }: Content, size: number | undefined): number {
  const status = http?.status ?? item.status ?? 200;
  if (status === 304) throw new FondsError('not-found', 'The crawler was told only that this had not changed.');
  if (status === 206 && http?.fields.get('content-range') === `bytes 0-${(size ?? 0) - 1}/${size}`) return 200;
  // These two would make a browser ask for a password.
  if (status === 401 || status === 407) return 403;
  return status >= 200 && status <= 599 ? status : 200;
}

async function contentResponse(visit: Visit, address: Address, content: Content): Promise<Response> {
  const { context, headers, root } = visit;
  const { item, http } = content;
  const isIdentity = address.modifier === 'id_' || address.modifier === 'ir_';
  const treatment = await treatmentOf(content, address.modifier, destinationOf(visit));
  if (http) addArchivedHeaders(headers, http.fields);
  if (item.truncated) headers['x-fonds-truncated'] = headerText(item.truncated);
  // A document that was not rewritten must not run, or refresh itself away to the live web. A sandbox would
  // also stop a browser's viewer of PDFs.
  const type = item.mime === UNKNOWN_TYPE ? item.detected : content.contentType;
  const isInert = !treatment && item.mime !== 'application/pdf';
  headers['content-security-policy'] = isInert
    ? `${CONTENT_POLICY}; sandbox allow-same-origin allow-downloads`
    : CONTENT_POLICY;
  headers.etag = `"${item.id}-${treatment ? `${treatment}-${VERSION}` : 'stored'}"`;

  const location = http?.fields.get('location');
  if (item.redirect && location) {
    // Tools want the header as it was archived. A browser would follow it out of the archive.
    const isForTool = address.modifier === 'id_' && !destinationOf(visit) && !wantsPage(context);
    headers.location = isForTool
      ? printableUrl(fieldUrl(location))
      : replayPath(root, { ...address, url: item.redirect });
  }
  const refresh = treatment === 'html' && http?.fields.get('refresh');
  if (refresh) headers.refresh = headerText(new Links(root + address.timestamp, item.url).rewriteRefresh(refresh));
  if (item.status === 200 && context.req.header('if-none-match') === headers.etag)
    return new Response(null, { status: 304, headers });

  const served: Served = treatment
    ? await rewriteDocument(content, treatment, visit, address)
    : await (isIdentity ? identityOf(content, headers) : decodedOf(content));
  headers['content-type'] = headerText(served.type ?? type ?? 'application/octet-stream').slice(0, 500);
  const status = statusOf(content, served.size);
  if (status === 204 || status === 205) return new Response(null, { status, headers });
  if (status === 206) headers['content-range'] = headerText(http?.fields.get('content-range') ?? '');
  const hasRange = status === 200 && context.req.header('range') !== undefined;
  if (served.bytes && !hasRange) {
    if (status === 200) headers['accept-ranges'] = 'bytes';
    headers['content-length'] = String(served.bytes.length);
    return new Response(served.bytes, { status, headers });
  }
  const response = await bytesResponse(
    context.req.raw,
    status === 200 ? served : { stream: served.stream },
    new Headers(headers),
  );
  return status === 200 ? response : new Response(response.body, { status, headers });
}

function timeGateResponse({ headers, root, base }: Visit, address: Address, item: Item): Response {
  const location = new URL(base).origin + replayPath(root, { ...address, timestamp: timestampOf(item.date) });
  return new Response(null, {
    status: item.method ? 307 : 302,
    headers: { ...headers, location, vary: 'accept-datetime', link: mementoLinks(base, address.url) },
  });
}

function acceptedTime({ context }: Visit): string | undefined {
  const header = context.req.header('accept-datetime');
  if (header === undefined) return undefined;
  const timestamp = httpDateTimestamp(header);
  if (!timestamp)
    throw new FondsError('invalid', 'Accept-Datetime must be a date such as Wed, 30 Apr 2008 20:48:26 GMT.');
  return timestamp;
}

/** A memento, the banner round it, or the TimeGate's way to it. */
export async function mementoResponse(visit: Visit, address: Address): Promise<Response> {
  const { context, view, headers, root } = visit;
  const timestamp = address.timestamp ? fullTimestamp(address.timestamp, 'last') : acceptedTime(visit);
  const match = await findMatch(view, await lookupUrl(visit, address.url), timestamp);
  if (!match) return missingResponse(visit, address.url, timestamp);
  if (!address.timestamp) return timeGateResponse(visit, address, match.item);
  try {
    const found =
      match.item.redirect && !match.item.method ? await withoutLoop(view, match.item, timestamp) : match.item;
    const isTop = (destinationOf(visit) ?? 'document') === 'document' && wantsPage(context);
    const isFramed = !address.modifier && isTop && !found.redirect && !found.method;
    const content = isFramed ? undefined : await openNearest(view, new ItemReader(view), found);
    const item = content?.item ?? found;
    headers['memento-datetime'] = httpDate(item.date);
    headers.link = mementoLinks(visit.base, item.url, item, address.modifier);
    headers.vary = address.modifier ? 'sec-fetch-dest' : 'accept, sec-fetch-dest';
    if (match.isFuzzy) headers['x-fonds-match'] = 'fuzzy';
    if ((address.timestamp !== timestampOf(item.date) || match.isFuzzy) && item.url.length < 2000)
      headers['content-location'] = replayPath(root, { ...address, timestamp: timestampOf(item.date), url: item.url });
    if (content) return await contentResponse({ ...visit, headers: { ...headers } }, address, content);
    return pageResponse(headers, framePage(visit, view.collection.title || view.name, address, item));
  } catch (error) {
    if (!(error instanceof FondsError && error.kind === 'not-found')) throw error;
    delete headers['memento-datetime'];
    return missingResponse(visit, address.url, timestamp, error.message);
  }
}

/** What the banner shows of the capture at an address. */
export async function bannerResponse({ view, headers }: Visit, { url, timestamp }: Address): Promise<Response> {
  const time = fullTimestamp(timestamp, 'last');
  const match = await findMatch(view, url, time);
  const item = match?.item.redirect ? await withoutLoop(view, match.item, time) : match?.item;
  const { date } = item ? (await openNearest(view, new ItemReader(view), item)).item : { date: undefined };
  const facts = item && date ? { date, label: shownDate(date), ...(await neighboursOf(view, { ...item, date })) } : {};
  return Response.json(facts, { headers });
}
