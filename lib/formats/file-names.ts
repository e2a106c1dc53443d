import { isUtf8 } from 'node:buffer';
import { windows1252toString } from '@exodus/bytes/single-byte.js';

/** A path as text. Each name in it is read as UTF-8 if it is that, and else as Windows-1252, which maps every byte. */
export function pathText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const names = bytes.toString('latin1').split('/');
  return names
    .map((name) => Buffer.from(name, 'latin1'))
    .map((name) => (isUtf8(name) ? name.toString() : windows1252toString(name)))
    .join('/');
}

/** Whether a path, on any system, could name something outside the folder that it is relative to. */
export const leavesFolder = (path: string): boolean => /^[/\\]|^[a-z]:[/\\]|(?:^|[/\\])\.\.(?:[/\\]|$)/i.test(path);

/** Without empty names and `.`, which name no folder of their own. */
export const tidyPath = (path: string): string =>
  /(?:^|\/)\.?(?:\/|$)/.test(path)
    ? path
        .split('/')
        .filter((name) => name !== '' && name !== '.')
        .join('/')
    : path;

/** What desktops leave beside their users' files. */
export const isDesktopLitter = (path: string): boolean =>
  /(?:^|\/)(?:__MACOSX(?:\/|$)|(?:\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$)/i.test(path);
