import * as z from 'zod';
import { listCaptures } from '../../archive/captures.js';
import { captureSort } from '../../archive/item-rows.js';
import { timestampOf } from '../../formats/dates.js';
import { collect } from '../../formats/streams.js';
import { withScheme } from '../../formats/surt.js';
import { fullTimestamp, parseSpan, URL_LIMIT } from '../../replay/address.js';
import { replayLink } from '../../replay/origins.js';
import { collection, cursor, input, limit, operation, page, pageOf } from '../operation.js';

const url = z.string().trim().min(1).max(URL_LIMIT);
const date = z.string().max(40).optional();

export const replayOperations = {
  replayLink: operation({
    method: 'POST',
    path: '/collections/{collection}/replay-links',
    summary: 'Give the address at which a browser can see an archived page. That of a private one soon expires.',
    rule: 'reader',
    input: input({
      collection,
      url,
      at: date.describe('A date, perhaps partial, taken at its end. Default: the latest capture.'),
      calendar: z.boolean().optional().describe('Lead to the list of its captures instead'),
    }),
    output: z.object({ url: z.string(), expires: z.string().optional() }),
    run: (call, given) =>
      replayLink(call, call.view.collection, call.actor, {
        timestamp: given.calendar ? '*' : given.at ? fullTimestamp(given.at, 'last', 'at') : '',
        modifier: '',
        url: withScheme(given.url),
      }),
  }),

  captureTimeline: operation({
    method: 'GET',
    path: '/collections/{collection}/timeline',
    summary: 'List the captures of a URL in order of time, and say at which its content changed',
    rule: 'reader',
    input: input({ collection, url, from: date, to: date, cursor, limit: limit(1000, 2000) }),
    output: page(
      z.object({
        id: z.string(),
        url: z.string(),
        date: z.string(),
        timestamp: z.string(),
        status: z.int().optional(),
        mime: z.string(),
        changed: z.boolean().describe('Its content is not that of the capture before it'),
      }),
    ),
    async run({ view }, query) {
      const exact = { url: query.url, match: 'exact' } as const;
      const captures = listCaptures(view, {
        ...exact,
        period: parseSpan(query.from, query.to),
        after: query.cursor?.slice(0, 1020),
      });
      const { entries, next } = await pageOf(captures, query.limit, captureSort);
      const [earlier] = entries[0]
        ? await collect(listCaptures(view, { ...exact, reverse: true, after: captureSort(entries[0]) }), 1)
        : [];
      let last = earlier?.digest;
      return {
        entries: entries.map(({ id, url: own, date: captured, status, mime, digest, revisit }) => {
          const changed = !revisit?.notModified && (digest === undefined || digest !== last);
          if (changed) last = digest;
          return { id, url: own, date: captured, timestamp: timestampOf(captured), status, mime, changed };
        }),
        next,
      };
    },
  }),
};
