import { getDomain } from 'tldts';

/** Characters that the URL standard leaves as they are in a path, a query and a fragment alike; and no dot segment. */
const SEGMENT = String.raw`(?!\.|%2[eE])[\w!#$%&()*+,\-.:;=?@~]*`;
const PLAIN_HOST = String.raw`(?:(?!xn--)[a-z\d_-]+\.)*(?!xn--)[a-z][a-z\d-]*`;
const PLAIN_ABSOLUTE = new RegExp(`^https?://${PLAIN_HOST}(?:/${SEGMENT})*$`);
const PLAIN_REFERENCE = new RegExp(`^${SEGMENT}(?:/${SEGMENT})*$`);
/** Past this length the patterns could run out of stack. */
const PLAIN_LIMIT = 4096;
const PLAIN_HOST_OF = new RegExp(`^https?://(${PLAIN_HOST})(?:/|$)`);

const parse = (url: string, base?: string): URL | null => URL.parse(url, base);

/**
 * Makes a page's links absolute by the WHATWG URL standard, except that a bare origin keeps its spelling
 * (`http://example.com`). Most links are already in normal form, and skip the parser.
 */
export class LinkResolver {
  private readonly base: string | undefined;
  private readonly origin: string | undefined;
  private readonly scheme: string = '';
  private readonly folder: string = '';

  constructor(pageUrl: string, baseHref?: string) {
    const page = parse(pageUrl);
    const declared = baseHref === undefined ? null : parse(baseHref, page?.href);
    const base = declared && declared.protocol !== 'data:' && declared.protocol !== 'javascript:' ? declared : page;
    if (!base) return;
    base.hash = '';
    this.base = base.href;
    if (base.protocol.startsWith('http') && base.href.startsWith(`${base.origin}/`)) {
      this.origin = base.origin;
      this.scheme = base.protocol;
      this.folder = base.origin + base.pathname.slice(0, base.pathname.lastIndexOf('/') + 1);
    }
  }

  /** Empty if the reference is no URL. */
  resolve(reference: string): string {
    if (reference.length < PLAIN_LIMIT) {
      if (PLAIN_ABSOLUTE.test(reference)) return reference;
      if (this.origin && PLAIN_REFERENCE.test(reference)) {
        const first = reference[0];
        if (first === '#') return this.base + reference;
        if (first === '/' && reference[1] !== '/') return this.origin + reference;
        if (first === '/' && PLAIN_ABSOLUTE.test(this.scheme + reference)) return this.scheme + reference;
        if (first && first !== '/' && first !== '?' && !reference.includes(':')) return this.folder + reference;
      }
    }
    return parse(reference, this.base)?.href ?? '';
  }
}

/** The host in lower case and punycode. Empty if the URL has none. */
export const hostOf = (url: string): string =>
  PLAIN_HOST_OF.exec(url.slice(0, PLAIN_LIMIT))?.[1] ?? parse(url)?.hostname.toLowerCase().replace(/\.$/, '') ?? '';

/** By host, and by origin. */
const domains = new Map<string, string>();

function remembered(key: string, find: (key: string) => string): string {
  let domain = domains.get(key);
  if (domain === undefined) {
    // A slice of a longer text would keep all of that in memory.
    const own = Buffer.from(key).toString();
    domain = find(own);
    if (domains.size >= 50_000) domains.clear();
    if (key.length < 300) domains.set(own, domain);
  }
  return domain;
}

function lookUpDomain(host: string): string {
  const bare = host.replace(/^www\.(?=.*\.)/, '');
  return getDomain(bare, { allowPrivateDomains: true, extractHostname: false }) ?? bare;
}

/** The registrable domain of a host by the bundled Public Suffix List, private section included. */
export const domainOfHost = (host: string): string => remembered(host, lookUpDomain);

export const domainOf = (url: string): string => domainOfHost(hostOf(url));

/** The distinct domains of absolute URLs. Neighbouring links mostly share their origin, which is looked up once. */
export function domainsOf(urls: readonly string[]): Set<string> {
  const { indexOf, slice } = String.prototype;
  const found = new Set<string>();
  let last = '';
  for (const url of urls) {
    const origin = slice.call(url, 0, indexOf.call(url, '/', 'https://'.length) + 1);
    if (origin === '') found.add(domainOf(url));
    else if (origin !== last) found.add(remembered(origin, domainOf));
    last = origin;
  }
  found.delete('');
  return found;
}

/** The path of a URL, as written. */
export const pathOf = (url: string): string => /^(?:[a-z][a-z\d+.-]*:(?:\/\/[^/?#]*)?)?([^?#]*)/i.exec(url)?.[1] ?? '';
