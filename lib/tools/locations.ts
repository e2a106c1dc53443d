import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import querystring from 'node:querystring';
import { FondsError } from '../errors.js';

/** Where a control file says that a file is, or is to go. */
export type Location =
  | { path: string }
  | { url: string }
  | { bucket: string; key: string }
  | { item: string }
  | { upload: string }
  /** An output that stays with the job, under this name. */
  | { kept: string };

/** The machine of someone who may use its files and its network. Through a server there is none. */
export interface Machine {
  /** What relative paths start from. */
  folder: string;
  /** A folder, or an `s3:` or `http(s):` location, that stands for the root of `hdfs:`. */
  hdfsRoot?: string;
}

const SCHEME = /^(file|hdfs|s3[an]?|https?|item|upload):|^([a-z][a-z\d+.-]+):\/\//i;
const BEFORE_NEXT = /[\s,]+(?=\/|\.\.?\/|(?:file|hdfs|s3[an]?|https?):\/|(?:item|upload):\w)/i;

const refuse = (text: string, cause: string) => new FondsError('invalid', `${JSON.stringify(text)} ${cause}.`);

function underHdfsRoot(text: string, machine: Machine): Location {
  const { hdfsRoot } = machine;
  if (!hdfsRoot || /^hdfs:/i.test(hdfsRoot)) throw refuse(text, 'needs a root for hdfs: paths; give --hdfs-root');
  const path = posix.normalize(`/${text.replace(/^hdfs:(?:\/\/[^/]*)?/i, '')}`);
  const written = /^(?:https?|file):/i.test(hdfsRoot) ? path.split('/').map(encodeURIComponent).join('/') : path;
  return locate(hdfsRoot.replace(/\/$/, '') + written, machine);
}

function locate(text: string, machine: Machine | undefined): Location {
  const [, known, unknown] = SCHEME.exec(text) ?? [];
  const scheme = known?.toLowerCase();
  if (text.trim() === '') throw refuse(text, 'is no location');
  if (unknown) throw refuse(text, `has the scheme ${unknown}:, which is not supported`);
  if (scheme === 'item') return { item: text.slice(5) };
  if (scheme === 'upload') return { upload: text.slice(7) };
  if (!machine) throw refuse(text, 'is out of reach: through a server, a control file reads only item: and upload:');
  if (!scheme) return { path: resolve(machine.folder, text) + (text.endsWith('/') ? '/' : '') };
  if (scheme === 'hdfs') return underHdfsRoot(text, machine);
  if (scheme === 'file') {
    // Hadoop leaves ? and # in a name as they are, so this is not parsed as a URL.
    const path = /^file:(?:\/\/(?:localhost)?(?=\/)|(?!\/\/))(.+)$/is.exec(text)?.[1];
    if (!path) throw refuse(text, 'is no path on this machine; write file:///path');
    const decoded = querystring.unescape(path);
    return { path: resolve(machine.folder, decoded) + (decoded.endsWith('/') ? '/' : '') };
  }
  if (scheme.startsWith('http')) {
    if (!URL.canParse(text)) throw refuse(text, 'is no URL');
    return { url: text };
  }
  const [, bucket, key] = /^\w+:\/\/([^/]+)\/(.+)$/s.exec(text) ?? [];
  if (!bucket || !key) throw refuse(text, 'is not of the form s3://bucket/key');
  return { bucket, key };
}

const isThere = (location: Location) => 'path' in location && existsSync(location.path);

/**
 * One value may list several files, with spaces or commas between them; but names hold those too. So a value is one
 * file if there is such a file, and is otherwise split where a location plainly begins, or into files that exist.
 */
export function sourcesOf(value: string, machine: Machine | undefined): Location[] {
  if (!/[\s,]/.test(value)) return [locate(value, machine)];
  const each = (parts: string[]) => parts.filter(Boolean).map((part) => locate(part, machine));
  const plain = each(value.trim().split(BEFORE_NEXT));
  if (!plain.every((location) => 'path' in location)) return plain;
  // Resolving `..` in a whole list would swallow its earlier members.
  const whole = plain.length > 1 && value.includes('/../') ? [] : each([value]);
  const ways = [whole, plain, each(value.trim().split(/\s*,\s*/)), each(value.split(/[\s,]+/))];
  return ways.find((way) => way.length > 0 && way.every(isThere)) ?? (plain.length > 0 ? plain : each([value]));
}

export function targetOf(value: string, machine: Machine | undefined): Location {
  if (!machine) {
    if (SCHEME.test(value) || /^$|^\/|(?:^|\/)\.\.(?:\/|$)|^\.\/?$/.test(value))
      throw refuse(value, 'is out of reach: through a server, an output has a relative name, and stays with the job');
    return { kept: posix.normalize(value) };
  }
  const location = locate(value, machine);
  if ('path' in location || 'bucket' in location) return location;
  throw refuse(value, 'cannot be written to: outputs go to paths and s3: locations');
}

/** Tells two locations apart, in a message too. */
export function nameOfLocation(location: Location): string {
  if ('bucket' in location) return `s3://${location.bucket}/${location.key}`;
  const [kind, text] = Object.entries(location)[0] as [string, string];
  return kind === 'item' || kind === 'upload' ? `${kind}:${text}` : text;
}
