import * as z from 'zod';
import { updateCollection } from '../../archive/collections.js';
import { findHolding, type Holding, holdingsPartition, isReady } from '../../archive/holdings.js';
import { FondsError } from '../../errors.js';
import { CONDITIONS, checksOf, latestCheck } from '../../fixity/checks.js';
import { auditInterval, submitAudit } from '../../fixity/schedule.js';
import { after, collection, cursor, input, limit, operation, page, pageOf, webhook } from '../operation.js';
import { describeJob, JobSchema } from './jobs.js';
import { requireHolder } from './package-ingest.js';

const container = z
  .string()
  .toLowerCase()
  .regex(/^[\da-f]{64}$/, 'must be a SHA-256 in hex');

const CheckSchema = z
  .object({
    container: z.string(),
    time: z.string(),
    job: z.string(),
    first: z.enum(CONDITIONS).describe('The container, as it was found'),
    second: z.enum(CONDITIONS).optional().describe('Its second copy, where one is kept'),
    restored: z.enum(['first', 'second']).optional().describe('Which was then written from the other'),
    copied: z.boolean().optional().describe('It has had a second copy, by now'),
    sound: z.boolean().describe('Every copy is now as it should be'),
    cause: z.string().optional(),
  })
  .meta({ id: 'FixityCheck' });

const everyDays = z.int().min(0).max(3650).describe('How often a server audits each container; 0 for never');
const ScheduleSchema = z.object({ everyDays, secondCopy: z.boolean().describe('Whether this installation keeps one') });

export const fixityOperations = {
  auditFixity: operation({
    method: 'POST',
    path: '/collections/{collection}/audits',
    summary: 'Read containers and their second copies against their checksums, and repair either from the other',
    rule: 'curator',
    input: input({
      collection,
      containers: z.array(container).min(1).max(1000).optional().describe('Default: all'),
      repair: z.boolean().default(true),
      webhook,
    }),
    output: JobSchema,
    async run(call, { containers, repair, webhook: url }) {
      requireHolder(call.view);
      for (const id of containers ?? [])
        if (!isReady(await findHolding(call.archive, call.view.name, id)))
          throw new FondsError('not-found', `There is no container ${id}.`, 'containers');
      return describeJob(
        call,
        await submitAudit(call.view, { containers, repair }, { webhook: url, attached: call.attached }),
      );
    },
  }),

  listFixity: operation({
    method: 'GET',
    path: '/collections/{collection}/fixity',
    summary: "List a collection's containers, each with its last fixity check",
    rule: 'curator',
    input: input({
      collection,
      unsound: z.boolean().optional().describe('Only those with a fault'),
      cursor,
      limit: limit(),
    }),
    output: page(
      z.object({
        container: z.string(),
        name: z.string(),
        size: z.int(),
        package: z.string().optional(),
        last: CheckSchema.optional(),
      }),
    ),
    async run({ archive, view }, query) {
      async function* listed() {
        for await (const { value } of archive.rows.scan<Holding>(holdingsPartition(view.name), after(query.cursor))) {
          const last = await latestCheck(archive, view.name, value.id);
          if (isReady(value) && (!query.unsound || last?.sound === false))
            yield { container: value.id, name: value.name, size: value.size, package: value.package, last };
        }
      }
      return pageOf(listed(), query.limit, (entry) => entry.container);
    },
  }),

  fixityHistory: operation({
    method: 'GET',
    path: '/collections/{collection}/containers/{container}/fixity',
    summary: 'List the fixity checks of a container, newest first',
    rule: 'curator',
    input: input({ collection, container, cursor, limit: limit() }),
    output: page(CheckSchema),
    async run({ archive, view }, query) {
      if (!(await findHolding(archive, view.name, query.container)))
        throw new FondsError('not-found', 'There is no such container.', 'container');
      return pageOf(checksOf(archive, view.name, query.container, query.cursor), query.limit, ({ time }) => time);
    },
  }),

  getAuditSchedule: operation({
    method: 'GET',
    path: '/collections/{collection}/audit-schedule',
    summary: "See how often a collection's containers are audited",
    rule: 'curator',
    input: input({ collection }),
    output: ScheduleSchema,
    run: async ({ archive, view }) => ({
      everyDays: auditInterval(view.collection),
      secondCopy: Boolean(archive.host.secondCopy),
    }),
  }),

  setAuditSchedule: operation({
    method: 'PUT',
    path: '/collections/{collection}/audit-schedule',
    summary: "Set how often a collection's containers are audited",
    rule: 'owner',
    input: input({ collection, everyDays }),
    output: ScheduleSchema,
    async run({ archive, actor, view }, given) {
      requireHolder(view);
      await updateCollection(archive, actor, view.name, { settings: { fixity: { everyDays: given.everyDays } } });
      return { everyDays: given.everyDays, secondCopy: Boolean(archive.host.secondCopy) };
    },
  }),
};
