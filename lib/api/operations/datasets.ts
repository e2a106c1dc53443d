import * as z from 'zod';
import { objectDownload } from '../../archive/download.js';
import { releasedResult, submitOn } from '../../archive/job-access.js';
import { allDatasets, datasetsNamed } from '../../datasets/catalogue.js';
import type { Dataset } from '../../datasets/dataset.js';
import type { DeriveParams } from '../../datasets/pass.js';
import { type DeriveResult, type FilesResult, type Glance, glanceName, storedName } from '../../datasets/results.js';
import { FondsError } from '../../errors.js';
import { BUFFER_LIMIT } from '../../formats/bytes.js';
import { resultKey } from '../../jobs/job.js';
import { listCursor } from '../../jobs/manager.js';
import { getJson } from '../../ports/object-store.js';
import { signLink } from '../links.js';
import {
  type Call,
  collection,
  cursor,
  input,
  limit,
  operation,
  page,
  pageOf,
  restricted,
  webhook,
} from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema, job, jobsSeenBy } from './jobs.js';

const columns = z.array(z.object({ name: z.string(), type: z.string(), description: z.string() }));
const dataset = z.string().toLowerCase().max(64).describe('The id of a dataset that the job has made');
const ofDataset = input({ job, dataset });
const format = z.enum(['csv', 'parquet', 'gexf']);

const DatasetSchema = z
  .object({
    id: z.string(),
    group: z.string().optional().describe('A further id, which names it with others'),
    title: z.string(),
    category: z.string(),
    description: z.string(),
    columns,
  })
  .meta({ id: 'Dataset' });

const FileSchema = z
  .object({ dataset: z.string(), name: z.string(), type: z.string(), rows: z.int(), size: z.int(), sha256: z.string() })
  .meta({ id: 'DatasetFile' });

const isDerive = (type: string | undefined) => Boolean(type?.startsWith('derive'));

async function filesOf({ archive, principal, job: record }: Call<'job'>): Promise<FilesResult['files']> {
  if (!isDerive(record.types[0]) && record.types[0] !== 'export')
    throw new FondsError('not-found', 'This job makes no datasets.', 'job');
  return (await releasedResult<FilesResult>(archive, principal, record)).files;
}

async function madeBy({ archive, principal, job: record }: Call<'job'>, id: string) {
  const params = isDerive(record.types[0])
    ? ((await archive.jobs.linksOf(record.id))[0]?.params as DeriveParams)
    : undefined;
  if (!params?.datasets.includes(id)) throw new FondsError('not-found', 'The job makes no such dataset.', 'dataset');
  return { params, result: await releasedResult<DeriveResult>(archive, principal, record) };
}

async function glanceOf(call: Call<'job'>, id: string): Promise<Glance> {
  await madeBy(call, id);
  const glance = await getJson<Glance>(call.archive.objects, resultKey(call.job.id, 0, glanceName(id)));
  if (!glance) throw new FondsError('not-found', 'The result has expired. Rerun the job.');
  return glance;
}

/** A page of a collection's jobs of one type that the caller may see, newest first, each with its parameters. */
export async function runsOf<Params>(call: Call<'reader'>, type: string, query: { cursor?: string; limit: number }) {
  const { archive, principal, view } = call;
  async function* listed() {
    for await (const record of jobsSeenBy(archive, principal, { collection: view.name }, query.cursor?.slice(0, 200)))
      if (record.types[0] === type) yield record;
  }
  const { entries, next } = await pageOf(listed(), query.limit, listCursor);
  const runs = entries.map(async (record) => ({
    job: await describeJob(call, record),
    params: (await archive.jobs.linksOf(record.id))[0]?.params as Params | undefined,
  }));
  return { runs: await Promise.all(runs), next };
}

const WASAPI_PAGE = 100;

