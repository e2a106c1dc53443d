import * as z from 'zod';
import { submitOn } from '../../archive/job-access.js';
import { parseQuestion } from '../../archive/search.js';
import { viewOf } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import type { Definition } from '../../selections/definition.js';
import type { ExportParams } from '../../selections/export.js';
import { collection, cursor, input, limit, operation, page, restricted, webhook } from '../operation.js';
import { CollectionSchema, describeCollection } from './collections.js';
import { runsOf } from './datasets.js';
import { describeJob, JobSchema } from './jobs.js';

const list = (description: string) =>
  z.array(z.string().trim().min(1).max(2000)).max(2000).optional().describe(description);
const date = (description: string) => z.string().trim().max(40).optional().describe(description);

const question = {
  q: z.string().optional().describe('A query, as in a search'),
  filter: list('`field=value`, as in a search'),
};

const definition = {
  from: z.array(collection).min(1).max(200).describe('Several collections make a union'),
  ...question,
  urls: list('Starts of URLs. An item must fit one of `urls`, `surts` and `domains`, if any is given.'),
  surts: list('Starts of SURTs, such as `org,example)/news`'),
  domains: list('Hosts, each with all that lie under it'),
  since: date('The first year, month, day or second'),
  until: date('The last, inclusive'),
  status: list('Such as `200` or `3xx`'),
  types: list('Such as `application/pdf` or `image/*`'),
  nearest: date('Keep, of each URL, only the capture nearest this date'),
};

const format = z.enum(['warc', 'wacz', 'zip']);

export const selectionOperations = {
  createSubCollection: operation({
    method: 'POST',
    path: '/sub-collections',
    summary: 'Save a part or a union of collections, to be used and granted as any collection',
    rule: 'user',
    input: input({
      name: collection,
      ...definition,
      title: z.string().max(300).optional(),
      description: z.string().max(10_000).optional(),
      public: z.boolean().optional(),
    }),
    output: CollectionSchema.extend({
      job: z.string().optional().describe('The job that picks the `nearest` captures. Until it ends there are none.'),
    }),
    async run({ archive, principal, attached }, { name, title, description, public: isPublic, ...stated }) {
      const { createSubCollection } = await import('../../selections/definition.js');
      const record = await createSubCollection(archive, principal, name, stated, {
        title,
        description,
        public: isPublic,
      });
      const described = describeCollection(record, 'owner', principal);
      if (stated.nearest === undefined) return described;
      const links = [{ type: 'nearest', params: { date: stated.nearest } }];
      return { ...described, job: (await submitOn(await viewOf(archive, principal, record), links, { attached })).id };
    },
  }),

  getSelection: operation({
    method: 'GET',
    path: '/collections/{collection}/selection',
    summary: 'See how a sub-collection is defined',
    rule: 'reader',
    input: input({ collection }),
    output: z.object(definition),
    async run({ view }) {
      const stated = view.collection.settings?.selection as Definition | undefined;
      if (!stated) throw new FondsError('conflict', `${view.name} is not a sub-collection.`, 'collection');
      return stated;
    },
  }),

  exportCollection: operation({
    method: 'POST',
    path: '/collections/{collection}/exports',
    summary: 'Write a collection, or what a search finds in it, as one file. The caller must be signed in.',
    rule: 'reader',
    input: input({
      collection,
      format: format.default('warc').describe('`zip` has plain files and a manifest'),
      ...question,
      restricted,
      webhook,
    }),
    output: JobSchema,
    async run(call, { collection: _, format: chosen, q, filter, ...options }) {
      const params: ExportParams = {
        format: chosen,
        query: await parseQuestion(call.archive, [call.view], { q, filter }),
      };
      return describeJob(
        call,
        await submitOn(call.view, [{ type: 'export', params }], { ...options, attached: call.attached }),
      );
    },
  }),

  listExports: operation({
    method: 'GET',
    path: '/collections/{collection}/exports',
    summary: "List a collection's exports, newest first: the caller's own, or for a curator all",
    rule: 'reader',
    input: input({ collection, cursor, limit: limit(50, 200) }),
    output: page(z.object({ job: JobSchema, format })),
    async run(call, query) {
      const { runs, next } = await runsOf<ExportParams>(call, 'export', query);
      return { entries: runs.map(({ job, params }) => ({ job, format: params?.format ?? 'warc' })), next };
    },
  }),
};
