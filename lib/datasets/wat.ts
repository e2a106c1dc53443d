import { type Content, payloadOf } from '../archive/content.js';
import { type Body, bodyFrom } from '../formats/bytes.js';
import { digestOf, indexDigest } from '../formats/digest.js';
import { type Fields, parseHead } from '../formats/fields.js';
import { type Outline, readOutline } from '../formats/html/outline.js';
import { parseRequestHead } from '../formats/http.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import { isHtmlType } from '../formats/sniff.js';
import { once, type RecordFile, type RowContext, text } from './dataset.js';
import { htmlOf } from './pages.js';

const readOutlineOf = async (content: Content, context: RowContext) => readOutline(await htmlOf(content, context));

export const outlineOf = (content: Content, context: RowContext): Promise<Outline> =>
  once(content, context, readOutlineOf);

const sha1Of = async (body: Body) => `sha1:${indexDigest(await digestOf(body, 'sha1'))}`;

/** A field that is repeated has a list of values. */
function byName({ list }: Fields): Record<string, string | string[]> {
  const values: Record<string, string | string[]> = Object.create(null);
  for (const [name, value] of list) {
    const earlier = values[name];
    if (Array.isArray(earlier)) earlier.push(value);
    else values[name] = earlier === undefined ? value : [earlier, value];
  }
  return values;
}

async function messageOf(
  { block, blockLength }: ArchiveRecord,
  { fields, length }: { fields: Fields; length: number },
) {
  return {
    Headers: byName(fields),
    'Headers-Length': String(length),
    'Entity-Length': String(blockLength - length),
    'Entity-Digest': await sha1Of(bodyFrom(block, length)),
  };
}

async function describeBlock(
  record: ArchiveRecord,
  content: Content | undefined,
  context: RowContext,
): Promise<object> {
  const { head, block } = record;
  const type = head.fields.get('content-type') ?? '';
  const isPage = content && head.type !== 'revisit' && isHtmlType(content.item.mime);
  const page = isPage ? { 'HTML-Metadata': await outlineOf(content, context) } : {};
  if (head.type === 'request') {
    const http = parseRequestHead(block.bytes);
    if (!http) return {};
    const message = { Method: http.method, Path: http.target, Version: http.version };
    return { 'HTTP-Request-Metadata': { 'Request-Message': message, ...(await messageOf(record, http)) } };
  }
  const http = head.type === 'response' || head.type === 'revisit' ? payloadOf(record).http : undefined;
  if (http) {
    const message = { Version: http.version, Status: String(http.status), Reason: http.reason };
    return { 'HTTP-Response-Metadata': { 'Response-Message': message, ...(await messageOf(record, http)), ...page } };
  }
  const lines = () =>
    block.bytes
      .toString('utf8', 0, 64 * 1024)
      .trim()
      .split(/\r?\n/);
  if (head.url.startsWith('dns:')) {
    const [date, ...entries] = lines();
    const entryOf = ([Name, TTL, NetClass, Type, ...value]: string[]) => ({
      Name,
      TTL,
      NetClass,
      Type,
      Value: value.join(' '),
    });
    return { 'DNS-Metadata': { Date: date, Entries: entries.map((entry) => entryOf(entry.split(/\s+/))) } };
  }
  if (head.format === 'ARC' && head.type === 'warcinfo') {
    const [version = '', format] = lines();
    const [Major, Minor, ...origin] = version.split(' ');
    return {
      'Filedesc-Metadata': {
        'Major-Version': Major,
        'Minor-Version': Minor,
        Organization: origin.join(' '),
        Format: format,
      },
    };
  }
  const fields =
    /warc-fields|anvl/i.test(type) && parseHead(Buffer.concat([Buffer.from('-\n'), block.bytes]), true)?.fields;
  if (!fields) return page;
  return head.type === 'warcinfo'
    ? { 'WARC-Info-Metadata': byName(fields) }
    : { 'WARC-Metadata-Metadata': { 'Metadata-Records': fields.list.map(([Name, Value]) => ({ Name, Value })) } };
}

function describeHead({ head: { format, fields, bytes, url, date } }: ArchiveRecord): object {
  if (format !== 'ARC')
    return { Format: 'WARC', 'WARC-Header-Length': String(bytes.length), 'WARC-Header-Metadata': byName(fields) };
  return {
    Format: 'ARC',
    'ARC-Header-Length': String(bytes.length),
    'ARC-Header-Metadata': {
      'Target-URI': url,
      'IP-Address': fields.get('warc-ip-address'),
      Date: date?.replace(/\D/g, ''),
      'Content-Type': fields.get('content-type'),
      'Content-Length': fields.get('content-length'),
    },
  };
}

let writer: Promise<typeof import('../formats/records/writer.js')> | undefined;
const loadWriter = () => {
  writer ??= import('../formats/records/writer.js');
  return writer;
};

export const wat: RecordFile = {
  id: 'wat',
  suffix: 'wat',
  title: 'Web archive transformation (WAT)',
  category: 'Collection',
  description: 'A WARC file for each container, with the headers of every record and the links of every page as JSON.',
  columns: [
    text('Container', 'The name of the container, and the offset and stored length of the record'),
    text('Envelope', 'The WARC or ARC header, and under `Payload-Metadata` the digests, HTTP headers and links'),
  ],
  wants: ({ kind }) => kind !== 'file',
  opening: async (name, date) => (await loadWriter()).warcinfo(name, { description: 'WAT' }, date),
  async record(record, input, content, context) {
    const { head, block, blockLength, offset, length } = record;
    // A plain record takes up its head, its block and a few line ends.
    const spare = length - head.bytes.length - blockLength;
    const isCompressed = spare < 0 || spare > 8 || /\.(?:gz|zst)$/i.test(input);
    const description = {
      Container: {
        Filename: input,
        Compressed: isCompressed,
        Offset: String(offset),
        'Gzip-Metadata': isCompressed ? { 'Deflate-Length': String(length) } : undefined,
      },
      Envelope: {
        ...describeHead(record),
        'Payload-Metadata': {
          'Actual-Content-Type': head.fields.get('content-type'),
          'Actual-Content-Length': String(blockLength),
          'Block-Digest': await sha1Of(block),
          ...(await describeBlock(record, content, context)),
        },
      },
    };
    const fields = {
      'WARC-Refers-To': head.fields.get('warc-record-id') ?? `<urn:arc:${encodeURI(input)}:${offset}>`,
      'Content-Type': 'application/json',
    };
    const { warcRecord } = await loadWriter();
    return warcRecord(
      { type: 'metadata', url: head.url || input, date: head.date, fields },
      Buffer.from(JSON.stringify(description)),
      1,
    );
  },
};
