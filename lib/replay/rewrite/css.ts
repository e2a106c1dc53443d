import type { Links } from './links.js';

// Comments and strings are matched too, so that a `url(` within them is left alone. No pattern can fail after its
// opening, which keeps the scan linear.
const STRING = String.raw`"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?`;
const TOKENS = new RegExp(
  String.raw`/\*[^]*?(?:\*/|$)|(url\(\s*)(${STRING}|[^\s)\\]*(?:\\[^][^\s)\\]*| +[^\s)\\]+)*)|(@import|@namespace|image-set\()|${STRING}|[;{}]`,
  'gi',
);

const unescapeCss = (text: string) =>
  text.replace(/\\(?:([\da-f]{1,6})\s?|\n|(.))/gi, (_, hex, character = '') =>
    hex ? String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff)) : character,
  );

const escapeCss = (url: string) =>
  url.replace(/[^!#-&*-;=?-[\]-~]/gu, (character) => `\\${character.codePointAt(0)?.toString(16).padStart(6, '0')} `);

/** `decode` reads a URL of a text that holds one character for each byte. What is put in its place is ASCII. */
export function rewriteCss(css: string, links: Links, decode = (text: string) => text): string {
  if (!/url\(|@import|image-set\(/i.test(css)) return css;
  let rule = '';
  const rewrite = (token: string) => {
    const quote = token[0] === '"' || token[0] === "'" ? token[0] : '';
    const url = unescapeCss(decode(quote ? token.slice(1, token.endsWith(quote) ? -1 : undefined) : token));
    const rewritten = links.rewrite(url, rule === '@import' ? 'cs_' : 'oe_');
    return rewritten === url ? token : quote + escapeCss(rewritten) + quote;
  };
  return css.replace(TOKENS, (token: string, opening?: string, url?: string, keyword?: string, at = 0) => {
    if (keyword || token.length === 1) rule = keyword?.toLowerCase() ?? '';
    else if (rule === '@namespace' || token[0] === '/') return token;
    else if (opening) return opening + rewrite(url ?? '');
    // The string of a `type()` is no URL.
    else if (rule && css.slice(at - 5, at).toLowerCase() !== 'type(') return rewrite(token);
    return token;
  });
}
