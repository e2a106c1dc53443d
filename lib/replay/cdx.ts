import { setImmediate as letOthersRun } from 'node:timers/promises';
import { byDistanceFrom, indexFields, listCaptures, nearestCaptures } from '../archive/captures.js';
import type { Item } from '../archive/item.js';
import { ItemReader, UnreadableItem } from '../archive/item-reader.js';
import { captureSort } from '../archive/item-rows.js';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { timestampOf } from '../formats/dates.js';
import { collect } from '../formats/streams.js';
import { surt } from '../formats/surt.js';
import { type CdxQuery, type CdxRow, cdxjOf, resumeKeyOf } from './cdx-query.js';
import { fileNameOf } from './files.js';
import { timeMap } from './headers.js';

export interface CdxEntry {
  item: Item;
  row: CdxRow;
  /** The last capture before this one, shown or not: a query resumed after it begins with this entry. */
  previous?: Item;
}

/** The most captures that are put in order of distance in memory. */
const SORT_LIMIT = 20_000;
/** A local store never waits, so a long scan gives way after this many milliseconds. */
const TURN = 10;

async function resolveRevisit(view: View, item: Item, row: CdxRow): Promise<void> {
  const find = () =>
    new ItemReader(view)
      .originalOf(item)
      .catch((error) => (error instanceof UnreadableItem ? undefined : Promise.reject(error)));
  const original = item.revisit && (await find());
  const fields = original && indexFields(original, await fileNameOf(view, original));
  for (const name of ['length', 'offset', 'filename']) row[`orig.${name}`] = fields?.[name] ?? '-';
  if (fields) Object.assign(row, { mime: fields.mime, status: fields.status });
}

async function* selected(
  view: View,
  captures: AsyncIterable<Item>,
  { period, filters, collapses, resolveRevisits }: CdxQuery,
  isWanted: () => boolean,
): AsyncGenerator<CdxEntry> {
  const kept: string[] = [];
  let previous: Item | undefined;
  let turnEnds = performance.now() + TURN;
  for await (const item of captures) {
    if (performance.now() > turnEnds) {
      await letOthersRun();
      if (!isWanted()) return;
      turnEnds = performance.now() + TURN;
    }
    const timestamp = timestampOf(item.date);
    const entry = {
      item,
      previous,
      row: { urlkey: item.key, timestamp, ...indexFields(item, await fileNameOf(view, item)) },
    };
    previous = item;
    if (period && (timestamp < period.from || timestamp > period.to)) continue;
    if (resolveRevisits) await resolveRevisit(view, item, entry.row);
    if (!filters.every((filter) => filter(entry.row))) continue;
    const values = collapses.map((collapse) => collapse(entry.row));
    if (values.some((value, index) => value === kept[index])) continue;
    kept.splice(0, kept.length, ...values);
    yield entry;
  }
}

async function* closestFirst(entries: AsyncIterable<CdxEntry>, timestamp: string): AsyncGenerator<CdxEntry> {
  const all = await collect(entries, SORT_LIMIT + 1);
  if (all.length > SORT_LIMIT)
    throw new FondsError('invalid', `closest: with this query it can order at most ${SORT_LIMIT} captures.`, 'closest');
  const compare = byDistanceFrom(timestamp);
  yield* all.sort((a, b) => compare(a.item, b.item));
}

/** All that a query matches, before its offset and limit. `isWanted` says whether the client is still there. */
export function cdxEntries(view: View, query: CdxQuery, isWanted: () => boolean): AsyncIterable<CdxEntry> {
  const { closest, match, collapses, url } = query;
  if (closest && match === 'exact' && collapses.length === 0)
    return selected(view, nearestCaptures(view, surt(url), closest), query, isWanted);
  const entries = selected(view, listCaptures(view, query), query, isWanted);
  return closest ? closestFirst(entries, closest) : entries;
}

export const CDX_TYPES: Record<CdxQuery['output'], string> = {
  cdxj: 'text/x-cdxj',
  json: 'text/x-ndjson',
  text: 'text/plain; charset=utf-8',
  link: 'application/link-format',
};

const TEXT_FIELDS = 'urlkey timestamp url mime status digest redirect robotflags length offset filename'.split(' ');

function lineOf(row: CdxRow, { output, fields }: CdxQuery): string {
  if (output === 'json') return JSON.stringify(row, fields);
  if (output === 'cdxj' && !fields) return cdxjOf(row);
  if (output === 'cdxj') {
    const picked = Object.fromEntries((fields ?? []).map((name) => [name, row[name]]));
    return cdxjOf({ ...picked, urlkey: row.urlkey, timestamp: row.timestamp });
  }
  // Every column is there, and none holds a space, so that none shifts.
  return (fields ?? TEXT_FIELDS).map((name) => (row[name] || '-').replace(/\s/g, encodeURIComponent)).join(' ');
}

/** The answer to a query. `base` is the collection's absolute address. */
export async function* cdxLines(
  entries: AsyncIterable<CdxEntry>,
  query: CdxQuery,
  base: string,
): AsyncGenerator<string> {
  const { offset, limit, output, showResumeKey } = query;
  let resumeAfter: Item | undefined;
  async function* page() {
    let position = -offset;
    for await (const entry of limit > 0 ? entries : []) {
      if (position === limit) {
        resumeAfter = entry.previous;
        return;
      }
      if (position++ >= 0) yield entry;
      if (position === limit && !showResumeKey) return;
    }
  }
  async function* items() {
    for await (const { item } of page()) yield item;
  }
  if (output === 'link') return yield* timeMap(base, query.url, items());
  for await (const { row } of page()) yield `${lineOf(row, query)}\n`;
  const resumeKey = resumeAfter && resumeKeyOf(captureSort(resumeAfter));
  if (resumeKey) yield output === 'json' ? `${JSON.stringify({ resumeKey })}\n` : `\n${resumeKey}\n`;
}
