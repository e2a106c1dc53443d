import * as z from 'zod';
import { addFields } from '../../archive/added-fields.js';
import { bestCapture, indexFields, listCaptures, MATCH_TYPES } from '../../archive/captures.js';
import { storedOf } from '../../archive/documents.js';
import { contentDownload } from '../../archive/download.js';
import { servingGeneration } from '../../archive/generations.js';
import type { Item } from '../../archive/item.js';
import { ItemReader } from '../../archive/item-reader.js';
import { captureSort } from '../../archive/item-rows.js';
import { parsePeriod } from '../../archive/restrictions.js';
import { FondsError } from '../../errors.js';
import { timestampOf } from '../../formats/dates.js';
import { collection, cursor, input, limit, operation, page, pageOf, restricted } from '../operation.js';

const item = z.string().describe('The id of an item');
const url = z.string().min(1).max(32_768);

export const ItemSchema = z
  .object({
    id: z.string(),
    collection: z.string(),
    href: z.string().describe('Its permanent address, from the root of the server'),
    kind: z.enum(['capture', 'revisit', 'file']),
    url: z.string(),
    title: z.string(),
    date: z.string(),
    status: z.int().optional(),
    mime: z.string(),
    detected: z.string().optional(),
    language: z.string().optional(),
    size: z.int(),
    digest: z.string().optional(),
    contentDigest: z.string().optional(),
    method: z.string().optional(),
    redirect: z.string().optional(),
    truncated: z.string().optional().describe("Why the body is incomplete: the crawler's reason, or `damaged`"),
    package: z.string().optional(),
    container: z.string(),
    offset: z.int(),
    length: z.int(),
    fields: z.record(z.string(), z.array(z.string())).describe('Its own and its added fields'),
  })
  .meta({ id: 'Item' });

/** `through` is the collection or sub-collection by which the caller reached it. */
export function describeItem(
  record: Item,
  through = record.collection,
  added: Record<string, { values: string[] }> = {},
): z.output<typeof ItemSchema> {
  const {
    id,
    url: address,
    title = '',
    date,
    status,
    mime,
    detected,
    language,
    size,
    digest,
    contentDigest,
    method,
    redirect,
    truncated,
    container,
    offset,
    length,
  } = record;
  const fields = { ...record.facets };
  for (const [name, { values }] of Object.entries(added)) fields[name] = [...(record.facets?.[name] ?? []), ...values];
  const kind = record.revisit ? 'revisit' : record.kind === 'file' ? 'file' : 'capture';
  const href = `/api/v1/collections/${through}/items/${id}`;
  return {
    id,
    collection: through,
    href,
    kind,
    url: address,
    title,
    date,
    status,
    mime,
    detected,
    language,
    size,
    digest,
    contentDigest,
    method,
    redirect,
    truncated,
    package: record.package,
    container,
    offset,
    length,
    fields,
  };
}

const DetailedItem = ItemSchema.extend({
  fieldSources: z.record(z.string(), z.string()).describe('Who or what added each field'),
});

export const itemOperations = {
  getItem: operation({
    method: 'GET',
    path: '/collections/{collection}/items/{item}',
    summary: 'Describe an item',
    rule: 'reader',
    input: input({ collection, item, restricted }),
    output: DetailedItem,
    async run({ archive, view }, query) {
      const found = await view.item(query.item);
      const [document] = await archive.host.search.get(await servingGeneration(archive), found.collection, [found.id]);
      const added = (document && storedOf(document).fields) ?? {};
      return {
        ...describeItem(found, view.name, added),
        fieldSources: Object.fromEntries(Object.entries(added).map(([name, { source }]) => [name, source])),
      };
    },
  }),

  itemContent: operation({
    method: 'GET',
    path: '/collections/{collection}/items/{item}/content',
    summary: "Download an item's decoded body, or a range of it. A revisit gives its original's.",
    rule: 'reader',
    input: input({ collection, item, restricted }),
    output: 'content',
    run: async ({ view }, query) => contentDownload(await new ItemReader(view).open(await view.item(query.item))),
  }),

  setItemFields: operation({
    method: 'PATCH',
    path: '/collections/{collection}/items/{item}',
    summary: "Set fields of an item, such as `identifier` for the catalogue's own. An empty list removes a field.",
    rule: 'curator',
    input: input({
      collection,
      item,
      restricted,
      fields: z
        .record(z.string(), z.array(z.string().min(1).max(2000)).max(100))
        .refine((fields) => Object.keys(fields).length <= 50, 'at most 50 fields'),
    }),
    output: z.object({ id: z.string() }),
    async run({ archive, view, actor }, query) {
      if (view.collection.selection)
        throw new FondsError('conflict', "Fields are set through an item's own collection.", 'collection');
      const found = await view.item(query.item);
      await addFields(archive, [{ item: found, source: actor, fields: query.fields }]);
      return { id: found.id };
    },
  }),

  listCaptures: operation({
    method: 'GET',
    path: '/collections/{collection}/captures',
    summary: 'List the captures of a URL, of all that begin with it, of its host or of its domain',
    rule: 'reader',
    input: input({
      collection,
      url,
      match: z.enum(MATCH_TYPES).optional(),
      reverse: z.boolean().optional(),
      restricted,
      cursor,
      limit: limit(1000, 2000),
    }),
    output: page(
      ItemSchema.extend({
        key: z.string(),
        index: z.record(z.string(), z.string().optional()).describe('The fields of its CDXJ line'),
      }),
    ),
    async run({ view }, query) {
      const { entries, next } = await pageOf(
        listCaptures(view, { ...query, after: query.cursor?.slice(0, 1020) }),
        query.limit,
        captureSort,
      );
      const described = entries.map(async (capture) => {
        const { name = '' } = (await view.holding(capture.collection, capture.container)) ?? {};
        // The offset of a capture in a seekable copy is not one in the original file.
        return {
          ...describeItem(capture, view.name),
          key: capture.key,
          index: indexFields(capture, capture.copy ? `${name}#${capture.copy}` : name),
        };
      });
      return { entries: await Promise.all(described), next };
    },
  }),

  findCapture: operation({
    method: 'GET',
    path: '/collections/{collection}/capture',
    summary: 'Find the capture of a URL that is nearest a time',
    rule: 'reader',
    input: input({
      collection,
      url,
      at: z
        .string()
        .max(40)
        .optional()
        .describe('A date, perhaps partial, taken at its end. Default: the latest capture.'),
      restricted,
    }),
    output: ItemSchema,
    async run({ view }, query) {
      const at =
        query.at === undefined ? undefined : timestampOf(new Date(parsePeriod(query.at, 'at').last).toISOString());
      const capture = await bestCapture(view, query.url, at);
      if (!capture) throw new FondsError('not-found', 'There is no capture of this URL.', 'url');
      return describeItem(capture, view.name);
    },
  }),
};
