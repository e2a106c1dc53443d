import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { submitOn } from '../../archive/job-access.js';
import { parseQuestion } from '../../archive/search.js';
import { fileSource, openInput } from '../../archive/sources.js';
import { openView, type View } from '../../archive/view.js';
import { checkWebhook } from '../../archive/webhooks.js';
import { FondsError } from '../../errors.js';
import { chunksOf, MIB } from '../../formats/bytes.js';
import { type JobLink, newId } from '../../jobs/job.js';
import { BATCH_LIMIT } from '../../tools/batch-size.js';
import { datasetLink } from '../../tools/dataset-link.js';
import type { ProfileParams } from '../../tools/profile-job.js';
import type { RunParams } from '../../tools/run.js';
import { type Call, collection, input, operation, restricted, webhook } from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema } from './jobs.js';
import { referenceOperations } from './reference.js';
import { question } from './search.js';
import { toolResultOperations } from './tool-results.js';
import { tool, toolspecOperations } from './toolspecs.js';

const submission = () => import('../../tools/submit.js');

const Limits = z.strictObject({
  seconds: z.int().min(1).max(86_400).optional().describe('For one invocation. Default 600.'),
  outputBytes: z
    .int()
    .min(1)
    .max(256 * MIB)
    .optional()
    .describe('Of stderr, and of stdout unless it is redirected. Default 16 MiB.'),
  fileBytes: z
    .int()
    .min(MIB)
    .max(2 ** 42)
    .optional()
    .describe('Of any file that a tool writes. Default 256 GiB.'),
  retries: z.int().min(0).max(10).optional().describe('Further tries of a call that fails. Default 0.'),
  batchSize: z.int().min(1).max(BATCH_LIMIT).optional().describe('Found by measurement if it is not given'),
});

const anyRun = {
  toolspecs: z
    .record(z.string(), z.base64())
    .optional()
    .describe('Toolspecs for this run alone, as base64 by their names. For administrators.'),
  limits: Limits.optional(),
  restricted,
  webhook,
};

const reducing = {
  columns: z
    .record(z.string().max(64), z.string().max(200))
    .optional()
    .describe('Columns of the table, each with the key that picks it from the output; an empty key takes all'),
  saveFields: z.boolean().optional().describe('Write the columns to the items as searchable fields. For curators.'),
  saveText: z.boolean().optional().describe('Write the output to the items as searchable text. For curators.'),
  resume: z.string().max(64).optional().describe('A job of yours, or `last`, whose successes are not run again'),
};

const choice = {
  operation: z.string().max(200).optional().describe('May be left out if the tool has only one'),
  parameters: z.record(z.string().max(200), z.string().max(10_000)).default({}),
};

type Reducing = z.output<z.ZodObject<typeof reducing & typeof anyRun>>;

const viewFor = (call: Call<'user'>, name: string, given: Pick<Reducing, 'restricted' | 'saveFields' | 'saveText'>) =>
  openView(call.archive, call.principal, name, {
    role: given.saveFields || given.saveText ? 'curator' : 'reader',
    restricted: given.restricted,
  });

/** Leaves out what is not set, which would otherwise hide a default. */
const limitsOf = ({ limits = {} }: Pick<Reducing, 'limits'>): RunParams['limits'] => JSON.parse(JSON.stringify(limits));

async function commonParams(call: Call<'user'>, view: View | undefined, given: Reducing) {
  const { checkColumns, earlierRun } = await submission();
  const { columns, saveFields, saveText, resume } = given;
  checkColumns(given);
  const earlier = resume ? await earlierRun(call.archive, call.principal, view?.name, resume) : undefined;
  return { earlier, params: { columns, saveFields, saveText, limits: limitsOf(given), resumes: earlier?.prefix } };
}

async function submit(
  call: Call<'user'>,
  view: View | undefined,
  links: JobLink[],
  given: Partial<Reducing>,
  id?: string,
) {
  const { archive, actor, attached } = call;
  const options = { id, attached, webhook: given.webhook };
  if (view) return describeJob(call, await submitOn(view, links, { ...options, restricted: given.restricted }));
  if (given.webhook) await checkWebhook(archive, given.webhook);
  return describeJob(call, await archive.jobs.submit({ ...options, links, owner: actor }));
}

async function controlFileOf(call: Call<'user'>, view: View | undefined, text?: string, file?: FileReference) {
  if (text !== undefined && !file) return { name: 'The control file', bytes: Buffer.from(text) };
  if (text !== undefined || !file) throw new FondsError('invalid', 'Give either text or file.', 'text');
  const isOwn = 'path' in file && call.principal.local;
  if (!view && !isOwn)
    throw new FondsError('invalid', 'Name the collection that the file was uploaded to.', 'collection');
  const found = isOwn
    ? { ...file, name: file.path, size: fileSource(file.path).size }
    : await inputOf(view as View, file);
  const { CONTROL_FILE_LIMIT } = await import('../../tools/control-plan.js');
  if (found.size > CONTROL_FILE_LIMIT)
    throw new FondsError('too-large', `${found.name} is over ${CONTROL_FILE_LIMIT / MIB} MiB. Split it.`);
  return { name: found.name, bytes: await buffer(chunksOf(await openInput(call.archive.objects, found))) };
}

