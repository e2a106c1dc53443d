import type { Content } from '../../archive/content.js';
import type { Download } from '../../archive/download.js';
import { rangeOf } from '../../formats/bytes.js';
import { toUtf8 } from '../../formats/charset.js';
import { timestampOf } from '../../formats/dates.js';
import { charsetOf, UNKNOWN_TYPE } from '../../formats/http.js';
import { isHtmlType } from '../../formats/sniff.js';
import { pathOf } from '../../formats/url.js';
import type { Address } from '../address.js';
import { rewriteCss } from './css.js';
import { asUtf8, attributeText, rewriteHtml } from './html.js';
import { Links } from './links.js';
import { renameCallback, rewriteScriptBytes, type ScriptKind } from './scripts.js';

export type Treatment = 'html' | 'css' | 'playlist' | ScriptKind;

/** Where a collection is being served, as paths that end in `/`. */
export interface Site {
  root: string;
  assets: string;
}

const SCRIPT_MODIFIERS = new Map<string, ScriptKind>([
  ['js_', 'classic'],
  ['esm_', 'module'],
  ['wkr_', 'worker'],
  ['wkrm_', 'module-worker'],
]);
const REWRITING_MODIFIERS = new Set(['', 'mp_', 'if_', 'fr_', 'cs_', 'im_', 'oe_', ...SCRIPT_MODIFIERS.keys()]);

/** For a script that was asked for without a modifier of its own. */
async function guessKind(content: Content): Promise<ScriptKind> {
  const text = (await content.body()).bytes.toString('latin1');
  return /(?:^|[;}])(?:import ?[{*"']|import [\w$]+ from|export ?(?:[{*]|(?:default|const|function|class)\b))/m.test(
    text,
  )
    ? 'module'
    : 'classic';
}

/** How a capture is rewritten, if at all. `destination` is the browser's word for what it will do with it. */
export async function treatmentOf(
  content: Content,
  modifier: string,
  destination = '',
): Promise<Treatment | undefined> {
  const { mime } = content.item;
  // What a script fetches is data to it; wombat steps in when that is put in the page.
  if (!REWRITING_MODIFIERS.has(modifier) || destination === 'empty') return undefined;
  if (mime.endsWith('mpegurl')) return 'playlist';
  if (/^(?:image|audio|video|font)\/|json/.test(mime)) return undefined;
  const looksLikePage = isHtmlType(await content.detectedType());
  const script = SCRIPT_MODIFIERS.get(modifier) ?? (destination === 'script' ? await guessKind(content) : undefined);
  if (mime === 'text/css') return 'css';
  if (isHtmlType(mime) ? looksLikePage || !(script || modifier === 'cs_') : mime === UNKNOWN_TYPE && looksLikePage)
    return looksLikePage || !(await content.isBinary()) ? 'html' : undefined;
  if (modifier === 'cs_') return 'css';
  return script ?? (!destination && /(?:java|ecma)script/.test(mime) ? 'classic' : undefined);
}

async function decoderOf(encoding: string): Promise<(text: string) => string> {
  if (encoding === 'utf-8') return asUtf8;
  const { legacyHookDecode } = await import('@exodus/bytes/encoding.js');
  return (text) => (/[\x80-\xff]/.test(text) ? legacyHookDecode(Buffer.from(text, 'latin1'), encoding) : text);
}

/** The script that starts wombat, with what browser/page.js needs to know. */
function insertFor({ item, http }: Content, { root, assets }: Site, address: Address): string {
  const cookies = (http?.fields.all('set-cookie') ?? []).filter((cookie) => !/;\s*httponly/i.test(cookie));
  const facts = {
    root,
    url: address.url,
    asked: address.timestamp,
    timestamp: timestampOf(item.date),
    seconds: String(Math.floor(Date.parse(item.date) / 1000)),
    cookies: cookies.map((cookie) => cookie.split(';')[0]).join(';'),
  };
  return `<script src="${assets}page.js" data-replay="${attributeText(JSON.stringify(facts))}"${item.method ? '' : ' data-framed=""'}></script>`;
}

/** A capture's body, with all that it refers to led into the archive. */
export async function rewriteDocument(
  content: Content,
  treatment: Treatment,
  site: Site,
  address: Address,
): Promise<Pick<Download, 'type' | 'size' | 'stream'> & { bytes?: Buffer }> {
  const { item } = content;
  const body = await content.body();
  const links = new Links(site.root + address.timestamp, item.url);
  const isMarkup = treatment === 'html';
  let { bytes } = body;
  let encoding =
    isMarkup || treatment === 'css' || bytes[0] === 0xff || bytes[0] === 0xfe ? await content.encoding() : '';
  // Only these give the bytes of ASCII other meanings.
  const isTranscoded = body.whole && /^(?:utf-16|iso-2022)/.test(encoding);
  if (isTranscoded) [bytes, encoding] = [await toUtf8(bytes, encoding), 'utf-8'];

  let mime = item.mime;
  if (isMarkup) {
    let insert = insertFor(content, site, address);
    // `/a` is answered with the capture of `/a/`, whose scripts count on its own folder.
    if (pathOf(item.url) === `${pathOf(address.url)}/` && item.url.length > item.url.indexOf('/', 8) + 1)
      if (!/<base\s[^>]{0,200}href/i.test(bytes.toString('latin1', 0, 1 << 16)))
        insert += `<base href="${attributeText(links.rewrite(item.url, 'mp_'))}"/>`;
    bytes = rewriteHtml(bytes, {
      links,
      assets: site.assets,
      insert,
      isXml: mime.endsWith('xml'),
      decode: await decoderOf(encoding),
    });
    if (mime === UNKNOWN_TYPE) mime = 'text/html';
  } else if (treatment === 'css') {
    bytes = Buffer.from(rewriteCss(bytes.toString('latin1'), links, await decoderOf(encoding)), 'latin1');
    mime = 'text/css';
  } else if (treatment === 'playlist') bytes = Buffer.from(links.rewritePlaylist(bytes.toString()));
  else {
    if (body.whole)
      bytes = rewriteScriptBytes(renameCallback(bytes, item.url, address.url), treatment, links, site.assets);
    if (mime === UNKNOWN_TYPE) mime = 'text/javascript';
  }

  // The insert may push a page's own declaration beyond where browsers look for it.
  const charset = isMarkup || isTranscoded ? encoding : charsetOf(content.contentType);
  return {
    type: charset ? `${mime}; charset=${charset}` : mime,
    ...(body.whole && { bytes, size: bytes.length }),
    async *stream(start, end) {
      yield bytes.subarray(start, end);
      if (!body.whole) yield* rangeOf(body, body.bytes.length);
    },
  };
}
