import * as z from 'zod';
import { checkFieldName } from '../../archive/added-fields.js';
import { updateCollection } from '../../archive/collections.js';
import { submitAddition } from '../../archive/ingest/submit.js';
import { submitOn } from '../../archive/job-access.js';
import type { View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { hasEnded } from '../../jobs/job.js';
import { PACKAGE_FACETS } from '../../packages/about.js';
import { isCuratorOf, packageView, requirePackage } from '../../packages/access.js';
import { SUBMISSION } from '../../packages/names.js';
import type { PackageIngestParams } from '../../packages/receive.js';
import { isStored, type PackageRecord } from '../../packages/records.js';
import { releasePackage } from '../../packages/release.js';
import type { RollbackParams } from '../../packages/rollback.js';
import { FIELD_TYPES, type PackageSettings, packageSettings, typedValues } from '../../packages/settings.js';
import type { VersionParams } from '../../packages/versions.js';
import { type Call, collection, done, input, operation, webhook } from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema } from './jobs.js';
import { DescriptionSchema, packageId, value, values } from './package-schemas.js';

const PACKAGE = '/collections/{collection}/packages/{package}';
const task = z.string().trim().toLowerCase().max(64);
export const until = task.optional().describe('Stop after this task');

const chain = () => import('../../packages/chain.js');

export function requireHolder(view: View): void {
  if (view.collection.selection)
    throw new FondsError('conflict', 'A sub-collection holds no files of its own.', 'collection');
}

async function ownPackage(view: View, id: string): Promise<PackageRecord> {
  const { record } = await requirePackage(await packageView(view), id);
  if (!isCuratorOf(view, record))
    throw new FondsError('conflict', 'A package is changed through its own collection.', 'collection');
  return record;
}

/** A command that was killed leaves its job running until its lease ends, so one that is attached takes over at once. */
async function requireIdle({ archive, attached }: Call<'curator'>, { job }: PackageRecord): Promise<void> {
  const last = job ? await archive.jobs.get(job) : undefined;
  if (!last || hasEnded(last)) return;
  if (!(attached && last.attached))
    throw new FondsError('conflict', `Job ${job} is working on the package. Wait for it, or cancel it.`);
  await archive.jobs.cancel(last.id);
}

export async function checkUntil(params: PackageIngestParams): Promise<void> {
  const names = (await chain()).TASKS.map(({ name }) => name);
  if (params.until !== undefined && names.indexOf(params.until) < Math.max(0, names.indexOf(params.from ?? '')))
    throw new FondsError('invalid', `No task ${params.until} is to come. The tasks are ${names.join(', ')}.`, 'until');
}

async function ingestJob(call: Call<'curator'>, params: PackageIngestParams, url: string | undefined) {
  await checkUntil(params);
  const links = [{ type: 'ingest-package', params }];
  return describeJob(call, await submitAddition(call.view, links, { webhook: url, attached: call.attached }));
}

const toolChoice = {
  tool: z.string().max(200),
  operation: z.string().max(200),
  parameters: z.record(z.string().max(100), z.string().max(1000)).optional(),
};
const formats = z
  .array(
    z
      .string()
      .trim()
      .toLowerCase()
      .regex(/^[\w.+-]+\/(?:[\w.+-]+|\*)$/, 'must be such as image/png, image/* or fmt/18'),
  )
  .min(1)
  .max(100);

const settings = {
  scanner: z.strictObject(toolChoice).nullish().describe('Exits with 0 for a clean file and 1 for an infected one'),
  migrations: z
    .array(
      z.strictObject({
        name: z
          .string()
          .regex(/^[a-z][a-z\d-]{0,39}$/, 'must be lower-case letters, digits and hyphens')
          .describe('Of the representation that it makes'),
        from: formats.describe('Media types, perhaps as `image/*`, or PRONOM identifiers'),
        to: formats.optional().describe('What the result must be'),
        ...toolChoice,
        required: z.boolean().optional().describe('A file that cannot be migrated stops the ingest'),
      }),
    )
    .max(20),
  fields: z
    .array(
      z.strictObject({
        name: z.string().max(64),
        type: z.enum(FIELD_TYPES),
        from: z
          .string()
          .max(100)
          .optional()
          .describe('The element or bag-info label that holds it. Default: its name.'),
        required: z.boolean().optional().describe('A package without it is refused'),
      }),
    )
    .max(20),
};
const SettingsSchema = z.object(settings).meta({ id: 'PackageSettings' });

