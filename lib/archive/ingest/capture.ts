import { parseWarcDate } from '../../formats/dates.js';
import { algorithmOf, digestOf, normaliseDigest, shortHash } from '../../formats/digest.js';
import { fieldUrl } from '../../formats/fields.js';
import { mediaTypeOf } from '../../formats/http.js';
import type { ArchiveRecord } from '../../formats/records/record.js';
import { surt } from '../../formats/surt.js';
import { Content, isHttpUrl, payloadOf } from '../content.js';
import type { Item } from '../item.js';
import { recordHash } from '../item-rows.js';
import type { ItemReport } from '../text.js';

const ITEM_TYPES = new Set(['response', 'resource', 'revisit', 'continuation']);
/** Longer than any that browsers or crawlers fetch; past it, an item would not fit in a row. */
const URL_LIMIT = 32 * 1024;

function revisitOf({ head: { fields } }: ArchiveRecord, status: number | undefined): Item['revisit'] {
  const url = fields.get('warc-refers-to-target-uri');
  return {
    url: url && fieldUrl(url).slice(0, URL_LIMIT),
    date: parseWarcDate(fields.get('warc-refers-to-date') ?? ''),
    record: fields.get('warc-refers-to')?.slice(0, 1000),
    notModified: status === 304 || fields.get('warc-profile')?.includes('server-not-modified') || undefined,
  };
}

/** The item that a record holds, if it holds one, from its headers alone. */
export function contentOfRecord(
  record: ArchiveRecord,
  collection: string,
  container: string,
  report: ItemReport,
): Content | undefined {
  const { type, url, date, fields } = record.head;
  if (!ITEM_TYPES.has(type)) return undefined;
  if (!url || !date || url.length > URL_LIMIT) {
    if (url.length > URL_LIMIT) report('skipped', `the record's URL is longer than ${URL_LIMIT} characters`);
    else
      report(
        url || type !== 'resource' ? 'damaged' : 'skipped',
        `the record has no ${url ? 'valid date' : 'target URL'}`,
      );
    return undefined;
  }
  const { copy, offset, length } = record;
  const place = `${container} ${copy ?? ''} ${offset}`;
  const ownHash = recordHash(fields.get('warc-record-id') ?? place);
  const payload = type === 'continuation' ? { stored: record.block } : payloadOf(record);
  const { http } = payload;
  // A body with no HTTP head was fetched all the same; a lookup or a crawler's own note was not.
  const impliedStatus =
    type === 'response'
      ? isHttpUrl(url) || /^ftps?:/i.test(url)
      : type === 'resource' && !/^(?:urn|metadata|dns):/i.test(url);
  const item: Item = {
    id: ownHash + shortHash(place, 12),
    collection,
    kind: type === 'continuation' ? 'segment' : 'capture',
    url,
    key: surt(url),
    date,
    status: http?.status ?? (impliedStatus ? 200 : undefined),
    mime: mediaTypeOf(type === 'revisit' && !http ? undefined : payload.contentType),
    size: record.blockLength - (http?.length ?? 0),
    digest: normaliseDigest(fields.get('warc-payload-digest')),
    container,
    copy,
    offset,
    length,
    truncated: record.damaged
      ? 'damaged'
      : type === 'revisit'
        ? undefined
        : fields.get('warc-truncated')?.slice(0, 100),
  };
  const location =
    http && http.status >= 300 && http.status < 400 && http.status !== 304 ? http.fields.get('location') : undefined;
  if (location) item.redirect = URL.parse(fieldUrl(location), url)?.href.slice(0, URL_LIMIT);
  if (type === 'revisit') item.revisit = revisitOf(record, http?.status);
  const number = Number(fields.get('warc-segment-number') ?? (type === 'continuation' ? 2 : 0));
  const isLast = fields.get('warc-segment-total-length') !== undefined;
  if (type === 'continuation')
    item.segment = { of: recordHash(fields.get('warc-segment-origin-id') ?? place), number, isLast };
  else if (number === 1 && !isLast) item.segment = { of: ownHash, number, isLast };
  return new Content(item, payload, record);
}

export async function checkBlockDigest({ head, block, damaged }: ArchiveRecord, report: ItemReport): Promise<boolean> {
  const recorded = normaliseDigest(head.fields.get('warc-block-digest'));
  // wget and wpull give revisits the block digest of the response that they stand for, or that of no bytes.
  if (!recorded || damaged || head.type === 'revisit' || (await digestOf(block, algorithmOf(recorded))) === recorded)
    return true;
  report('damaged', `the ${head.type} record${head.url && ` of ${head.url}`} does not match its block digest`);
  return false;
}

/** Writers disagree about whether chunk framing counts, and a few hash the decoded body, so each is accepted. */
export async function matchesPayloadDigest(content: Content, recorded: string): Promise<boolean> {
  let tried: unknown;
  for (const form of [async () => content.payload.stored, () => content.entity(), () => content.body()]) {
    const body = await form();
    if (body.bytes !== tried && (await digestOf(body, algorithmOf(recorded))) === recorded) return true;
    tried = body.bytes;
  }
  return false;
}