export const datasetOperations = {
  listDatasets: operation({
    method: 'GET',
    path: '/datasets',
    summary: 'List the datasets that can be made, with their columns',
    rule: 'anyone',
    input: input({}),
    output: z.object({ entries: z.array(DatasetSchema) }),
    run: async ({ archive }) => ({
      entries: (await allDatasets(archive.registry)).map((each) => DatasetSchema.parse(each)),
    }),
  }),

  derive: operation({
    method: 'POST',
    path: '/collections/{collection}/datasets',
    summary: 'Make any set of datasets in one pass. The caller must be signed in.',
    rule: 'reader',
    input: input({
      collection,
      datasets: z.array(z.string().max(64)).min(1).max(50),
      format: format.default('csv').describe('Of tables. With `gexf` they are CSV, and each graph is GEXF too.'),
      example: z
        .boolean()
        .optional()
        .describe('Use a small sample that has every type of each dataset, in the example queue'),
      threshold: z
        .int()
        .min(0)
        .default(5)
        .describe('The domain graph keeps pairs that are linked more often than this'),
      groupBy: z
        .enum(['domain', 'host'])
        .default('domain')
        .describe('What domain frequency and the domain graph count by'),
      elements: z
        .array(
          z
            .string()
            .trim()
            .toLowerCase()
            .regex(/^[a-z][a-z\d:-]{0,63}$/i, 'Give the name of an element, such as p or h1'),
        )
        .min(1)
        .max(50)
        .optional()
        .describe('Take the text of pages only from within these HTML elements'),
      mainText: z.boolean().optional().describe('Leave menus, footers and the like out of the text of pages'),
      pageLimit: z
        .int()
        .min(1)
        .max(BUFFER_LIMIT)
        .optional()
        .describe('Read only this many bytes of a page for text and links'),
      files: z
        .array(FileReference)
        .optional()
        .describe('Read these files instead of the collection. Not through a server.'),
      restricted,
      webhook,
    }),
    output: JobSchema,
    async run(call, given) {
      const {
        collection: _,
        datasets: ids,
        format: chosen,
        example,
        files,
        restricted: withRestricted,
        webhook: url,
        ...options
      } = given;
      const datasets = await datasetsNamed(call.archive.registry, ids);
      if (chosen === 'gexf' && !datasets.some((each) => 'rows' in each && each.chart?.kind === 'network'))
        throw new FondsError('invalid', 'GEXF is for web-graph, image-graph and domain-graph.', 'format');
      if (files && !call.temporary)
        throw new FondsError(
          'invalid',
          'Files are read directly only by `fonds derive`, in a store of its own. Ingest them.',
          'files',
        );
      const params: DeriveParams = {
        datasets: datasets.map(({ id }) => id),
        options,
        format: chosen,
        example,
        kept: !files,
      };
      const link = files
        ? {
            type: example ? 'derive-example-from-files' : 'derive-from-files',
            params: { ...params, inputs: await Promise.all(files.map((file) => inputOf(call.view, file))) },
          }
        : { type: 'derive', params };
      const submission = { example, restricted: withRestricted, webhook: url, attached: call.attached };
      return describeJob(call, await submitOn(call.view, [link], submission));
    },
  }),

  listDatasetRuns: operation({
    method: 'GET',
    path: '/collections/{collection}/datasets',
    summary: "List a collection's dataset jobs, newest first: the caller's own, or for a curator all",
    rule: 'reader',
    input: input({ collection, cursor, limit: limit(50, 200) }),
    output: page(z.object({ job: JobSchema, datasets: z.array(z.string()), example: z.boolean(), format })),
    async run(call, query) {
      const { runs, next } = await runsOf<DeriveParams>(call, 'derive', query);
      const entries = runs.map(({ params, ...run }) => ({
        ...run,
        datasets: params?.datasets ?? [],
        example: Boolean(params?.example),
        format: params?.format ?? 'csv',
      }));
      return { entries, next };
    },
  }),

  listDatasetFiles: operation({
    method: 'GET',
    path: '/jobs/{job}/files',
    summary: 'List the files that a dataset job or an export has made',
    rule: 'job',
    input: input({ job }),
    output: z.object({ entries: z.array(FileSchema) }),
    run: async (call) => ({ entries: await filesOf(call) }),
  }),

  datasetFile: operation({
    method: 'GET',
    path: '/jobs/{job}/files/{name}',
    summary: 'Download a file that a job has made, or a range of it',
    rule: 'job',
    input: input({ job, name: z.string() }),
    output: 'file',
    async run(call, { name }) {
      const file = (await filesOf(call)).find((each) => each.name === name);
      if (!file) throw new FondsError('not-found', 'The job has made no such file.', 'name');
      return objectDownload(call.archive.objects, resultKey(call.job.id, 0, storedName(name)), {
        name,
        type: file.type,
        version: file.sha256,
      });
    },
  }),

  wasapiResult: operation({
    method: 'GET',
    path: '/jobs/{job}/wasapi',
    summary: "List a job's files as WASAPI does, each with a short-lived link and one that takes a token",
    rule: 'job',
    input: input({ job, page: z.int().min(1).default(1) }),
    output: z.object({
      count: z.int(),
      next: z.string().nullable(),
      previous: z.string().nullable(),
      'includes-extra': z.boolean(),
      files: z.array(
        z.object({
          filename: z.string(),
          filetype: z.string(),
          checksums: z.object({ sha256: z.string() }),
          locations: z.array(z.string()),
          size: z.int(),
          collection: z.string().optional(),
        }),
      ),
    }),
    async run(call, { page: number }) {
      const all = await filesOf(call);
      const base = `${call.apiUrl ?? ''}/api/v1/jobs/${call.job.id}`;
      const files = all.slice((number - 1) * WASAPI_PAGE, number * WASAPI_PAGE).map(async ({ name, size, sha256 }) => ({
        filename: name,
        filetype: name.replace(/\.gz$/, '').replace(/.*\./, ''),
        checksums: { sha256 },
        locations: [
          (await signLink(call, call.principal, 'datasetFile', { job: call.job.id, name })).url,
          `${base}/files/${encodeURIComponent(name)}`,
        ],
        size,
        collection: call.job.collection,
      }));
      const link = (to: number) => `${base}/wasapi?page=${to}`;
      return {
        count: all.length,
        next: number * WASAPI_PAGE < all.length ? link(number + 1) : null,
        previous: number > 1 ? link(number - 1) : null,
        'includes-extra': false,
        files: await Promise.all(files),
      };
    },
  }),

  datasetManifest: operation({
    method: 'GET',
    path: '/jobs/{job}/datasets/{dataset}/manifest',
    summary: 'Tell what a dataset was made from and how, what was left out, and how to check and cite it',
    rule: 'job',
    input: ofDataset,
    output: z.object({
      dataset: z.string(),
      title: z.string(),
      job: z.string(),
      created: z.string(),
      version: z.string().describe('Of Fonds'),
      example: z.boolean(),
      selection: z.object({
        collection: z.string().optional(),
        title: z.string().optional(),
        definition: z.record(z.string(), z.unknown()).optional().describe('Of a sub-collection'),
        restricted: z.boolean().optional(),
        files: z.array(z.object({ name: z.string(), size: z.int() })).optional(),
      }),
      parameters: z.record(z.string(), z.unknown()),
      columns,
      rows: z.int(),
      files: z.array(FileSchema),
      problemCounts: JobSchema.shape.problemCounts,
      problems: JobSchema.shape.problems.describe('The first 1,000 of the whole job'),
      citation: z.string(),
    }),
    async run(call, { dataset: id }) {
      const { params, result } = await madeBy(call, id);
      const [declared] = (await datasetsNamed(call.archive.registry, [id])) as [Dataset];
      return (await import('../../datasets/manifest.js')).manifestOf(call.archive, call.job, declared, result, params);
    },
  }),

  datasetPreview: operation({
    method: 'GET',
    path: '/jobs/{job}/datasets/{dataset}/preview',
    summary: 'Get the first 100 rows of a dataset, with long cells cut',
    rule: 'job',
    input: ofDataset,
    output: z.object({ columns: z.array(z.string()), rows: z.array(z.array(z.string())) }),
    async run(call, { dataset: id }) {
      const { chart: _, ...preview } = await glanceOf(call, id);
      return preview;
    },
  }),

  datasetChart: operation({
    method: 'GET',
    path: '/jobs/{job}/datasets/{dataset}/chart',
    summary: "Get the data of a dataset's chart",
    rule: 'job',
    input: ofDataset,
    output: z.object({
      kind: z.enum(['bars', 'doughnut', 'network', 'none']),
      values: z.array(z.object({ label: z.string(), count: z.int() })),
      nodes: z.array(z.object({ id: z.string(), weight: z.int() })),
      edges: z.array(z.object({ source: z.string(), target: z.string(), weight: z.int() })),
    }),
    run: async (call, { dataset: id }) => (await glanceOf(call, id)).chart,
  }),

  datasetSpreadsheet: operation({
    method: 'GET',
    path: '/jobs/{job}/datasets/{dataset}/spreadsheet',
    summary: 'Download a table as CSV for a spreadsheet program, in which no text can become a formula',
    rule: 'job',
    input: ofDataset,
    output: 'file',
    async run(call, { dataset: id }) {
      const file = (await madeBy(call, id)).result.files.find(({ name }) => name === `${id}.csv.gz`);
      if (!file) throw new FondsError('conflict', 'Only a table that was made as CSV can be had for a spreadsheet.');
      const { spreadsheetDownload } = await import('../../datasets/spreadsheet-file.js');
      return spreadsheetDownload(call.archive.objects, resultKey(call.job.id, 0, file.name), file);
    },
  }),
};