async function checkSettings(
  { archive, principal }: Call<'owner'>,
  { scanner, migrations, fields }: PackageSettings,
): Promise<void> {
  const [{ findOperation }, { fileCall, parametersOf, usedArguments }] = await Promise.all([
    import('../../tools/catalogue.js'),
    import('../../tools/call.js'),
  ]);
  for (const choice of [...(scanner ? [scanner] : []), ...migrations]) {
    const found = await findOperation(archive, choice.tool, choice.operation);
    parametersOf(found, choice.parameters ?? {}, Boolean(principal.local));
    fileCall(found, { id: '', name: 'file', open: () => [] }, undefined, choice.parameters);
    if (choice !== scanner && usedArguments(found, 'output').length !== 1)
      throw new FondsError('invalid', `${choice.tool} ${choice.operation} does not write one file.`, 'migrations');
  }
  for (const { name } of fields) checkFieldName(name);
  const lists = {
    migrations: [SUBMISSION, ...migrations.map(({ name }) => name)],
    fields: [...PACKAGE_FACETS, ...fields.map(({ name }) => name)],
  };
  for (const [field, names] of Object.entries(lists)) {
    const taken = names.find((name, index) => names.indexOf(name) < index);
    if (taken) throw new FondsError('invalid', `The name ${taken} is taken.`, field);
  }
}

function typedFields(view: View, given: Record<string, string[]>): Record<string, string[]> {
  const { fields } = packageSettings(view.collection);
  const refuse = (cause: string): never => {
    throw new FondsError('invalid', `${cause}.`, 'fields');
  };
  const typed = Object.entries(given).map(([name, texts]) => {
    const rule =
      fields.find((each) => each.name === name) ?? refuse(`The collection has no field ${JSON.stringify(name)}`);
    if (rule.required && texts.length === 0) refuse(`The collection requires the field ${name}`);
    return [name, typedValues(rule, texts, refuse)];
  });
  return Object.fromEntries(typed);
}

