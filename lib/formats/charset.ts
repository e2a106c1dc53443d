import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { Token, Tokeniser } from './html/tokeniser.js';
import { charsetOf } from './http.js';

const encodingOf = (label: string | undefined): string | undefined => {
  const encoding = label && normalizeEncoding(label);
  return encoding && encoding !== 'replacement' ? encoding : undefined;
};

function declaredWithin(start: Buffer): string | undefined {
  const tokens = new Tokeniser(start);
  for (let token = tokens.next(); token !== Token.End; token = tokens.next()) {
    if (token !== Token.StartTag || tokens.tag.name !== 'meta') continue;
    const isPragma = tokens.attribute('http-equiv')?.toLowerCase() === 'content-type';
    const encoding = encodingOf(
      tokens.attribute('charset') ?? (isPragma ? charsetOf(tokens.attribute('content')) : undefined),
    );
    if (encoding) return encoding;
  }
  return encodingOf(/^\s*<\?xml[^>]*encoding=["']([\w.:-]+)/.exec(tokens.written(0, 1024))?.[1]);
}

function declaredInMarkup(bytes: Buffer): string | undefined {
  // Browsers look beyond the first kilobyte only when they must.
  const encoding = declaredWithin(bytes.subarray(0, 1024)) ?? declaredWithin(bytes.subarray(0, 64 * 1024));
  // A declaration that could be read as ASCII is not in UTF-16.
  return encoding?.startsWith('utf-16') ? 'utf-8' : encoding;
}

async function guess(bytes: Buffer): Promise<string> {
  if (bytes[0] === 0 && bytes[1] && bytes[2] === 0 && bytes[3]) return 'utf-16be';
  if (bytes[0] && bytes[1] === 0 && bytes[2] && bytes[3] === 0) return 'utf-16le';
  // The last character may have been cut.
  if ([0, 1, 2, 3].some((cut) => isUtf8(bytes.subarray(0, bytes.length - cut)) && (cut === 0 || bytes.length > 1024)))
    return 'utf-8';
  const text = Buffer.from(bytes.toString('latin1', 0, 128 * 1024).replace(/<[^<>]*>/g, ' '), 'latin1');
  const [best] = (await import('chardet')).default.analyse(text);
  // Statistics tell scripts apart well, but the Latin code pages poorly.
  const isLatin = /^(?:ISO-8859-[129]|windows-125[0247]|UTF|ASCII)/.test(best?.name ?? '');
  return (best && !isLatin && best.confidence > 20 && encodingOf(best.name)) || 'windows-1252';
}

/** The encoding of an archived text: by its byte-order mark, its Content-Type, its own markup, or else a guess. */
export async function encodingOfDocument(
  bytes: Buffer,
  contentType: string | undefined,
  isMarkup: boolean,
): Promise<string> {
  return (
    getBOMEncoding(bytes) ??
    encodingOf(charsetOf(contentType)) ??
    (isMarkup ? declaredInMarkup(bytes) : undefined) ??
    guess(bytes)
  );
}

/** The tables of the East Asian encodings are large, and loaded only for them. */
export async function decodeText(bytes: Buffer, encoding: string): Promise<string> {
  const { legacyHookDecode } = await (/^(?:utf|windows|iso-8859)-/.test(encoding)
    ? import('@exodus/bytes/encoding-lite.js')
    : import('@exodus/bytes/encoding.js'));
  return legacyHookDecode(bytes, encoding);
}

/** The text as valid UTF-8 without a byte-order mark; the same bytes when they already are. */
export async function toUtf8(bytes: Buffer, encoding: string): Promise<Buffer> {
  if (encoding !== 'utf-8' || !isUtf8(bytes)) return Buffer.from(await decodeText(bytes, encoding));
  return getBOMEncoding(bytes) ? bytes.subarray(3) : bytes;
}
