import * as z from 'zod';
import { sourceDownload } from '../../archive/download.js';
import { servingGeneration } from '../../archive/generations.js';
import { findHolding, type Holding, holdingsPartition, isReady, removalsIn } from '../../archive/holdings.js';
import { openContainer } from '../../archive/item-reader.js';
import { originalKey } from '../../archive/manifest.js';
import { removeContainer, restoreContainer } from '../../archive/removal.js';
import { submitPurge } from '../../archive/upkeep.js';
import { FondsError } from '../../errors.js';
import { after, collection, cursor, done, input, limit, operation, page, pageOf, restricted } from '../operation.js';
import { RemovalSchema } from './collections.js';

const container = z
  .string()
  .toLowerCase()
  .regex(/^[\da-f]{64}$/, 'must be a SHA-256 in hex')
  .describe('The SHA-256 of a container');
const noSuchContainer = () => new FondsError('not-found', 'There is no such container.', 'container');

const ContainerSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    size: z.int(),
    added: z.string(),
    state: z.enum(['pending', 'ready', 'removed']),
    inPlace: z.boolean(),
    path: z.string().optional().describe('Where a file in place lies. For administrators.'),
    indexed: z.boolean(),
    items: z.int().optional(),
    damaged: z.int().optional(),
    first: z.string().optional(),
    last: z.string().optional(),
    purgeAfter: z.string().optional(),
  })
  .meta({ id: 'Container' });

export const containerOperations = {
  listContainers: operation({
    method: 'GET',
    path: '/collections/{collection}/containers',
    summary: "List a collection's containers, with those that are pending or removed",
    rule: 'curator',
    input: input({ collection, cursor, limit: limit() }),
    output: page(ContainerSchema),
    async run({ archive, view, principal }, query) {
      const removals = new Map(
        (await removalsIn(archive, view.name)).map((removal) => [removal.container, removal.purgeAfter]),
      );
      const generation = await servingGeneration(archive);
      async function* listed(): AsyncGenerator<z.output<typeof ContainerSchema>> {
        for await (const { value } of archive.rows.scan<Holding>(holdingsPartition(view.name), after(query.cursor))) {
          const { id, name, size, added, inPlace, statistics } = value;
          const { items, damaged, first, last } = statistics ?? {};
          const purgeAfter = removals.get(id);
          const state = purgeAfter ? 'removed' : isReady(value) ? 'ready' : 'pending';
          const path = principal.admin ? inPlace : undefined;
          yield {
            id,
            name,
            size,
            added,
            state,
            inPlace: Boolean(inPlace),
            path,
            indexed: value.indexedIn.includes(generation),
            items,
            damaged,
            first,
            last,
            purgeAfter,
          };
        }
      }
      return pageOf(listed(), query.limit, ({ id }) => id);
    },
  }),

  containerContent: operation({
    method: 'GET',
    path: '/collections/{collection}/containers/{container}/content',
    summary: 'Download a container byte for byte, if nothing in it is closed to the caller',
    rule: 'reader',
    input: input({ collection, container, restricted }),
    output: 'content',
    async run({ archive, view }, { container: id }) {
      const holding = await view.holding(view.name, id);
      if (!holding || !(await view.showsWhole(holding))) throw noSuchContainer();
      const object = holding.inPlace ? undefined : originalKey(id);
      return sourceDownload(await openContainer(archive.objects, holding), {
        name: holding.name,
        type: 'application/octet-stream',
        version: id,
        object,
      });
    },
  }),

  removeContainer: operation({
    method: 'DELETE',
    path: '/collections/{collection}/containers/{container}',
    summary: 'Hide a container at once, and clear it after the grace period',
    rule: 'owner',
    input: input({
      collection,
      container,
      now: z.boolean().optional().describe('Clear it at once. This cannot be undone.'),
      orphanRevisits: z
        .boolean()
        .optional()
        .describe('Go ahead even if revisits in other containers lose their only original'),
    }),
    output: RemovalSchema,
    async run({ archive, actor, attached }, { collection: name, container: id, ...options }) {
      const { purgeAfter } = await removeContainer(archive, actor, name, id, options);
      const job = options.now
        ? await submitPurge(archive, { collection: name, container: id, purgeAfter }, actor, attached)
        : undefined;
      return { purgeAfter, job: job?.id };
    },
  }),

  restoreContainer: operation({
    method: 'POST',
    path: '/collections/{collection}/containers/{container}/restore',
    summary: 'Undo the removal of a container',
    rule: 'owner',
    input: input({ collection, container }),
    output: done,
    async run({ archive, actor }, { collection: name, container: id }) {
      if (!(await findHolding(archive, name, id))) throw noSuchContainer();
      await restoreContainer(archive, actor, name, id);
      return {};
    },
  }),
};