export const packageIngestOperations = {
  listPackageTasks: operation({
    method: 'GET',
    path: '/package-tasks',
    summary: 'List the tasks that take a delivery to an AIP, in their usual order',
    rule: 'anyone',
    input: input({}),
    output: z.object({
      entries: z.array(z.object({ name: z.string(), summary: z.string(), after: z.array(z.string()) })),
    }),
    run: async () => ({ entries: (await chain()).TASKS.map(({ name, summary, after }) => ({ name, summary, after })) }),
  }),

  depositPackage: operation({
    method: 'POST',
    path: '/collections/{collection}/packages',
    summary: "Ingest one SIP, bag, tar or ZIP file, perhaps only up to a task. The job's result names the `package`.",
    rule: 'curator',
    input: input({
      collection,
      file: FileReference,
      until,
      plain: z.boolean().optional().describe('Keep it as plain files, without validating it as a SIP or bag'),
      webhook,
    }),
    output: JobSchema,
    async run(call, { file, webhook: url, collection: _, ...options }) {
      requireHolder(call.view);
      return ingestJob(call, { ...options, delivery: await inputOf(call.view, file) }, url);
    },
  }),

  continuePackage: operation({
    method: 'POST',
    path: `${PACKAGE}/tasks`,
    summary: 'Go on with an ingest: to its end, or up to a task. To run one task, give it as `from` and `until`.',
    rule: 'curator',
    input: input({
      collection,
      package: packageId,
      from: task.optional().describe('One of its `nextTasks`'),
      until,
      webhook,
    }),
    output: JobSchema,
    async run(call, { from, until: last, ...query }) {
      const record = await ownPackage(call.view, query.package);
      const next = (await chain()).nextTasks(record);
      if (isStored(record)) throw new FondsError('conflict', 'The package is stored; it has no task left.');
      if (from !== undefined && !next.includes(from))
        throw new FondsError('invalid', `The task ${from} cannot come now. What can: ${next.join(', ')}.`, 'from');
      if (record.tasks.some((run) => run.task === last))
        throw new FondsError('invalid', `The task ${last} is done. Roll the package back to run it again.`, 'until');
      await requireIdle(call, record);
      return ingestJob(call, { package: record.id, from, until: last }, query.webhook);
    },
  }),

  rollBackPackage: operation({
    method: 'POST',
    path: `${PACKAGE}/rollback`,
    summary: 'Undo the tasks of an unfinished ingest, or give the package up',
    rule: 'curator',
    input: input({
      collection,
      package: packageId,
      to: task.optional().describe('The last task to keep. Without it, nothing is kept.'),
    }),
    output: JobSchema,
    async run(call, { to, ...query }) {
      const record = await ownPackage(call.view, query.package);
      await (await import('../../packages/rollback.js')).checkRollback(call.archive, record, to);
      await requireIdle(call, record);
      const links = [{ type: 'roll-back-package', params: { package: record.id, to } satisfies RollbackParams }];
      return describeJob(call, await submitOn(call.view, links, { attached: call.attached, addsOnly: true }));
    },
  }),

  releasePackage: operation({
    method: 'POST',
    path: `${PACKAGE}/release`,
    summary: 'Open a new package of a public collection to readers. Other restrictions on it stay.',
    rule: 'curator',
    input: input({ collection, package: packageId }),
    output: done,
    async run({ archive, actor, view }, query) {
      await releasePackage(archive, actor, await ownPackage(view, query.package));
      return {};
    },
  }),

  correctPackage: operation({
    method: 'POST',
    path: `${PACKAGE}/versions`,
    summary: 'Correct metadata in a new version, without copying the files. An empty text or list removes a value.',
    rule: 'curator',
    input: input({
      collection,
      package: packageId,
      description: DescriptionSchema.partial().optional(),
      fields: z.record(z.string(), values).optional().describe("The collection's own"),
      parent: value.optional(),
      note: value.optional().describe('Why. Readers see it.'),
    }),
    output: JobSchema,
    async run(call, { collection: _, fields = {}, ...given }) {
      const record = await ownPackage(call.view, given.package);
      if (!isStored(record)) throw new FondsError('conflict', 'The package is not stored yet.');
      const params: VersionParams = { ...given, fields: typedFields(call.view, fields) };
      if ((await import('../../packages/versions.js')).corrected(record.about, params).changed.length === 0)
        throw new FondsError('conflict', 'The package already says this, so no version was made.');
      const links = [{ type: 'correct-package', params }];
      return describeJob(call, await submitOn(call.view, links, { attached: call.attached, addsOnly: true }));
    },
  }),

  getPackageSettings: operation({
    method: 'GET',
    path: '/collections/{collection}/package-settings',
    summary: "See a collection's virus scanner, migration rules and own fields",
    rule: 'curator',
    input: input({ collection }),
    output: SettingsSchema,
    run: async ({ view }) => packageSettings(view.collection),
  }),

  setPackageSettings: operation({
    method: 'PATCH',
    path: '/collections/{collection}/package-settings',
    summary: 'Replace the scanner, the migration rules or the fields, for the packages that come from now on',
    rule: 'owner',
    input: input({ collection, ...settings }).partial({ migrations: true, fields: true }),
    output: SettingsSchema,
    async run(call, given) {
      requireHolder(call.view);
      const before = packageSettings(call.view.collection);
      const { scanner = before.scanner, migrations = before.migrations, fields = before.fields } = given;
      await checkSettings(call, { scanner: given.scanner ?? undefined, migrations: given.migrations ?? [], fields });
      const packages: PackageSettings = { scanner: scanner ?? undefined, migrations, fields };
      await updateCollection(call.archive, call.actor, call.view.name, { settings: { packages } });
      return packages;
    },
  }),
};
