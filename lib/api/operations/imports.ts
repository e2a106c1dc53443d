import * as z from 'zod';
import { submitAddition } from '../../archive/ingest/submit.js';
import { PART_SIZE } from '../../archive/sources.js';
import { openView, type View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { keepCredentials } from '../../imports/credentials.js';
import type { ImportParams } from '../../imports/job.js';
import { newId } from '../../jobs/job.js';
import { collection, done, input, operation, webhook } from '../operation.js';
import { describeJob, JobSchema } from './jobs.js';

function isSource(text: string): boolean {
  const url = URL.parse(text);
  if (url?.protocol === 's3:') return /^s3:\/\/[a-z\d][a-z\d.-]{1,61}[a-z\d](?:\/|$)/.test(text);
  return /^https?:$/.test(url?.protocol ?? '') && !url?.username && !url?.password;
}

function requireHolder({ collection: { selection } }: View): void {
  if (selection) throw new FondsError('conflict', 'A sub-collection holds no files of its own.', 'collection');
}

export const importOperations = {
  importFiles: operation({
    method: 'POST',
    path: '/collections/{collection}/imports',
    summary: 'Copy in the web archives of an S3 bucket or a WASAPI endpoint that have not been copied before',
    // The server reads the source with its own network and credentials.
    rule: 'admin',
    input: input({
      collection,
      source: z
        .string()
        .trim()
        .max(2000)
        .refine(isSource, 'must be s3://BUCKET/PREFIX, or the URL of a WASAPI query without a user or password')
        .describe('`s3://BUCKET/PREFIX`, or the URL of a WASAPI `webdata` query'),
      user: z.string().max(200).optional().describe('For WASAPI'),
      password: z.string().max(1000).optional().describe("The user's password or, without a user, a token"),
      webhook,
    }),
    output: JobSchema,
    async run(call, { collection: name, source, user, password, webhook: url }) {
      const { archive, principal, attached } = call;
      const view = await openView(archive, principal, name, { role: 'curator' });
      requireHolder(view);
      if (user && !password) throw new FondsError('invalid', 'A user needs a password.', 'password');
      const id = newId();
      const params: ImportParams = { source, signsIn: Boolean(password) && !source.startsWith('s3:') };
      if (params.signsIn) {
        const basic = `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
        await keepCredentials(archive, id, user ? basic : `Token ${password}`);
      }
      return describeJob(
        call,
        await submitAddition(view, [{ type: 'import', params }], { id, attached, webhook: url }),
      );
    },
  }),

  stageFile: operation({
    method: 'PUT',
    path: '/collections/{collection}/staging',
    summary: "Put a small file into staging, as an upload to a deployment's bucket does. It is ingested from there.",
    rule: 'curator',
    input: input({
      collection,
      name: z
        .string()
        .max(250)
        .regex(/^[^/.][^/]*$/, 'must be the name of a file'),
    }),
    takesBytes: PART_SIZE,
    output: done,
    async run({ archive, view, body = new Uint8Array() }, { name }) {
      requireHolder(view);
      const key = `staging/${view.name}/${name}`;
      await archive.objects.put(key, body);
      if (!archive.host.watchesStaging) await (await import('../../imports/staging.js')).takeStaged(archive, [key]);
      return {};
    },
  }),
};
