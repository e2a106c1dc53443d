import * as z from 'zod';
import { contentDownload, objectDownload } from '../../archive/download.js';
import { ItemReader } from '../../archive/item-reader.js';
import { PART_SIZE } from '../../archive/sources.js';
import { FondsError } from '../../errors.js';
import { bufferSource } from '../../formats/bytes.js';
import { collect } from '../../formats/streams.js';
import { isReferenceName } from '../../reference/names.js';
import { collection, input, operation, restricted } from '../operation.js';

const store = () => import('../../reference/store.js');
const identification = () => import('../../reference/identify.js');
const name = z.string().max(200).describe('A plain file name, such as mets.xsd');

const IdentificationSchema = z
  .object({
    mime: z.string(),
    basis: z
      .enum(['signature', 'container', 'text', 'sniffed', 'empty'])
      .describe('`text`: plain text, whose extension chose the PUID. `sniffed`: no PUID was found.'),
    puid: z.string().optional(),
    format: z.string().optional(),
    version: z.string().optional(),
    others: z.array(z.string()).optional().describe('Further PUIDs that match as well'),
  })
  .meta({ id: 'Identification' });

export const referenceOperations = {
  listReference: operation({
    method: 'GET',
    path: '/reference',
    summary: 'List the installed schemas, vocabularies and format signatures',
    rule: 'user',
    input: input({}),
    output: z.object({ entries: z.array(z.object({ name: z.string(), size: z.int(), installed: z.string() })) }),
    run: async ({ archive }) => ({ entries: await collect((await store()).listReference(archive.objects)) }),
  }),

  referenceFile: operation({
    method: 'GET',
    path: '/reference/{name}',
    summary: 'Download an installed reference file',
    rule: 'user',
    input: input({ name }),
    output: 'file',
    async run({ archive: { objects } }, query) {
      const key = (await store()).referenceKey(query.name);
      const info = isReferenceName(query.name) && (await objects.head(key));
      if (!info) throw new FondsError('not-found', `${query.name} is not installed.`, 'name');
      return objectDownload(objects, key, { ...query, type: 'application/octet-stream', version: `${info.modified}` });
    },
  }),

  installReference: operation({
    method: 'PUT',
    path: '/reference/{name}',
    summary: 'Install an XSD, a vocabulary or a DROID signature file. Send a large one gzipped, with .gz on its name.',
    rule: 'admin',
    input: input({ name }),
    takesBytes: PART_SIZE,
    output: z.object({ name: z.string(), description: z.string() }),
    async run({ archive, actor, body = [] }, query) {
      const detail = await (await store()).installReference(archive.objects, query.name, Buffer.from(body));
      await archive.ledger.append(actor, async () => ({ action: 'reference.install', detail, writes: [] }));
      return detail;
    },
  }),

  identifyBytes: operation({
    method: 'POST',
    path: '/identify',
    summary: 'Identify the format of the bytes that are sent',
    rule: 'user',
    input: input({ name: name.optional() }),
    takesBytes: PART_SIZE,
    output: IdentificationSchema,
    async run({ archive, body = [] }, query) {
      const identify = await (await identification()).identifier(archive.objects);
      return identify(bufferSource(Buffer.from(body)), query.name);
    },
  }),

  identifyItem: operation({
    method: 'GET',
    path: '/collections/{collection}/items/{item}/format',
    summary: "Identify an item's format",
    rule: 'reader',
    input: input({ collection, item: z.string(), restricted }),
    output: IdentificationSchema,
    async run({ archive, view }, { item }) {
      const { identifier, identifyBody } = await identification();
      const content = await new ItemReader(view).open(await view.item(item));
      return identifyBody(
        await identifier(archive.objects),
        await content.body(),
        (await contentDownload(content)).name,
      );
    },
  }),
};
