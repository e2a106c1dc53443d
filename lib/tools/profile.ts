import { SIZE_CLASSES } from '../archive/item.js';
import { type Described, type Observation, VALIDITIES, type Validity } from './observations.js';

export interface FormatCount {
  mime: string;
  puid?: string;
  format?: string;
  version?: string;
  files: number;
  bytes: number;
}

export interface Conflict {
  property: 'mime' | 'puid' | 'version' | 'validity';
  values: { source: string; value: string }[];
  files: number;
  example: string;
}

export interface Profile {
  files: number;
  bytes: number;
  /** Files on which any two sources disagree. */
  disputed: number;
  formats: FormatCount[];
  sizes: { label: string; files: number }[];
  validity: { label: string; files: number }[];
  /** The commonest kinds. */
  conflicts: Conflict[];
}

/** Servers can claim any type, so there is no end to the kinds of conflict. */
const CONFLICTS_KEPT = 500;
const UNKNOWN = 'application/octet-stream';

const SYNONYMS: Record<string, string> = {
  'text/xml': 'application/xml',
  'application/xhtml+xml': 'text/html',
  'application/javascript': 'text/javascript',
  'image/jpg': 'image/jpeg',
  'image/pjpeg': 'image/jpeg',
  'image/vnd.microsoft.icon': 'image/icon',
  'image/ms-bmp': 'image/bmp',
  'text/rtf': 'application/rtf',
  'audio/vnd.wave': 'audio/wav',
  'application/vnd.adobe.flash.movie': 'application/shockwave-flash',
};

function usualType(mime: string): string {
  const type = mime.toLowerCase().replace(/;.*/s, '').trim().replace('/x-', '/');
  return SYNONYMS[type] ?? type;
}

const SAYS_NOTHING = /^(?:application\/(?:octet-stream|unknown|empty)|unknown|unk|n\/a|)$/;

/** A source that says "text" or "XML" does not contradict one that says which kind. */
const includes = (wide: string, narrow: string) =>
  (wide === 'text/plain' && /^text\/|json|script|xml$/.test(narrow)) ||
  (wide === 'application/xml' && narrow.endsWith('+xml')) ||
  (wide === 'application/zip' && /\+zip$|officedocument|opendocument/.test(narrow)) ||
  (wide === 'application/cfb' && /ms-?(?:word|excel|powerpoint)/.test(narrow));

/** Whether two values of a property can both be true. */
const AGREE: Record<Conflict['property'], (a: string, b: string) => boolean> = {
  mime: (first, second) => {
    const [a, b] = [usualType(first), usualType(second)];
    return a === b || SAYS_NOTHING.test(a) || SAYS_NOTHING.test(b) || includes(a, b) || includes(b, a);
  },
  puid: (a, b) => a === b,
  // PDF/A's 1b is not PDF's 1.4, though a file can be both.
  version: (a, b) => a === b || Number(a) === Number(b) || Number.isNaN(Number(a)) !== Number.isNaN(Number(b)),
  validity: (a, b) => (a === 'invalid') === (b === 'invalid'),
};

export function validityOf(observations: Observation[]): Validity {
  const said = new Set(observations.flatMap(({ validity }) => validity ?? []));
  if (said.has('invalid')) return said.size > 1 ? 'disputed' : 'invalid';
  return (['warnings', 'valid', 'readable'] as const).find((each) => said.has(each)) ?? 'not checked';
}

/** Adds up files, or whole profiles, in memory that does not grow with the number of files. */
export class Profiler {
  private readonly totals = { files: 0, bytes: 0, disputed: 0 };
  private readonly formats = new Map<string, FormatCount>();
  private readonly conflicts = new Map<string, Conflict>();
  private readonly sizes = new Map(SIZE_CLASSES.map(([label]) => [label, 0]));
  private readonly validity = new Map<string, number>(VALIDITIES.map((label) => [label, 0]));

  /** The first source to give a property decides it. `served` is the type that the file's server or sender claimed. */
  add({ name = '', size, observations }: Described, served?: string): void {
    const said = (property: keyof Observation) => observations.flatMap((each) => each[property] || []);
    const sources: Observation[] = [...observations, { source: 'declared', mime: served }];
    const conflicts = (['mime', 'puid', 'version', 'validity'] as const).flatMap((property) => {
      const values = sources.flatMap(({ source, [property]: value }) => (value ? [{ source, value }] : []));
      const agree = values.every((a) => values.every((b) => AGREE[property](a.value, b.value)));
      return agree ? [] : [{ property, values, files: 1, example: name }];
    });
    const mime = said('mime').find((each) => each !== UNKNOWN) ?? UNKNOWN;
    const [[puid], [format], [version], bytes] = [said('puid'), said('format'), said('version'), size ?? 0];
    const sizeClass = size === undefined ? undefined : SIZE_CLASSES.find(([, below]) => size < below)?.[0];
    this.merge({
      files: 1,
      bytes,
      disputed: conflicts.length > 0 ? 1 : 0,
      formats: [{ mime, puid, format, version, files: 1, bytes }],
      sizes: [{ label: sizeClass ?? 'unknown', files: 1 }],
      validity: [{ label: validityOf(observations), files: 1 }],
      conflicts,
    });
  }

  merge(profile: Profile): void {
    for (const total of ['files', 'bytes', 'disputed'] as const) this.totals[total] += profile[total];
    for (const list of ['sizes', 'validity'] as const)
      for (const { label, files } of profile[list]) this[list].set(label, (this[list].get(label) ?? 0) + files);
    for (const { files, bytes, ...format } of profile.formats) {
      const key = JSON.stringify([format.mime, format.puid, format.format, format.version]);
      const known = this.formats.get(key) ?? { ...format, files: 0, bytes: 0 };
      this.formats.set(key, { ...known, files: known.files + files, bytes: known.bytes + bytes });
    }
    for (const conflict of profile.conflicts) {
      const key = JSON.stringify([conflict.property, conflict.values]);
      const known = this.conflicts.get(key);
      if (known) known.files += conflict.files;
      else if (this.conflicts.size < 100 * CONFLICTS_KEPT) this.conflicts.set(key, { ...conflict });
    }
  }

  get profile(): Profile {
    const commonestFirst = <T extends { files: number }>(counts: Map<string, T>) =>
      [...counts].sort(([a, x], [b, y]) => y.files - x.files || (a < b ? -1 : 1)).map(([, count]) => count);
    const listed = (counts: Map<string, number>) =>
      [...counts].filter(([, files]) => files > 0).map(([label, files]) => ({ label, files }));
    return {
      ...this.totals,
      formats: commonestFirst(this.formats),
      sizes: listed(this.sizes),
      validity: listed(this.validity),
      conflicts: commonestFirst(this.conflicts).slice(0, CONFLICTS_KEPT),
    };
  }
}
