import { type Body, bodyFrom } from '../formats/bytes.js';
import { decodeText, encodingOfDocument, toUtf8 } from '../formats/charset.js';
import { type Page, readPage } from '../formats/html/page.js';
import { type HttpResponseHead, mediaTypeOf, parseResponseHead } from '../formats/http.js';
import { type DecodedBody, dechunk, decompress } from '../formats/http-body.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import { isHtmlType, isTextType, isXmlType, sniffType } from '../formats/sniff.js';
import type { Item } from './item.js';

/** A payload as it is stored, with the HTTP head that says how it is encoded. */
export interface Payload {
  http?: HttpResponseHead;
  contentType?: string;
  stored: Body;
}

export const isHttpUrl = (url: string): boolean => /^https?:/i.test(url);

export function payloadOf({ head, block }: Pick<ArchiveRecord, 'head' | 'block'>): Payload {
  const recordType = head.fields.get('content-type');
  const holdsHttp = mediaTypeOf(recordType) === 'application/http';
  const http =
    head.type !== 'resource' && (holdsHttp || isHttpUrl(head.url)) ? parseResponseHead(block.bytes) : undefined;
  if (!http) return { contentType: holdsHttp ? undefined : recordType, stored: block };
  return { http, contentType: http.fields.get('content-type'), stored: bodyFrom(block, http.length) };
}

/** An opened item. Each form of it is made when it is first asked for, and only once, however many datasets ask. */
export class Content {
  private entityBody?: Promise<DecodedBody>;
  private decodedBody?: Promise<DecodedBody>;
  private sniffed?: Promise<string>;
  private parsed?: { page: Page; withLinks: boolean };

  constructor(
    readonly item: Item,
    /** For a revisit, that of its original. */
    readonly payload: Payload,
    /** The item's own record. A file has none. */
    readonly record?: ArchiveRecord,
    /** The head to serve: a revisit's own, if it has a usable one. Encodings are always those of `payload`. */
    readonly http = payload.http,
    /** The capture that a revisit's body comes from. */
    readonly original?: Item,
  ) {}

  get contentType(): string | undefined {
    return this.http?.fields.get('content-type') ?? this.payload.contentType;
  }

  /** Without chunk framing, but still compressed if it was sent so. */
  entity(): Promise<DecodedBody> {
    const { http, stored } = this.payload;
    this.entityBody ??= http ? dechunk(http.fields, stored) : Promise.resolve(stored);
    return this.entityBody;
  }

  body(): Promise<DecodedBody> {
    const { http } = this.payload;
    this.decodedBody ??= http ? this.entity().then((entity) => decompress(http.fields, entity)) : this.entity();
    return this.decodedBody;
  }

  /** What went wrong in decoding the body, if it has been decoded and is not known to be incomplete. */
  async fault(): Promise<string | undefined> {
    const fault = this.item.truncated ? undefined : (await this.decodedBody)?.fault;
    return fault && `${this.item.url}: ${fault}`;
  }

  detectedType(): Promise<string> {
    this.sniffed ??= this.item.detected
      ? Promise.resolve(this.item.detected)
      : this.body().then(({ bytes }) => sniffType(bytes));
    return this.sniffed;
  }

  /** A page may lack the tags that would show it, and its server may not say so either. */
  async isHtml(): Promise<boolean> {
    const detected = await this.detectedType();
    return isHtmlType(this.item.mime)
      ? !(await this.isBinary())
      : isHtmlType(detected) && !/^text\/(?:css|javascript)|script|json/.test(this.item.mime);
  }

  /** Bytes of no known format may still be text with stray control characters, or UTF-16 without a mark. */
  async isBinary(): Promise<boolean> {
    const detected = await this.detectedType();
    if (detected !== 'application/octet-stream') return !isTextType(detected);
    const start = await decodeText((await this.body()).bytes.subarray(0, 2048), await this.encoding());
    return (start.match(/[^\P{Cc}\s\0]|\ufffd/gu)?.length ?? 0) > start.length / 50 || !/[\p{L}\p{N}]/u.test(start);
  }

  async encoding(): Promise<string> {
    const { mime } = this.item;
    const detected = await this.detectedType();
    const isMarkup = isHtmlType(mime) || isXmlType(mime) || isHtmlType(detected) || isXmlType(detected);
    return encodingOfDocument((await this.body()).bytes, this.contentType, isMarkup);
  }

  /** The buffered part of the body as text, with any markup. */
  async source(): Promise<string> {
    return decodeText((await this.body()).bytes, await this.encoding());
  }

  /** The buffered part of the body, read as HTML. Binary content gives an empty page. */
  async page(withLinks = true): Promise<Page> {
    if (!this.parsed || (withLinks && !this.parsed.withLinks)) {
      const { bytes } = await this.body();
      const html = (await this.isBinary()) ? bytes.subarray(0, 0) : await toUtf8(bytes, await this.encoding());
      this.parsed = { page: readPage(html, withLinks), withLinks };
    }
    return this.parsed.page;
  }
}
