import { Readable } from 'node:stream';
import { create as contentDisposition } from 'content-disposition';
import parseRange from 'range-parser';
import type { Download } from '../../archive/download.js';
import type { ObjectStore } from '../../ports/object-store.js';

/** The one range that a request asks of a body of this size: `[start, end)`. Several ranges get the whole body. */
export function requestedRange(
  request: Request,
  size: number | undefined,
  etag?: string,
): [number, number] | 'unsatisfiable' | undefined {
  const header = request.headers.get('range');
  if (size === undefined || !header || (request.headers.get('if-range') ?? etag) !== etag) return undefined;
  const ranges = parseRange(size, header, { combine: true });
  if (ranges === -1) return 'unsatisfiable';
  return ranges !== -2 && ranges.type === 'bytes' && ranges.length === 1 && ranges[0]
    ? [ranges[0].start, ranges[0].end + 1]
    : undefined;
}

/** Answers with bytes, or with the range of them that was asked for. */
export async function bytesResponse(
  request: Request,
  bytes: Pick<Download, 'size' | 'stream'>,
  headers: Headers,
): Promise<Response> {
  const { size } = bytes;
  const range = requestedRange(request, size, headers.get('etag') ?? undefined);
  if (range === 'unsatisfiable')
    return new Response(null, { status: 416, headers: { 'content-range': `bytes */${size}` } });
  const [start, end] = range ?? [0, size];
  if (end !== undefined) {
    headers.set('accept-ranges', 'bytes');
    headers.set('content-length', String(end - start));
  }
  if (range) headers.set('content-range', `bytes ${start}-${range[1] - 1}/${size}`);
  const status = range ? 206 : 200;
  if (request.method === 'HEAD' || end === 0) return new Response(null, { status, headers });
  // The first chunk is read now, so that a source that has gone away gives an error and not a cut body.
  const chunks = bytes.stream(start, end)[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done || first.value.length === (end ?? -1) - start) {
    await chunks.return?.();
    return new Response(first.value, { status, headers });
  }
  async function* all() {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  return new Response(Readable.toWeb(Readable.from(all(), { objectMode: false })) as ReadableStream, {
    status,
    headers,
  });
}

/** Serves a download so that a browser saves it and never runs it. */
export async function downloadResponse(request: Request, download: Download, objects: ObjectStore): Promise<Response> {
  const type = /^[\w.+-]+\/[\w.+-]+(?:;[ -~]{0,200})?$/.test(download.type)
    ? download.type
    : 'application/octet-stream';
  const disposition = contentDisposition(
    download.name
      .replace(/[\p{Cc}/\\]/gu, '_')
      .slice(-200)
      .toWellFormed(),
  );
  if (download.object && objects.downloadUrl && request.method !== 'HEAD') {
    const location = await objects.downloadUrl(download.object, {
      expiresIn: 60,
      contentType: type,
      contentDisposition: disposition,
    });
    return new Response(null, { status: 307, headers: { location, 'cache-control': 'no-store' } });
  }
  const headers = new Headers({
    'content-type': type,
    'content-disposition': disposition,
    'content-security-policy': "sandbox; default-src 'none'",
    'x-content-type-options': 'nosniff',
    'cache-control': 'private, no-cache',
  });
  if (download.version) headers.set('etag', `"${download.version}"`);
  if (download.version && request.headers.get('if-none-match') === headers.get('etag'))
    return new Response(null, { status: 304, headers });
  return bytesResponse(request, download, headers);
}
