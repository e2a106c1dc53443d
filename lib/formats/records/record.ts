import type { Body } from '../bytes.js';
import { dateOfTimestamp, parseWarcDate } from '../dates.js';
import { type Field, Fields, fieldUrl, parseHead } from '../fields.js';

export interface RecordHead {
  /** `WARC/1.0` and the like, or `ARC`. */
  format: string;
  /** For ARC, the WARC fields that its line corresponds to. */
  fields: Fields;
  /** In lower case. ARC's `filedesc` is a `warcinfo`, and its other records are `response`s. */
  type: string;
  /** Empty if the record has no target. */
  url: string;
  date: string | undefined;
  /** The head as it was written. */
  bytes: Buffer;
  /** NaN if the head states none. */
  declaredLength: number;
}

export interface ArchiveRecord {
  head: RecordHead;
  block: Body;
  blockLength: number;
  /** Where the record is stored, in compressed bytes if it is compressed. */
  offset: number;
  length: number;
  /** The name of the seekable copy that `offset` counts in, if the original cannot be read by range. */
  copy?: string;
  /** The block is cut short, or its extent had to be guessed. The cause has been reported. */
  damaged?: boolean;
}

export type DamageReport = (offset: number, cause: string) => void;

const WARC_LINE = String.raw`WARC\/[01]\.\d\d?[ \t\r]{0,8}\n`;
// URLs and types may hold spaces, so the address and the date are the anchors.
const ARC_LINE = String.raw`([A-Za-z][\w+.-]{0,20}:[^\n]{0,16384}?) ([\da-fA-F.:]{1,45}|-|unknown)? (\d{8,17}) ([^\n]{0,4096}?) ?(?<= )(\d{1,15})[ \t]*\r?\n`;
const WARC_START = new RegExp(`^${WARC_LINE}`);
const ARC_START = new RegExp(`^${ARC_LINE}`);
const ARC_2_FIELDS = / (?:\d{1,3}|-) \S+ \S+ (?:\d+|-) \S+$/;

/** The longest first line of a record. */
export const LINE_LIMIT = 24 * 1024;

/** Matches wherever a record of this format may begin. */
export const recordStarts = (format: string): RegExp =>
  format === 'ARC' ? new RegExp(`(?<=\\n)${ARC_LINE}`, 'g') : new RegExp(WARC_LINE, 'g');

function parseWarcHead(bytes: Buffer): RecordHead | undefined {
  const head = parseHead(bytes);
  const type = head?.fields.get('warc-type');
  // A head that was cut short runs into the next record's, and then has two types.
  if (!head || !type || head.fields.all('warc-type').length > 1) return undefined;
  const { fields } = head;
  const length = fields.get('content-length') ?? '';
  return {
    format: head.firstLine,
    fields,
    type: type.toLowerCase(),
    url: fieldUrl(fields.get('warc-target-uri') ?? ''),
    date: parseWarcDate(fields.get('warc-date') ?? ''),
    bytes: bytes.subarray(0, head.length),
    declaredLength: /^\d{1,15}$/.test(length) ? Number(length) : Number.NaN,
  };
}

function parseArcHead(bytes: Buffer): RecordHead | undefined {
  const lineEnd = bytes.subarray(0, LINE_LIMIT).indexOf(10);
  const line = ARC_START.exec(bytes.toString('latin1', 0, lineEnd + 1));
  if (!line) return undefined;
  const [, target = '', address = '', timestamp = '', rest = '', length = ''] = line;
  const type = target.startsWith('filedesc:') ? 'warcinfo' : 'response';
  const date = dateOfTimestamp(timestamp);
  const list: Field[] = [
    ['WARC-Type', type],
    ['WARC-Target-URI', target],
    ['WARC-Date', date ?? timestamp],
    ['WARC-IP-Address', address],
    ['Content-Type', rest.replace(ARC_2_FIELDS, '')],
    ['Content-Length', length],
  ];
  const head = bytes.subarray(0, lineEnd + 1);
  return {
    format: 'ARC',
    fields: new Fields(list),
    type,
    url: fieldUrl(target),
    date,
    bytes: head,
    declaredLength: Number(length),
  };
}

export const opensWarcRecord = (bytes: Buffer): boolean =>
  bytes[0] === 87 && WARC_START.test(bytes.toString('latin1', 0, 24));

/** The head of the WARC or ARC record that the bytes begin with. */
export const parseRecordHead = (bytes: Buffer): RecordHead | undefined =>
  opensWarcRecord(bytes) ? parseWarcHead(bytes) : parseArcHead(bytes);

/** The first offset from `start` on that holds no line end, blank or NUL. */
export function skipPadding(bytes: Buffer, start = 0): number {
  let index = start;
  for (let byte = bytes[index]; byte === 13 || byte === 10 || byte === 0 || byte === 32; byte = bytes[index]) index++;
  return index;
}
