import { basename, isAbsolute } from 'node:path';
import * as z from 'zod';
import type { Archive } from '../../archive/archive.js';
import { submitIngest } from '../../archive/ingest/submit.js';
import { fileSource, type Input, PART_SIZE } from '../../archive/sources.js';
import {
  beginUpload,
  deleteUpload,
  missingParts,
  partCount,
  putPart,
  requireUpload,
  type Upload,
  uploadedInput,
} from '../../archive/uploads.js';
import type { View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { collection, done, input, operation, webhook } from '../operation.js';
import { describeJob, JobSchema } from './jobs.js';

const upload = z.string().describe('The id of an upload');

const UploadSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    size: z.int(),
    partSize: z.int(),
    parts: z.int(),
    missing: z.array(z.int()).describe('The first 1,000 parts that have not arrived'),
    expires: z.string(),
  })
  .meta({ id: 'Upload' });

async function describeUpload(archive: Archive, record: Upload): Promise<z.output<typeof UploadSchema>> {
  const { id, name, size, expires } = record;
  return {
    id,
    name,
    size,
    partSize: PART_SIZE,
    parts: partCount(record),
    missing: await missingParts(archive, record, 1000),
    expires,
  };
}

const optional = z.boolean().optional().describe('Pass it over, without failing, if it is not an archive');

/** A file that a client offers: one that it has uploaded or, without a server, one on its own machine. */
export const FileReference = z.union([
  z.strictObject({ upload, optional }),
  z.strictObject({ path: z.string().describe('Not through a server'), optional }),
]);
export type FileReference = z.output<typeof FileReference>;

export async function inputOf(view: View, file: FileReference): Promise<Input> {
  if ('upload' in file) return { ...(await uploadedInput(view, file.upload)), optional: file.optional };
  if (!view.principal.local)
    throw new FondsError('forbidden', "A server's own files cannot be named. Upload the file.", 'path');
  if (!isAbsolute(file.path)) throw new FondsError('invalid', `${file.path} is not an absolute path.`, 'path');
  return { ...file, name: basename(file.path), size: fileSource(file.path).size };
}

export const ingestOperations = {
  beginUpload: operation({
    method: 'POST',
    path: '/collections/{collection}/uploads',
    summary: 'Begin an upload in parts or, given the same SHA-256, find one that was begun',
    rule: 'curator',
    input: input({
      collection,
      name: z.string().min(1).max(1000),
      size: z
        .int()
        .min(0)
        .max(5 * 2 ** 40),
      sha256: z
        .string()
        .toLowerCase()
        .regex(/^[\da-f]{64}$/, 'must be 64 hex digits')
        .optional()
        .describe('Checked at ingest'),
    }),
    output: UploadSchema,
    run: async ({ archive, view }, { collection: _, ...file }) =>
      describeUpload(archive, await beginUpload(view, file)),
  }),

  getUpload: operation({
    method: 'GET',
    path: '/collections/{collection}/uploads/{upload}',
    summary: "See which parts of one's own upload are missing",
    rule: 'curator',
    input: input({ collection, upload }),
    output: UploadSchema,
    run: async ({ archive, view }, query) => describeUpload(archive, await requireUpload(view, query.upload)),
  }),

  uploadPart: operation({
    method: 'PUT',
    path: '/collections/{collection}/uploads/{upload}/parts/{part}',
    summary: 'Send one part, in any order and as often as need be',
    rule: 'curator',
    input: input({ collection, upload, part: z.int().min(0) }),
    takesBytes: PART_SIZE,
    output: done,
    async run({ archive, view, body = new Uint8Array() }, query) {
      await putPart(archive, await requireUpload(view, query.upload), query.part, body);
      return {};
    },
  }),

  deleteUpload: operation({
    method: 'DELETE',
    path: '/collections/{collection}/uploads/{upload}',
    summary: 'Give up an upload',
    rule: 'curator',
    input: input({ collection, upload }),
    output: done,
    async run({ archive, view }, query) {
      await deleteUpload(archive, await requireUpload(view, query.upload));
      return {};
    },
  }),

  ingest: operation({
    method: 'POST',
    path: '/collections/{collection}/ingests',
    summary: 'Take uploaded files into a collection',
    rule: 'curator',
    input: input({
      collection,
      files: z.array(FileReference).min(1),
      inPlace: z.boolean().optional().describe('Index files named by path where they lie'),
      webhook,
    }),
    output: z.object({ jobs: z.array(JobSchema) }),
    async run(call, { files, inPlace, webhook: url }) {
      if (inPlace && files.some((file) => 'upload' in file))
        throw new FondsError('invalid', 'An uploaded file cannot be indexed in place.', 'inPlace');
      const inputs: Input[] = [];
      for (const file of files) inputs.push(await inputOf(call.view, file));
      const jobs = await submitIngest(call.view, inputs, { inPlace, webhook: url, attached: call.attached });
      return { jobs: await Promise.all(jobs.map((job) => describeJob(call, job))) };
    },
  }),
};
