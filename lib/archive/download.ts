import querystring from 'node:querystring';
import { type ByteSource, chunksOf, rangeOf } from '../formats/bytes.js';
import { UNKNOWN_TYPE } from '../formats/http.js';
import { pathOf } from '../formats/url.js';
import type { ObjectStore } from '../ports/object-store.js';
import type { Content } from './content.js';
import { openObject } from './sources.js';

/** Bytes for a user to take away. */
export interface Download {
  name: string;
  type: string;
  /** Without a size, no range can be asked for. */
  size?: number;
  /** Changes whenever the bytes do. */
  version?: string;
  /** The object that holds exactly these bytes, so that a host can hand it out directly. */
  object?: string;
  stream(start?: number, end?: number): AsyncIterable<Buffer>;
}

export const sourceDownload = (source: ByteSource, details: Omit<Download, 'size' | 'stream'>): Download => ({
  ...details,
  size: source.size,
  stream: (start, end) => chunksOf(source, start, end),
});

export async function objectDownload(
  objects: ObjectStore,
  key: string,
  details: Pick<Download, 'name' | 'type' | 'version'>,
): Promise<Download> {
  const { size } = await openObject(objects, key);
  return {
    ...details,
    object: key,
    size,
    stream: (offset = 0, end = size) => objects.stream(key, { offset, length: end - offset }),
  };
}

/** An item's decoded body. */
export async function contentDownload(content: Content): Promise<Download> {
  const { item, payload, original } = content;
  const body = await content.body();
  const isAsStored = body.bytes === payload.stored.bytes && !(original ?? item).segment;
  return {
    name: querystring.unescape(pathOf(item.url).split('/').at(-1) ?? '') || 'index',
    type: item.mime === UNKNOWN_TYPE ? 'application/octet-stream' : (content.contentType ?? item.mime),
    size: body.whole ? body.bytes.length : isAsStored ? item.size : undefined,
    version: item.id,
    stream: (start = 0, end) => rangeOf(body, start, end),
  };
}
