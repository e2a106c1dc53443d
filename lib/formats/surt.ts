import { domainToASCII } from 'node:url';
import { percentEncode } from './fields.js';
import { compareText } from './streams.js';

// The rules are pywb's, so that keys and indexes can be exchanged with it. Texts here hold one character a byte.

const toBytes = (text: string): string => (/[^\0-\x7f]/.test(text) ? Buffer.from(text).toString('latin1') : text);

function unescapeRepeatedly(text: string): string {
  if (!text.includes('%')) return text;
  // One pass, looking back after each byte, does the work of any number of rounds.
  const bytes: string[] = [];
  for (const byte of text) {
    bytes.push(byte);
    while (bytes.at(-3) === '%' && /^[\da-f]{2}$/i.test(`${bytes.at(-2)}${bytes.at(-1)}`)) {
      bytes.push(String.fromCharCode(Number.parseInt(bytes.splice(-3).join('').slice(1), 16)));
    }
  }
  return bytes.join('');
}

const escapeOnce = (text: string): string => text.replace(/[^!"$&-~]/g, percentEncode);

// IDNA 2003 mapped these, whereas the URL standard keeps them.
const OLDER_IDNA: Record<string, string> = { ß: 'ss', ς: 'σ', '\u200c': '', '\u200d': '' };

function canonicalHost(written: string): string {
  let host = unescapeRepeatedly(written);
  if (/[\x80-\xff]/.test(host)) {
    const name = Buffer.from(host, 'latin1').toString();
    host = domainToASCII(name.replace(/ß|ς|\u200c|\u200d/g, (letter) => OLDER_IDNA[letter] ?? '')) || host;
  }
  host = host.split('.').filter(Boolean).join('.');
  if (/^[\d.]+$/.test(host)) host = domainToASCII(host) || host;
  return escapeOnce(host)
    .toLowerCase()
    .replace(/^www\d*\./, '');
}

const COOKIELESS_SESSION = /\/\((?:(?:[a-z]\([\da-z]{24}\))+|[\da-z]{24})\)(?=\/[^?]+\.aspx)/;

function canonicalPath(written: string): string {
  const segments: string[] = [];
  for (const segment of unescapeRepeatedly(written).split('/').slice(1)) {
    if (segment === '..' && segments.length > 0) segments.pop();
    else if (segment !== '.') segments.push(segment);
  }
  const path = escapeOnce(`/${segments.filter(Boolean).join('/')}`).toLowerCase();
  return path.includes('.aspx') ? path.replace(COOKIELESS_SESSION, '') : path;
}

const SESSION_IDS = [
  /jsessionid=[\da-z]{32}(?:&|$)/,
  /phpsessid=[\da-z]{32}(?:&|$)/,
  /sid=[\da-z]{32}(?:&|$)/,
  /aspsessionid[a-z]{8}=[a-z]{24}(?:&|$)/,
  /cfid=[^&]+&cftoken=[^&]+(?:&|$)/,
];

function canonicalQuery(written: string): string {
  if (!written) return '';
  const query = SESSION_IDS.reduce(
    (rest, id) => rest.replace(id, ''),
    escapeOnce(unescapeRepeatedly(written)).toLowerCase(),
  );
  // A space sorts before any escaped text, which orders by name first and by value second.
  const byName = (parameter: string) => parameter.replace('=', ' ');
  const sorted = query
    .split('&')
    .sort((a, b) => compareText(byName(a), byName(b)))
    .join('&');
  return sorted && `?${sorted}`;
}

const HAS_SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i;
const PARTS = /^([^:]+):(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/;
/** Most URLs need only their host reversed, and their scheme, `www.` and final slash dropped. */
const NEARLY_CANONICAL = /^https?:\/\/(?:www\d*\.|(?!www\d*\.))((?:[a-z\d-]+\.)+[a-z]+)((?:\/[\w~,-][\w~,.-]*)*)\/?$/i;
const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };

export const withScheme = (url: string): string => (HAS_SCHEME.test(url) ? url : `http://${url.replace(/^\/\//, '')}`);

/** The key under which a URL's captures are filed. It is printable ASCII without spaces. */
export function surt(url: string): string {
  const plain = url.length < 2000 && NEARLY_CANONICAL.exec(url);
  if (plain) return `${plain[1]?.split('.').reverse().join(',')})${plain[2] || '/'}`.toLowerCase();
  const text = toBytes(withScheme(url.trim().replace(/[\t\r\n]/g, '')).replace(/^(https?):\/*/i, '$1://'));
  if (/^(?:filedesc|warcinfo):/.test(text)) return text.replace(/[^!-~]/g, percentEncode);
  const [, writtenScheme = '', authority, path = '', query = ''] = PARTS.exec(text) ?? [];
  const scheme = writtenScheme.toLowerCase();
  if (!authority) {
    const opaque = escapeOnce(unescapeRepeatedly(path)).toLowerCase();
    return `${scheme}:${opaque.replace(/(?<=.)\/$/, '')}${canonicalQuery(query)}`;
  }
  const [, host = '', port = ''] =
    /^(\[.*\]|.*?)(?::(\d*))?$/s.exec(authority.slice(authority.lastIndexOf('@') + 1)) ?? [];
  const labels = canonicalHost(host.replace(/^\[(.*)\]$/, '$1'))
    .split('.')
    .reverse()
    .join(',');
  const shownPort = port && Number(port) !== DEFAULT_PORTS[scheme] ? `:${Number(port)}` : '';
  return `${labels}${shownPort})${canonicalPath(path)}${canonicalQuery(query)}`;
}

/** The start of the keys of all URLs that begin with `url`. Canonicalisation would drop a final `/` or `?`. */
export function surtPrefix(url: string): string {
  const key = surt(url);
  const last = url.trim().at(-1);
  return (last === '/' && !key.endsWith('/') && !key.includes('?')) || (last === '?' && !key.includes('?'))
    ? key + last
    : key;
}

/** The reversed host of a key, without its port: `com,example`. Empty for a URL that has no host. */
export function surtHost(key: string): string {
  const host = /^([^)/?]*)\)/.exec(key)?.[1] ?? '';
  return /^[^:]*:\d+$/.test(host) ? host.slice(0, host.indexOf(':')) : host;
}