export const toolOperations = {
  ...referenceOperations,
  ...toolspecOperations,
  ...toolResultOperations,

  runControlFile: operation({
    method: 'POST',
    path: '/tool-runs',
    summary: 'Run a ToMaR control file. Its inputs are item:ID and upload:ID, and its outputs stay with the job.',
    rule: 'user',
    input: input({
      collection: collection.optional(),
      text: z.string().optional().describe('The control file itself'),
      file: FileReference.optional(),
      linesPerShard: z.int().min(1).max(100_000).optional(),
      folder: z.string().optional().describe('What relative paths start from. Not through a server.'),
      hdfsRoot: z.string().optional().describe('What hdfs: paths are below. Not through a server.'),
      ...reducing,
      ...anyRun,
    }),
    output: JobSchema,
    async run(call, given) {
      const { archive, principal } = call;
      const [{ toolboxOf, storeLines }, { planControlFile, sourcesOfLine }] = await Promise.all([
        submission(),
        import('../../tools/control-plan.js'),
      ]);
      const view = given.collection ? await viewFor(call, given.collection, given) : undefined;
      const { toolspecs, operationNamed } = toolboxOf(archive, principal, given.toolspecs);
      const { name, bytes } = await controlFileOf(call, view, given.text, given.file);
      const machine = principal.local ? { folder: given.folder ?? process.cwd(), hdfsRoot: given.hdfsRoot } : undefined;
      const lines = await planControlFile(name, bytes, operationNamed, machine);
      const stored = lines.find((line) => sourcesOfLine(line).some((each) => 'item' in each || 'upload' in each));
      if (!view && (stored || given.saveFields || given.saveText))
        throw new FondsError('invalid', 'Name the collection whose items or uploads the run uses.', 'collection');
      const { earlier, params } = await commonParams(call, view, given);
      // The same shards as before, so that each line's result is found.
      const perShard =
        earlier && 'lines' in earlier.params.over ? earlier.params.over.lines.perShard : given.linesPerShard;
      const id = newId();
      const over = await storeLines(archive, id, lines, perShard);
      return submit(
        call,
        view,
        [{ type: 'tool', params: { ...params, over, toolspecs } satisfies RunParams }],
        given,
        id,
      );
    },
  }),

  runTool: operation({
    method: 'POST',
    path: '/collections/{collection}/tool-runs',
    summary:
      'Run one operation on each item that a query finds, or on each file of some datasets. The caller must be signed in.',
    rule: 'reader',
    input: input({
      collection,
      tool,
      ...choice,
      ...question,
      datasets: z
        .array(z.string().max(64))
        .min(1)
        .max(50)
        .optional()
        .describe('Make these first, and run on their files'),
      ...reducing,
      ...anyRun,
    }),
    output: JobSchema,
    async run(call, given) {
      const { archive, principal } = call;
      const { toolboxOf, chooseOperation } = await submission();
      const view = await viewFor(call, given.collection, given);
      const { toolspecs, operationNamed } = toolboxOf(archive, principal, given.toolspecs);
      const chosen = chooseOperation(await operationNamed(given.tool, given.operation), given.parameters, principal);
      const { params } = await commonParams(call, view, given);
      if (given.datasets && (given.q || given.filter?.length || given.saveFields || given.saveText || given.resume))
        throw new FondsError(
          'invalid',
          'A run on datasets takes no query, saves nothing to items, and is not resumed.',
          'datasets',
        );
      const over: RunParams['over'] = given.datasets
        ? { ...chosen, previous: true }
        : { ...chosen, items: await parseQuestion(archive, [view], given) };
      const before = given.datasets ? [await datasetLink(archive.registry, given.datasets)] : [];
      return submit(
        call,
        view,
        [...before, { type: 'tool', params: { ...params, over, toolspecs } satisfies RunParams }],
        given,
      );
    },
  }),

  startProfile: operation({
    method: 'POST',
    path: '/collections/{collection}/profiles',
    summary: 'Profile the formats of the items that a query finds. The caller must be signed in.',
    rule: 'reader',
    input: input({
      collection,
      tool: tool.optional().describe("Also ask this tool, which must give ExifTool's JSON or FITS XML"),
      ...choice,
      ...question,
      saveFields: z.boolean().optional().describe('Write puid, format and validity to the items. For curators.'),
      ...anyRun,
    }),
    output: JobSchema,
    async run(call, given) {
      const { archive, principal } = call;
      const { toolboxOf, chooseOperation } = await submission();
      const view = await viewFor(call, given.collection, given);
      const { toolspecs, operationNamed } = toolboxOf(archive, principal, given.toolspecs);
      const params: ProfileParams = {
        items: await parseQuestion(archive, [view], given),
        using: given.tool
          ? chooseOperation(await operationNamed(given.tool, given.operation), given.parameters, principal)
          : undefined,
        saveFields: given.saveFields,
        limits: limitsOf(given),
        toolspecs,
      };
      return submit(call, view, [{ type: 'profile', params }], given);
    },
  }),
};
