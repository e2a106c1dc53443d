import { type CaptureQuery, MATCH_TYPES, matchOf } from '../archive/captures.js';
import { FondsError, messageOf } from '../errors.js';
import { cdxjLine } from '../formats/cdxj.js';
import { fullTimestamp, parseSpan, URL_LIMIT } from './address.js';

/** A line of the index, by pywb's names for its fields. */
export type CdxRow = { urlkey: string; timestamp: string } & Record<string, string | undefined>;

export const CDX_OUTPUTS = ['cdxj', 'json', 'text', 'link'] as const;

export interface CdxQuery extends CaptureQuery {
  closest?: string;
  filters: ((row: CdxRow) => boolean)[];
  /** Of neighbouring rows for which one of these gives the same text, only the first is kept. */
  collapses: ((row: CdxRow) => string)[];
  offset: number;
  limit: number;
  fields?: string[];
  output: (typeof CDX_OUTPUTS)[number];
  showResumeKey: boolean;
  resolveRevisits: boolean;
}

const ALIASES: Record<string, string> = {
  key: 'urlkey',
  original: 'url',
  mimetype: 'mime',
  statuscode: 'status',
  compressedsize: 'length',
};
const FIELDS = `urlkey timestamp url mime status digest redirect robotflags length offset filename method requestBody
  orig.length orig.offset orig.filename`.split(/\s+/);
/** Clients send these to other servers; they change nothing here. */
const IGNORED = 'allowFuzzy pageSize gzip fastLatest _';
const PARAMETERS = new Set(
  `url matchType from from_ts to sort reverse closest filter collapse collapseTime offset limit fl fields output
  showResumeKey resumeKey resolveRevisits page showNumPages ${IGNORED}`.split(/\s+/),
);
const PATTERN_LIMIT = 1000;
const PROGRAM_LIMIT = 2000;
const CONDITION_LIMIT = 20;

const invalid = (parameter: string, fault: string) =>
  new FondsError('invalid', `${parameter.slice(0, 100)}: ${fault}`, parameter.slice(0, 100));

function fieldNamed(written: string, parameter: string): string {
  const name = Object.hasOwn(ALIASES, written) ? (ALIASES[written] as string) : written;
  if (!FIELDS.includes(name)) throw invalid(parameter, `the fields are ${FIELDS.join(', ')}.`);
  return name;
}

export function wholeNumber(text: string | null | undefined, parameter: string): number | undefined {
  if (text && !/^\d{1,15}$/.test(text)) throw invalid(parameter, 'it must be a whole number.');
  return text ? Number(text) : undefined;
}

function choice<T extends string>(text: string | null, parameter: string, choices: readonly T[]): T | undefined {
  if (text && !choices.includes(text as T)) throw invalid(parameter, `it must be one of ${choices.join(', ')}.`);
  return (text as T) || undefined;
}

export function cdxjOf({ urlkey, timestamp, ...fields }: CdxRow): string {
  return cdxjLine(urlkey, timestamp.replace(/(....)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:'), fields);
}

/** RE2 takes time in proportion to the text, whatever the pattern. */
async function startsLike(pattern: string): Promise<(text: string) => boolean> {
  const { RE2JS } = await import('re2js');
  try {
    const compiled = RE2JS.compile(pattern);
    if (compiled.programSize() > PROGRAM_LIMIT) throw new Error('it is too complex');
    return (text) => compiled.matcher(text).lookingAt();
  } catch (error) {
    throw invalid('filter', `the pattern cannot be used: ${messageOf(error)}`);
  }
}

/** `[!][=|~][field:]text`: holds the text, is the text, or begins as the pattern says. Without a field, the whole line. */
async function parseFilter(written: string): Promise<(row: CdxRow) => boolean> {
  if (written.length > PATTERN_LIMIT) throw invalid('filter', `it has at most ${PATTERN_LIMIT} characters.`);
  const [, not, kind, name, text = ''] = /^(!?)([=~]?)(?:([\w.]+):)?(.*)$/s.exec(written) ?? [];
  const field = name && fieldNamed(name, 'filter');
  const test =
    kind === '~' ? await startsLike(text) : (value: string) => (kind ? value === text : value.includes(text));
  return (row) => test(field ? (row[field] ?? '') : cdxjOf(row)) !== Boolean(not);
}

function parseCollapse(written: string): (row: CdxRow) => string {
  const [name = '', length] = written.split(':');
  const [field, end] = [fieldNamed(name, 'collapse'), wholeNumber(length, 'collapse')];
  return (row) => (row[field] ?? '').slice(0, end);
}

export const resumeKeyOf = (sort: string): string => Buffer.from(sort).toString('base64url');

export function parseResumeKey(text: string): string {
  const sort = Buffer.from(text, 'base64url').toString();
  if (!/^[!-~]{1,940} \d{14}[\d.]{0,10} [\w-]{1,40}$/.test(sort))
    throw invalid('resumeKey', 'it is not one that this server gave.');
  return sort;
}

/** The parameters of the CDX server, in pywb's dialect, with the Internet Archive's collapsing and resume keys. */
export async function parseCdxQuery(parameters: URLSearchParams): Promise<CdxQuery> {
  for (const name of parameters.keys()) if (!PARAMETERS.has(name)) throw invalid(name, 'there is no such parameter.');
  const get = (name: string) => parameters.get(name);
  const isSet = (name: string) =>
    /^(?:true|1)$/.test(choice(get(name)?.toLowerCase() ?? null, name, ['true', 'false', '1', '0']) ?? '');
  const all = (name: string) => {
    const values = parameters.getAll(name).filter(Boolean);
    if (values.length > CONDITION_LIMIT) throw invalid(name, `it can be given at most ${CONDITION_LIMIT} times.`);
    return values;
  };
  const url = get('url')?.trim();
  if (!url || url.length > URL_LIMIT) throw invalid('url', `it is needed, and has at most ${URL_LIMIT} characters.`);
  const [closest, resumeKey] = [get('closest'), get('resumeKey')];
  const showResumeKey = isSet('showResumeKey');
  if (closest && (resumeKey || showResumeKey)) throw invalid('closest', 'this order has no resume keys.');
  const collapses = all('collapse').map(parseCollapse);
  const digits = wholeNumber(get('collapseTime'), 'collapseTime');
  if (digits) collapses.push((row) => `${row.timestamp.slice(0, digits)} ${row.status}`);
  const asked = choice(get('matchType'), 'matchType', MATCH_TYPES);
  return {
    url,
    match: matchOf({ url, match: asked }),
    reverse:
      (choice(get('sort'), 'sort', ['reverse', 'closest', 'default']) === 'reverse' || isSet('reverse')) && !closest,
    after: resumeKey ? parseResumeKey(resumeKey) : undefined,
    period: parseSpan(get('from') || get('from_ts'), get('to')),
    closest: closest ? fullTimestamp(closest, 'last', 'closest') : undefined,
    filters: await Promise.all(all('filter').map(parseFilter)),
    collapses,
    offset: wholeNumber(get('offset'), 'offset') ?? 0,
    // All is on the first page.
    limit: wholeNumber(get('page'), 'page') ? 0 : (wholeNumber(get('limit'), 'limit') ?? Infinity),
    fields: (get('fl') || get('fields') || undefined)?.split(',', 50).map((name) => fieldNamed(name.trim(), 'fl')),
    output: choice(get('output'), 'output', CDX_OUTPUTS) ?? 'cdxj',
    showResumeKey,
    resolveRevisits: isSet('resolveRevisits'),
  };
}
