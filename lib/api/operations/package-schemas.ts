import * as z from 'zod';
import type { View } from '../../archive/view.js';
import { DESCRIPTION_LIMITS } from '../../formats/descriptive.js';
import { hasEnded } from '../../jobs/job.js';
import { isCuratorOf } from '../../packages/access.js';
import { urnOf } from '../../packages/names.js';
import type { PackageRecord } from '../../packages/records.js';
import { FindingSchema } from './validation.js';

export const packageId = z
  .string()
  .trim()
  .toLowerCase()
  .max(100)
  .overwrite((id) => id.replace(/^urn[:+]uuid[:+]/, ''))
  .regex(/^[\w-]+$/, 'must be the id of a package')
  .describe('The id of a package, with or without `urn:uuid:`');

export const value = z.string().trim().max(DESCRIPTION_LIMITS.value);
export const values = z.array(value.min(1)).max(DESCRIPTION_LIMITS.values);

export const DescriptionSchema = z.strictObject({
  title: value.min(1),
  description: z.string().trim().max(DESCRIPTION_LIMITS.text).optional(),
  date: value.optional().describe('When the content was made, in any form'),
  rights: value.optional(),
  creator: values.optional(),
  subject: values.optional(),
  identifier: values.optional().describe("The catalogue's own"),
});

export const SipDetailsSchema = z.strictObject({
  description: DescriptionSchema,
  submitter: value.min(1).describe('The organisation or person that hands it over'),
  category: value.optional().describe("One of E-ARK's content categories, or your own. Default: Mixed."),
  agreement: value.optional().describe('The reference of the submission agreement'),
  parent: value.optional().describe('The identifier of the package that it is a part of'),
  children: z.array(value.min(1)).max(100).optional(),
});

export const PACKAGE_STATES = ['running', 'paused', 'failed', 'refused', 'held', 'stored'] as const;

const IngestSchema = z.object({
  delivery: z.string().describe('The name of the file or folder that it came as'),
  depositor: z.string(),
  job: z.string().optional().describe('The last that worked on it'),
  lastTask: z.string().optional(),
  failure: z
    .object({
      task: z.string(),
      time: z.string(),
      cause: z.string(),
      refused: z.boolean(),
      findings: z.array(FindingSchema),
    })
    .optional(),
});

export const PackageSchema = z
  .object({
    id: z.string(),
    urn: z.string(),
    collection: z.string(),
    href: z.string().describe('Its permanent address, from the root of the server'),
    state: z.enum(PACKAGE_STATES).describe('`held`: stored, but for curators alone until it is released'),
    title: z.string(),
    kind: z.enum(['e-ark', 'bag', 'files']).optional().describe('What was delivered'),
    received: z.string(),
    files: z.int().describe('Delivered files that the caller may see'),
    bytes: z.int().optional().describe('Absent if some files are closed to the caller'),
    version: z.int().optional().describe('The number of the latest'),
    parent: z.string().optional(),
    ingest: IngestSchema.optional().describe('For curators'),
  })
  .meta({ id: 'Package' });

export const TaskRunSchema = z.object({
  task: z.string(),
  time: z.string(),
  outcome: z.enum(['success', 'warning', 'skipped']),
  detail: z.string(),
  findings: z.array(FindingSchema).optional(),
});

async function stateOf(view: View, { id, aip, failure, job }: PackageRecord, held: Set<string | undefined>) {
  if (aip) return held.has(id) ? 'held' : 'stored';
  if (failure?.refused) return 'refused';
  const last = job ? await view.archive.jobs.get(job) : undefined;
  if (last && !hasEnded(last)) return 'running';
  return failure || last?.state === 'failed' ? 'failed' : 'paused';
}

/** `held` has the ids of the packages that await release. */
export async function describePackage(
  view: View,
  record: PackageRecord,
  files: number,
  held: Set<string | undefined>,
): Promise<z.output<typeof PackageSchema>> {
  const { id, about, aip, kind, received, delivery, depositor, job, tasks, versions, failure } = record;
  const ingest = { delivery: delivery.name, depositor, job, lastTask: tasks.at(-1)?.task, failure };
  return {
    id,
    urn: urnOf(id),
    collection: view.name,
    href: `/api/v1/collections/${view.name}/packages/${id}`,
    state: await stateOf(view, record, held),
    title: about?.description.title ?? delivery.name,
    kind,
    received,
    files,
    bytes: aip?.files === files ? aip.bytes : undefined,
    version: versions.length || undefined,
    parent: about?.parent,
    ingest: isCuratorOf(view, record) ? ingest : undefined,
  };
}
