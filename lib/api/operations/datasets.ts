import * as z from 'zod';
import { objectDownload } from '../../archive/download.js';
import { releasedResult, submitOn } from '../../archive/job-access.js';
import type { DeriveResult } from '../../datasets/assemble.js';
import { DATASETS, datasetsNamed } from '../../datasets/catalogue.js';
import type { DeriveParams } from '../../datasets/pass.js';
import { FondsError } from '../../errors.js';
import { resultKey } from '../../jobs/job.js';
import { type Call, collection, input, operation, restricted, webhook } from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema, job } from './jobs.js';

const DatasetSchema = z
  .object({
    id: z.string(),
    title: z.string(),
    category: z.string(),
    description: z.string(),
    columns: z.array(z.object({ name: z.string(), type: z.string(), description: z.string() })),
  })
  .meta({ id: 'Dataset' });

const FileSchema = z
  .object({ dataset: z.string(), name: z.string(), rows: z.int(), size: z.int(), sha256: z.string() })
  .meta({ id: 'DatasetFile' });

async function filesOf({ archive, principal, job: record }: Call<'job'>): Promise<DeriveResult['files']> {
  if (!record.types[0]?.startsWith('derive')) throw new FondsError('not-found', 'This job makes no datasets.', 'job');
  return (await releasedResult<DeriveResult>(archive, principal, record)).files;
}

export const datasetOperations = {
  listDatasets: operation({
    method: 'GET',
    path: '/datasets',
    summary: 'List the datasets that can be made, with their columns',
    rule: 'anyone',
    input: input({}),
    output: z.object({ entries: z.array(DatasetSchema) }),
    run: async () => ({
      entries: DATASETS.map(({ id, title, category, description, columns }) => ({
        id,
        title,
        category,
        description,
        columns,
      })),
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
      threshold: z
        .int()
        .min(0)
        .default(5)
        .describe('The domain graph keeps pairs that are linked more often than this'),
      example: z.boolean().optional().describe('Run in the example queue'),
      files: z
        .array(FileReference)
        .optional()
        .describe('Read these files instead of the collection. Not through a server.'),
      restricted,
      webhook,
    }),
    output: JobSchema,
    async run(call, { collection: _, datasets, threshold, files, ...options }) {
      const params: DeriveParams = {
        datasets: datasetsNamed(datasets).map(({ id }) => id),
        options: { threshold, groupBy: 'domain' },
      };
      if (files && !call.temporary)
        throw new FondsError(
          'invalid',
          'Files are read directly only by `fonds derive`, in a store of its own. Ingest them.',
          'files',
        );
      const link = files
        ? {
            type: 'derive-from-files',
            params: { ...params, inputs: await Promise.all(files.map((file) => inputOf(call.view, file))) },
          }
        : { type: 'derive', params };
      return describeJob(call, await submitOn(call.view, [link], { ...options, attached: call.attached }));
    },
  }),

  listDatasetFiles: operation({
    method: 'GET',
    path: '/jobs/{job}/files',
    summary: 'List the files that a job has made',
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
      return objectDownload(call.archive.objects, resultKey(call.job.id, 0, name), {
        name,
        type: 'application/gzip',
        version: file.sha256,
      });
    },
  }),
};
