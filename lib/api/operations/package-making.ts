import * as z from 'zod';
import { objectDownload } from '../../archive/download.js';
import { submitAddition } from '../../archive/ingest/submit.js';
import { releasedResult, submitOn } from '../../archive/job-access.js';
import { parseQuestion } from '../../archive/search.js';
import { FondsError } from '../../errors.js';
import { requireFile, requireStored } from '../../packages/access.js';
import type { DipParams } from '../../packages/dip-job.js';
import type { SipParams } from '../../packages/sip-job.js';
import { FORMAT_TYPES, FORMATS, type MadePackage } from '../../packages/writing/files.js';
import { type Call, collection, input, operation, restricted, webhook } from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema, job } from './jobs.js';
import { checkUntil, requireHolder, until } from './package-ingest.js';
import { packageId, SipDetailsSchema, value } from './package-schemas.js';
import { question } from './search.js';

const format = z.enum(FORMATS).default('zip');

async function madeBy({ archive, principal, job: record }: Call<'job'>): Promise<MadePackage> {
  if (record.types[0] !== 'sip' && record.types[0] !== 'dip')
    throw new FondsError('not-found', 'This job makes no SIP or DIP.', 'job');
  return releasedResult<MadePackage>(archive, principal, record);
}

export const packageMakingOperations = {
  createSip: operation({
    method: 'POST',
    path: '/collections/{collection}/sips',
    summary: 'Make an E-ARK SIP of uploaded files, to download or to ingest at once',
    rule: 'curator',
    input: SipDetailsSchema.extend({
      collection,
      files: z
        .array(
          z.strictObject({
            file: FileReference.optional().describe('Absent for an empty folder'),
            path: z.string().min(1).max(4000).describe('Within its representation, documentation or metadata'),
            role: z.enum(['content', 'documentation', 'metadata']).default('content'),
            representation: z.string().max(100).optional().describe('Of content. Default: rep1.'),
            modified: z.iso.datetime({ offset: true }).optional(),
          }),
        )
        .min(1),
      format,
      ingest: z
        .boolean()
        .optional()
        .describe("Ingest it, and keep no other copy. The result of the job's link 1 names the `package`."),
      until: until.describe('With `ingest`, stop after this task'),
      webhook,
    }),
    output: JobSchema,
    async run(call, { collection: _, files, format: form, ingest, until: last, webhook: url, ...details }) {
      const { archive, view, attached } = call;
      requireHolder(view);
      await checkUntil({ until: last });
      const params: SipParams = { files: [], details, format: form };
      for (const { file, ...place } of files)
        params.files.push({ ...place, input: file && (await inputOf(view, file)) });
      await (await import('../../packages/sip-job.js')).sipTree(
        archive.objects,
        params.files,
        new Date().toISOString(),
      );
      const [link, options] = [
        { type: 'sip', params },
        { webhook: url, attached, addsOnly: true },
      ];
      const submitted = ingest
        ? submitAddition(view, [link, { type: 'ingest-package', params: { until: last } }], options)
        : submitOn(view, [link], options);
      return describeJob(call, await submitted);
    },
  }),

  createDip: operation({
    method: 'POST',
    path: '/collections/{collection}/dips',
    summary: 'Make an E-ARK DIP of whole packages, of single files, of the files that a search finds, or of all three',
    rule: 'reader',
    input: input({
      collection,
      packages: z.array(packageId).max(1000).optional(),
      items: z.array(z.string().max(128)).max(10_000).optional(),
      ...question,
      title: value.min(1).optional(),
      format,
      restricted,
      webhook,
    }),
    output: JobSchema,
    async run(call, { packages = [], items = [], q, filter, title, ...given }) {
      const { archive, view, attached } = call;
      const query = q !== undefined || filter?.length ? await parseQuestion(archive, [view], { q, filter }) : undefined;
      if (!query && packages.length + items.length === 0)
        throw new FondsError('invalid', 'Choose packages, items or a search.', 'packages');
      // The job checks them all; a slip in a short list is better told at once.
      for (const id of packages.slice(0, 20)) await requireStored(view, id);
      for (const id of items.slice(0, 20)) await requireFile(view, id);
      const params: DipParams = { packages, items, query, title, format: given.format };
      const options = { restricted: given.restricted, webhook: given.webhook, attached };
      return describeJob(call, await submitOn(view, [{ type: 'dip', params }], options));
    },
  }),

  madePackage: operation({
    method: 'GET',
    path: '/jobs/{job}/package',
    summary: 'Describe the SIP or DIP that a job has made',
    rule: 'job',
    input: input({ job }),
    output: z
      .object({
        id: z.string(),
        name: z.string(),
        size: z.int(),
        sha256: z.string(),
        files: z.int().describe('Those that were put in it'),
        bytes: z.int(),
      })
      .meta({ id: 'MadePackage' }),
    async run(call) {
      const { id, name, size, sha256, files, bytes } = await madeBy(call);
      return { id, name, size, sha256, files, bytes };
    },
  }),

  madePackageContent: operation({
    method: 'GET',
    path: '/jobs/{job}/package/content',
    summary: 'Download the SIP or DIP that a job has made',
    rule: 'job',
    input: input({ job }),
    output: 'file',
    async run(call) {
      const { key, name, sha256, format: form } = await madeBy(call);
      if (!(await call.archive.objects.head(key)))
        throw new FondsError('not-found', 'The file is no longer kept: it has been ingested, or has expired.');
      return objectDownload(call.archive.objects, key, { name, type: FORMAT_TYPES[form], version: sha256 });
    },
  }),
};
