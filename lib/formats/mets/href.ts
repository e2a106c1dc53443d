import { pathText } from '../file-names.js';

/** A path as a relative URL. Every byte but letters, digits, `-._~` and `/` is escaped, so no reader can mistake it. */
export const hrefOf = (path: string | Buffer): string =>
  Buffer.from(path)
    .toString('latin1')
    .replace(/[^\w.~/-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);

function unescaped(href: string): string {
  if (!href.includes('%')) return href;
  const bytes = Buffer.from(href)
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return pathText(Buffer.from(bytes, 'latin1'));
}

/** Whether an href names something on another machine. */
export const isRemote = (href: string): boolean => /^(?!file:)(?:[a-z][a-z\d+.-]+:\/\/|urn:)/i.test(href);

/**
 * The paths that an href may mean, the correct reading first. Some writers escape nothing, and some write a space as
 * a web form does.
 */
export function readingsOf(href: string): string[] {
  const path = href.replace(/^file:(?:\/\/)?/i, '');
  return /[%+]/.test(path) ? [...new Set([unescaped(path), path, unescaped(path.replaceAll('+', ' '))])] : [path];
}
