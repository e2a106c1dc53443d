import * as z from 'zod';
import type { Archive } from '../../archive/archive.js';
import { isWithheld, maySeeJob, releasedResult, submitOn } from '../../archive/job-access.js';
import { purgeDue } from '../../archive/upkeep.js';
import { type Principal, principalOf } from '../../archive/users.js';
import { openView } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { hasEnded, JOB_STATES, type JobRecord } from '../../jobs/job.js';
import { type JobList, listCursor } from '../../jobs/manager.js';
import { PROBLEM_LEVELS } from '../../jobs/problems.js';
import { progressOf } from '../../jobs/progress.js';
import { QUEUES } from '../../ports/runner.js';
import { collection, cursor, done, input, limit, operation, page, pageOf } from '../operation.js';

export const job = z.string().describe('The id of a job');

const ProblemSchema = z
  .object({
    level: z.enum(PROBLEM_LEVELS),
    file: z.string(),
    container: z.string().optional(),
    offset: z.int().optional(),
    cause: z.string(),
  })
  .meta({ id: 'Problem' });

export const JobSchema = z
  .object({
    id: z.string(),
    type: z.string(),
    chain: z.array(z.string()).describe('The types of all its links'),
    collection: z.string().optional(),
    owner: z.string(),
    state: z.enum(JOB_STATES),
    queue: z.enum(QUEUES),
    position: z.int().optional().describe('In its queue; 1 is next'),
    stages: z.array(z.string()),
    stage: z.int().describe('The index of the active stage; the number of stages once all are done'),
    progress: z
      .object({ done: z.number(), total: z.number(), expectedEnd: z.string().optional() })
      .optional()
      .describe('Of the active stage, mostly in stored bytes'),
    waiting: z.string().optional().describe('What a running job is waiting for'),
    submitted: z.string(),
    started: z.string().optional(),
    ended: z.string().optional(),
    error: z.string().optional(),
    problemCounts: z.record(z.enum(PROBLEM_LEVELS), z.int()),
    problems: z.array(ProblemSchema).describe('The gravest 50'),
    withheld: z
      .boolean()
      .describe('Some of its input has since been restricted or removed, so its result is closed until it is rerun'),
    replaces: z.string().optional(),
  })
  .meta({ id: 'Job' });

export type Job = z.output<typeof JobSchema>;

export async function describeJob(
  { archive, principal }: { archive: Archive; principal: Principal },
  record: JobRecord,
): Promise<Job> {
  const {
    id,
    types,
    collection: name,
    owner,
    state,
    queue,
    stage,
    waiting,
    submitted,
    started,
    ended,
    error,
    problems,
    replaces,
  } = record;
  const withheld =
    (state === 'succeeded' || problems.first.length > 0) && (await isWithheld(archive, principal, record));
  return {
    id,
    type: types[0] ?? '',
    chain: types,
    collection: name,
    owner,
    state,
    queue,
    position: state === 'queued' ? await archive.jobs.positionOf(record) : undefined,
    stages: record.stages.map((each) => each.name),
    stage,
    progress: await progressOf(archive.rows, record),
    waiting,
    submitted,
    started,
    ended,
    error,
    problemCounts: problems.counts,
    problems: withheld ? [] : problems.first,
    withheld,
    replaces,
  };
}

/** The jobs of a list that a principal may see, newest first. */
export async function* jobsSeenBy(
  archive: Archive,
  principal: Principal,
  list: JobList,
  before?: string,
): AsyncGenerator<JobRecord> {
  for await (const record of archive.jobs.list(list, before))
    if (await maySeeJob(archive, principal, record)) yield record;
}

/** A job runs with its owner's rights, so only they, or an administrator, may set it going again. */
function requireSubmitter(principal: Principal, record: JobRecord): void {
  if (!principal.admin && record.owner !== principal.user)
    throw new FondsError('forbidden', 'Only the user who submitted the job may do this.');
}

