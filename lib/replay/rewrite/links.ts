import { LinkResolver } from '../../formats/url.js';
import { gatewaySafe } from '../address.js';

const ARCHIVABLE = /^(?:https?|ftp):/i;

/** Turns the references of one document into paths within the archive, at the time that the reader asked for. */
export class Links {
  private resolver: LinkResolver;

  constructor(
    /** `/{collection}/{timestamp}` */
    readonly prefix: string,
    public base: string,
  ) {
    this.resolver = new LinkResolver(base);
  }

  /** Applies a `<base href>`. */
  rebase(href: string): void {
    const base = this.resolver.resolve(href.trim());
    if (!ARCHIVABLE.test(base)) return;
    this.base = base;
    this.resolver = new LinkResolver(base);
  }

  /** Gives the reference itself if it leads nowhere else, or to nothing that an archive holds. */
  rewrite(reference: string, modifier: string): string {
    const written = reference.trim();
    if (written === '' || written[0] === '#' || written.startsWith('data:')) return reference;
    // A browser encodes a query in the page's own charset, so that part is left to it.
    const query = /^[^#?]*\?(?=.*[^\0-\x7f])/s.exec(written)?.[0].length ?? written.length;
    const url = this.resolver.resolve(written.slice(0, query));
    if (!ARCHIVABLE.test(url)) return reference;
    return `${this.prefix}${modifier}/${gatewaySafe(url + written.slice(query))}`;
  }

  /** A `srcset`: a URL runs to white space, less any final commas, and its descriptors to the next comma. */
  rewriteSet(candidates: string): string {
    return candidates.replace(/([^\s,](?:\S*[^\s,])?)([^,]*)/g, (_, url, rest) => this.rewrite(url, 'im_') + rest);
  }

  /** A `Refresh` header or pragma. */
  rewriteRefresh(value: string): string {
    const [, delay, quote, rest] = /^(\s*[\d.]+[\s;,]+)(?:url\s*=\s*)?(["']?)(.+)$/is.exec(value) ?? [];
    if (rest === undefined) return value;
    return `${Number.parseInt(delay ?? '', 10) || 0}; url=${this.rewrite(quote ? (rest.split(quote)[0] ?? '') : rest, 'mp_')}`;
  }

  /** An HLS playlist. */
  rewritePlaylist(text: string): string {
    return text.replace(/^[^#\s].*|(?<=\bURI=")[^"\n]*/gm, (url) => this.rewrite(url, 'oe_'));
  }
}
