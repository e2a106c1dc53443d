import * as z from 'zod';
import { releasedResult, submitOn } from '../../archive/job-access.js';
import { FondsError } from '../../errors.js';
import type { ValidationParams } from '../../packages/validation/job.js';
import { EARK_VERSIONS } from '../../packages/validation/options.js';
import { FINDINGS_PER_RULE, LEVELS, PACKAGE_KINDS, type Report } from '../../packages/validation/report.js';
import { collection, input, operation, webhook } from '../operation.js';
import { FileReference, inputOf } from './ingest.js';
import { describeJob, JobSchema, job } from './jobs.js';

export const FindingSchema = z
  .object({
    rule: z.string().describe('An E-ARK requirement, BAGIT- and a section of RFC 8493, or FONDS- and a name'),
    level: z.enum(LEVELS),
    file: z.string().describe("From the package's root"),
    message: z.string(),
  })
  .meta({ id: 'Finding' });

export const ReportSchema = z
  .object({
    valid: z.boolean().describe('No finding is an error'),
    kind: z.enum(PACKAGE_KINDS).optional(),
    version: z.string().optional().describe('Of the specification, where it is known'),
    findings: z.array(FindingSchema).describe(`At most ${FINDINGS_PER_RULE} for each rule and level`),
    counts: z.object({ error: z.int(), warning: z.int(), info: z.int() }),
    checks: z.array(z.object({ name: z.string(), ran: z.boolean(), note: z.string().optional() })),
  })
  .meta({ id: 'ValidationReport' });

export const validationOperations = {
  validatePackage: operation({
    method: 'POST',
    path: '/collections/{collection}/validations',
    summary: 'Validate an uploaded E-ARK package or bag without ingesting it',
    rule: 'curator',
    input: input({
      collection,
      file: FileReference,
      version: z.enum(EARK_VERSIONS).optional().describe('Hold an E-ARK package to this version'),
      webhook,
    }),
    output: JobSchema,
    async run(call, { file, version, webhook: url }) {
      const params: ValidationParams = { input: await inputOf(call.view, file), version };
      const options = { webhook: url, attached: call.attached, addsOnly: true };
      return describeJob(call, await submitOn(call.view, [{ type: 'validate-package', params }], options));
    },
  }),

  validationReport: operation({
    method: 'GET',
    path: '/jobs/{job}/validation',
    summary: 'Get the report of a validation',
    rule: 'job',
    input: input({ job }),
    output: ReportSchema,
    async run({ archive, principal, job: record }) {
      if (record.types[0] !== 'validate-package')
        throw new FondsError('not-found', 'This job validates nothing.', 'job');
      return releasedResult<Report>(archive, principal, record);
    },
  }),
};
