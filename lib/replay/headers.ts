import type { Item } from '../archive/item.js';
import { timestampOf } from '../formats/dates.js';
import type { Fields } from '../formats/fields.js';
import { printableUrl, urlInLink } from './address.js';

/** A page may load from, and send to, its own origin alone. */
export const CONTENT_POLICY =
  "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: mediastream:; form-action 'self'; base-uri 'self'";

/** A site's own headers, which its scripts may read, as against those that browsers, proxies or Fonds act on. */
const PASSED =
  /^(?:content-language|content-disposition|x-(?!frame|content-|webkit|xss|dns|robots|accel|sendfile|lighttpd|litespeed|reproxy|amz|fonds|archive|permitted|ua-).+)$/;
/** Proxies refuse a longer head. */
const ARCHIVED_ROOM = 4000;
const LINK_ROOM = 500;

export const headerText = (value: string): string => value.replace(/[^\t -~\x80-\xff]/g, ' ');

/** Adds a capture's headers. Those that would act on the archive's own origin get pywb's prefix. */
export function addArchivedHeaders(headers: Record<string, string>, fields: Fields): void {
  let room = ARCHIVED_ROOM;
  for (const [written, value] of fields.list) {
    const own = written.toLowerCase();
    if (own === 'content-type' || !/^[\w!#$%&'*+.^`|~-]+$/.test(own)) continue;
    const name = PASSED.test(own) ? own : `x-archive-orig-${own}`;
    const size = name.length + value.length + 4;
    if (size > room) headers['x-fonds-headers'] = 'incomplete';
    else {
      room -= size;
      const isList = name in headers && own !== 'content-disposition';
      headers[name] = isList ? `${headers[name]}, ${headerText(value)}` : headerText(value);
    }
  }
}

export const httpDate = (date: string): string => new Date(date).toUTCString();

/** The `Link` header of RFC 7089. `base` is the collection's absolute address. */
export function mementoLinks(base: string, url: string, memento?: Item, modifier = ''): string {
  const original = `<${printableUrl(url)}>; rel="original"`;
  if (url.length > LINK_ROOM) return original;
  const target = urlInLink(url);
  const links = `${original}, <${base}${target}>; rel="timegate", <${base}timemap/link/${target}>; rel="timemap"; type="application/link-format"`;
  return memento
    ? `${links}, <${base}${timestampOf(memento.date)}${modifier}/${target}>; rel="memento"; datetime="${httpDate(memento.date)}"`
    : links;
}

/** The lines of a TimeMap of captures in order of time. Captures of one second have one address, and so one line. */
export async function* timeMap(base: string, url: string, captures: AsyncIterable<Item>): AsyncGenerator<string> {
  const target = urlInLink(url);
  let held: Item | undefined;
  let position = 'first ';
  const line = ({ date, url: own }: Item, rel: string) =>
    `<${base}${timestampOf(date)}/${urlInLink(own)}>; rel="${rel}memento"; datetime="${httpDate(date)}"`;
  for await (const item of captures) {
    if (!held) {
      yield `<${base}timemap/link/${target}>; rel="self"; type="application/link-format"; from="${httpDate(item.date)}",\n`;
      yield `<${base}${target}>; rel="timegate",\n<${printableUrl(url)}>; rel="original",\n`;
    } else if (timestampOf(held.date) !== timestampOf(item.date) || held.url !== item.url) {
      yield `${line(held, position)},\n`;
      position = '';
    }
    held = item;
  }
  if (held) yield `${line(held, `${position}last `)}\n`;
}
