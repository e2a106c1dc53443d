import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { decodeText } from './charset.js';
import { mailTypeOf } from './mail-type.js';

/** The type of an empty body, as ARCH writes it. */
export const NO_TYPE = 'N/A';

// The control bytes that the WHATWG MIME Sniffing standard takes as a sign of binary data.
const BINARY = /[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]/;
const PROLOGUE = /\s*(?:<\?.*?>|<!--.*?-->|<!doctype\s+(?!html)[^>]*>)/isy;
const HTML_OPENING =
  /^<(?:!doctype\s+html|(?:html|head|body|title|script|meta|link|style|base|iframe|frameset|h[1-6]|div|font|table|center|span|form|img|a|b|br|p)[\s>/])/i;
const XML_ROOTS: Record<string, string> = {
  rss: 'application/rss+xml',
  feed: 'application/atom+xml',
  svg: 'image/svg+xml',
  'rdf:RDF': 'application/rdf+xml',
};

function markupType(start: string): string | undefined {
  let offset = 0;
  for (PROLOGUE.lastIndex = 0; PROLOGUE.test(start); ) offset = PROLOGUE.lastIndex;
  const content = start.slice(offset).trimStart();
  const isXml = /^\s*<\?xml/.test(start);
  const root = /^<([\w:.-]+)/.exec(content)?.[1] ?? '';
  if (Object.hasOwn(XML_ROOTS, root)) return XML_ROOTS[root];
  if (isXml && !/^<(?:!doctype\s+)?html/i.test(content)) return 'application/xml';
  if (
    !HTML_OPENING.test(content) &&
    !/^[^{[]{0,1024}?<(?:!doctype html|html[\s>])/is.test(start) &&
    !content.startsWith('<!--')
  )
    return undefined;
  return /<html\s[^>]*xmlns=["']http:\/\/www\.w3\.org\/1999\/xhtml/.test(start) ? 'application/xhtml+xml' : 'text/html';
}

/** The media type that the bytes themselves show, under the names that Apache Tika uses. */
export async function sniffType(bytes: Buffer): Promise<string> {
  if (bytes.length === 0) return NO_TYPE;
  const marked = getBOMEncoding(bytes);
  const start = marked ? await decodeText(bytes.subarray(0, 4096), marked) : bytes.toString('latin1', 0, 2048);
  // Mail and MHTML may hold markup in their first lines.
  const mail = /^[A-Z]/i.test(start) && mailTypeOf(marked ? start : bytes.toString('latin1', 0, 8192));
  if (mail) return mail;
  const isText = !BINARY.test(start.slice(0, 512));
  if (isText && !/^\s*(?:%PDF-|%!|\{\\rtf)/.test(start)) return markupType(start) ?? 'text/plain';
  const { binaryType } = await import('./sniff-binary.js');
  return (
    (await binaryType(bytes)) ??
    markupType(start.replaceAll('\0', '')) ??
    (isText ? 'text/plain' : 'application/octet-stream')
  );
}

export const isHtmlType = (type: string): boolean => type === 'text/html' || type === 'application/xhtml+xml';

export const isXmlType = (type: string): boolean => /[/+]xml$/.test(type);

/** Whether a type that `sniffType` gave is some kind of text. */
export const isTextType = (type: string): boolean =>
  type.startsWith('text/') || isXmlType(type) || /^(?:message\/|multipart\/|application\/mbox$)/.test(type);