export const jobOperations = {
  listJobs: operation({
    method: 'GET',
    path: '/jobs',
    summary: "List jobs, newest first: the caller's own, those of a collection, or for an administrator all",
    rule: 'user',
    input: input({
      collection: collection.max(63).optional(),
      state: z.enum(JOB_STATES).optional(),
      type: z.string().max(64).optional(),
      cursor,
      limit: limit(50, 200),
    }),
    output: page(JobSchema),
    async run(call, query) {
      const { archive, principal, actor } = call;
      const list: JobList = query.collection
        ? { collection: query.collection }
        : principal.admin
          ? 'all'
          : { owner: actor };
      async function* listed() {
        for await (const record of jobsSeenBy(archive, principal, list, query.cursor?.slice(0, 200))) {
          if ((query.state ?? record.state) === record.state && (query.type ?? record.types[0]) === record.types[0])
            yield record;
        }
      }
      const { entries, next } = await pageOf(listed(), query.limit, listCursor);
      return { entries: await Promise.all(entries.map((record) => describeJob(call, record))), next };
    },
  }),

  getJob: operation({
    method: 'GET',
    path: '/jobs/{job}',
    summary: "See a job's state, stage, place in the queue and progress",
    rule: 'job',
    input: input({ job }),
    output: JobSchema,
    run: (call) => describeJob(call, call.job),
  }),

  jobResult: operation({
    method: 'GET',
    path: '/jobs/{job}/result',
    summary: 'Get the result of a job that has succeeded',
    rule: 'job',
    input: input({ job, link: z.int().min(0).max(100).default(0).describe('Which link of a chain') }),
    output: z.object({ result: z.unknown() }),
    run: async (call, { link }) => ({ result: await releasedResult(call.archive, call.principal, call.job, link) }),
  }),

  jobProblems: operation({
    method: 'GET',
    path: '/jobs/{job}/problems',
    summary: 'List all that a job found damaged, refused, skipped or cut',
    rule: 'job',
    input: input({
      job,
      cursor: z
        .string()
        .regex(/^\d{1,12}$/)
        .optional(),
      limit: limit(1000, 5000),
    }),
    output: page(ProblemSchema),
    async run({ archive, principal, job: record }, query) {
      const start = Number(query.cursor ?? 0);
      async function* listed() {
        if (await isWithheld(archive, principal, record)) return;
        let index = 0;
        for await (const problem of archive.jobs.problemsOf(record.id)) if (index++ >= start) yield problem;
      }
      return pageOf(listed(), query.limit, () => String(start + query.limit));
    },
  }),

  cancelJob: operation({
    method: 'POST',
    path: '/jobs/{job}/cancel',
    summary: 'Stop a job',
    rule: 'job',
    input: input({ job }),
    output: JobSchema,
    run: async (call) => describeJob(call, await call.archive.jobs.cancel(call.job.id)),
  }),

  deleteJob: operation({
    method: 'DELETE',
    path: '/jobs/{job}',
    summary: 'Delete a job that has ended, with the files that it made',
    rule: 'job',
    input: input({ job }),
    output: done,
    async run({ archive, job: record }) {
      if (!hasEnded(record)) throw new FondsError('conflict', 'The job has not ended. Cancel it first.');
      await archive.jobs.erase(record);
      return {};
    },
  }),

  retryJob: operation({
    method: 'POST',
    path: '/jobs/{job}/retry',
    summary: 'Take up a failed or cancelled job where it stopped. For its submitter.',
    rule: 'job',
    input: input({ job }),
    output: JobSchema,
    async run(call) {
      requireSubmitter(call.principal, call.job);
      return describeJob(call, await call.archive.jobs.retry(call.job.id, call.attached));
    },
  }),

  rerunJob: operation({
    method: 'POST',
    path: '/jobs/{job}/rerun',
    summary: 'Run a job again as a new job, on the collection as it is now. The old result stays. For its submitter.',
    rule: 'job',
    input: input({ job }),
    output: JobSchema,
    async run(call) {
      const { archive, job: old, attached } = call;
      requireSubmitter(call.principal, old);
      const [owner, links] = [await principalOf(archive, old.owner), await archive.jobs.linksOf(old.id)];
      if (!hasEnded(old)) throw new FondsError('conflict', 'The job has not ended.');
      if (!owner || !old.collection || !old.basis?.sources.length || links.length === 0)
        throw new FondsError('conflict', 'This job cannot be rerun.');
      const restricted = old.basis.restricted !== undefined;
      const view = await openView(archive, owner, old.collection, { restricted });
      return describeJob(
        call,
        await submitOn(view, links, {
          restricted,
          attached,
          example: old.queue.startsWith('example'),
          replaces: old.id,
          webhook: old.webhook,
        }),
      );
    },
  }),

  purge: operation({
    method: 'POST',
    path: '/purge',
    summary: 'Clear what was removed and is past its grace period, as a server does by itself each minute',
    rule: 'admin',
    input: input({}),
    output: z.object({ jobs: z.array(JobSchema) }),
    run: async (call) => ({
      jobs: await Promise.all((await purgeDue(call.archive, call.attached)).map((record) => describeJob(call, record))),
    }),
  }),

  rebuild: operation({
    method: 'POST',
    path: '/rebuild',
    summary: 'Restore the rows and fill a new search index from the object store, or go on with a rebuild that stopped',
    rule: 'admin',
    input: input({}),
    output: JobSchema,
    async run(call) {
      const { submitRebuild } = await import('../../archive/rebuild.js');
      return describeJob(call, await submitRebuild(call.archive, call.actor, call.attached));
    },
  }),
};
