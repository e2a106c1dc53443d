import querystring from 'node:querystring';
import { escapeUTF8 } from 'entities/escape';
import type { View } from '../archive/view.js';
import { FondsError } from '../errors.js';
import { surt } from '../formats/surt.js';
import { type CdxEntry, cdxEntries } from './cdx.js';
import { type CdxQuery, parseCdxQuery, wholeNumber } from './cdx-query.js';

// The protocol of OpenWayback's remote index, which pywb speaks too.

const elements = (values: Record<string, string | number | undefined>) =>
  Object.entries(values)
    .map(
      ([name, value]) =>
        `<${name}>${escapeUTF8(String(value ?? '-').replace(/[\0-\x1f\ufffe\uffff]/g, encodeURIComponent))}</${name}>`,
    )
    .join('');

/** The terms of `q`, whose values are escaped once more, over any plain parameters of the same names. */
function termsOf(parameters: URLSearchParams): Map<string, string> {
  const terms = new Map(parameters);
  for (const [, name = '', value = ''] of (parameters.get('q') ?? '').matchAll(/(?:^| )(\w+):(\S*)/g))
    terms.set(name.toLowerCase(), querystring.unescape(value.replaceAll('+', ' ')));
  return terms;
}

async function* captureResults(entries: AsyncIterable<CdxEntry>): AsyncGenerator<string> {
  for await (const { item, row } of entries) {
    yield elements({
      urlkey: row.urlkey,
      capturedate: row.timestamp,
      url: row.url,
      mimetype: row.mime,
      httpresponsecode: row.status,
      digest: row.digest,
      redirecturl: item.redirect,
      robotflags: '-',
      file: row.filename,
      compressedoffset: row.offset,
      // Despite its name, this is the length.
      compressedendoffset: row.length,
    });
  }
}

/** One result for each URL. */
async function* urlResults(entries: AsyncIterable<CdxEntry>): AsyncGenerator<string> {
  let group: Record<'urlkey' | 'originalurl' | 'firstcapturets' | 'lastcapturets', string> | undefined;
  let numcaptures = 0;
  const digests = new Set<string | undefined>();
  const result = () => elements({ ...group, numcaptures, numversions: digests.size });
  for await (const { item, row } of entries) {
    if (group?.urlkey !== row.urlkey) {
      if (group) yield result();
      group = { urlkey: row.urlkey, originalurl: item.url, firstcapturets: row.timestamp, lastcapturets: '' };
      numcaptures = 0;
      digests.clear();
    }
    group.lastcapturets = row.timestamp;
    numcaptures++;
    digests.add(row.digest);
  }
  if (group) yield result();
}

export async function* xmlQuery(
  view: View,
  parameters: URLSearchParams,
  isWanted: () => boolean,
): AsyncGenerator<string> {
  const terms = termsOf(parameters);
  const term = (name: string) => terms.get(name) ?? '';
  const type = term('type').toLowerCase() || 'urlquery';
  if (!['urlquery', 'prefixquery', 'replay'].includes(type))
    throw new FondsError('invalid', 'type: it must be urlquery or prefixquery.', 'type');
  const isPrefix = type === 'prefixquery';
  const query: CdxQuery = await parseCdxQuery(
    new URLSearchParams({
      url: term('url'),
      matchType: isPrefix ? 'prefix' : 'exact',
      from: term('startdate'),
      to: term('enddate'),
    }),
  );
  const limit = wholeNumber(term('limit') || term('count'), 'limit') ?? Infinity;
  const page = wholeNumber(term('start_page'), 'start_page') ?? 1;
  const offset = wholeNumber(term('offset'), 'offset') ?? (page > 1 ? (page - 1) * limit : 0);
  const entries = cdxEntries(view, query, isWanted);

  let count = 0;
  const opening = '<?xml version="1.0" encoding="UTF-8"?>\n<wayback>';
  for await (const result of isPrefix ? urlResults(entries) : captureResults(entries)) {
    if (count === 0) yield `${opening}<results>\n`;
    if (count >= offset && count - offset < limit) yield `<result>${result}</result>\n`;
    count++;
  }
  if (count === 0) {
    const error = { title: 'Resource Not In Archive', message: 'The collection has no capture of this URL.' };
    return yield `${opening}<error>${elements(error)}</error></wayback>\n`;
  }
  const returned = Math.max(0, Math.min(count - offset, limit));
  const request = elements({
    type,
    url: surt(query.url),
    startdate: query.period?.from ?? '19910101000000',
    enddate: query.period?.to ?? '99991231235959',
    firstreturned: offset,
    resultsrequested: limit === Infinity ? count : limit,
    resultstype: isPrefix ? 'resultstypeurl' : 'resultstypecapture',
    numreturned: returned,
    numresults: count,
  });
  yield `</results><request>${request}</request></wayback>\n`;
}
