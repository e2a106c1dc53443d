import { FondsError } from '../errors.js';
import { jsonLines } from '../formats/streams.js';
import type { Host } from '../ports/host.js';
import { deleteAll, getJson, putJson } from '../ports/object-store.js';
import { updateRow } from '../ports/row-store.js';
import type { Run } from '../ports/runner.js';
import {
  type Basis,
  getJob,
  hasEnded,
  type JobLink,
  type JobRecord,
  jobKey,
  linkResultKey,
  linksKey,
  newId,
  problemsPrefix,
  resultPrefix,
  runOf,
  updateRun,
  workPrefix,
} from './job.js';
import { emptyTally, type Problem } from './problems.js';
import { clearProgress } from './progress.js';
import { WaitingLines } from './queues.js';
import { attachedSlot, Scheduler } from './scheduler.js';
import type { JobTypes } from './stage.js';

export interface Submission {
  links: JobLink[];
  owner: string;
  collection?: string;
  example?: boolean;
  /** The same id submits only once. */
  id?: string;
  attached?: boolean;
  basis?: Basis;
  replaces?: string;
  webhook?: string;
}

export type JobList = { owner: string } | { collection: string } | 'all';

const listOf = (list: JobList): string =>
  list === 'all' ? 'jobs' : 'owner' in list ? `jobs-by|${list.owner}` : `jobs-in|${list.collection}`;

const listKeys = (job: JobRecord) =>
  (['all', { owner: job.owner }, ...(job.collection ? [{ collection: job.collection }] : [])] as JobList[]).map(
    (list) => ({
      partition: listOf(list),
      sort: listCursor(job),
    }),
  );

/** Ids that derive from content do not sort by time. */
export const listCursor = ({ submitted, id }: JobRecord): string => `${submitted} ${id}`;

/** How long a job that did not succeed can be retried from where it stopped. */
const RETRY_PERIOD = 7 * 86_400_000;
const LEFTOVERS = 'job-leftovers';

export class JobManager {
  private readonly scheduler: Scheduler;

  constructor(
    private readonly host: Host,
    private readonly types: JobTypes<never>,
    /** Called at least once for each job that ends. */
    private readonly onEnd: (job: JobRecord) => Promise<void>,
  ) {
    this.scheduler = new Scheduler(host, (job) => this.settle(job));
  }

  async submit({ links, example, id = newId(), ...details }: Submission): Promise<JobRecord> {
    const { objects, rows } = this.host;
    const types = await Promise.all(links.map(({ type }) => this.typeNamed(type)));
    let job: JobRecord = {
      ...details,
      id,
      types: links.map(({ type }) => type),
      queue: `${example ? 'example' : 'full'}${types.every(({ singleStep }) => singleStep) ? '-single' : ''}`,
      state: details.attached ? 'running' : 'queued',
      attempt: details.attached ? 1 : 0,
      interruptions: 0,
      submitted: new Date().toISOString(),
      stages: types.flatMap(({ stages }, link) => stages.map(({ name }) => ({ link, name }))),
      stage: 0,
      problems: emptyTally(),
    };
    if (job.attached) job.started = job.submitted;
    await putJson(objects, linksKey(id), links, { ifAbsent: true });
    // If the id is known, an earlier call may have died before the job was in its line.
    if (!(await rows.put(jobKey(id), job, { ifVersion: null }))) job = await this.require(id);
    await rows.batch(listKeys(job).map((key) => ({ ...key, value: id })));
    return this.launch(job);
  }

  get(id: string): Promise<JobRecord | undefined> {
    return getJob(this.host.rows, id);
  }

  /** Newest first. `before` is a `listCursor`. */
  async *list(list: JobList, before?: string): AsyncGenerator<JobRecord> {
    for await (const { value } of this.host.rows.scan<string>(listOf(list), { to: before, reverse: true })) {
      const job = await this.get(value);
      if (job) yield job;
    }
  }

  async linksOf(id: string): Promise<JobLink[]> {
    return (await getJson<JobLink[]>(this.host.objects, linksKey(id))) ?? [];
  }

  /** The result of a link of a job that has succeeded; undefined once it has expired. */
  async resultOf<T>(job: JobRecord, link = 0): Promise<T | undefined> {
    return job.state === 'succeeded' ? getJson<T>(this.host.objects, linkResultKey(job.id, link)) : undefined;
  }

  async *problemsOf(id: string): AsyncGenerator<Problem> {
    const { objects } = this.host;
    for await (const { key } of objects.list(problemsPrefix(id))) yield* jsonLines<Problem>(objects.stream(key));
  }

  positionOf(job: JobRecord): Promise<number> {
    return new WaitingLines(this.host.rows, job.queue).positionOf(job);
  }

  /** Starts what can start, and recovers what was abandoned. Call it at least once a minute. */
  async schedule(): Promise<void> {
    await Promise.all([this.scheduler.reviewAttached(), this.scheduler.schedule()]);
  }

  /** For a process that runs attached jobs only: call it every few seconds while one runs. */
  keepAttached(): Promise<void> {
    return this.scheduler.reviewAttached();
  }

  /** Ends a run. The one write that makes a job succeed is also what publishes its results. */
  async finish(run: Run, error?: string): Promise<void> {
    const state = error === undefined ? 'succeeded' : 'failed';
    await updateRun(this.host.rows, run, () => ({
      state,
      error: error?.slice(0, 2000),
      ended: new Date().toISOString(),
      waiting: undefined,
    }));
    const job = await this.get(run.job);
    await (job?.attached ? this.scheduler.reviewAttached() : this.scheduler.schedule([run.queue]));
  }

  async cancel(id: string): Promise<JobRecord> {
    let wasRunning = false;
    const job = await updateRow<JobRecord>(this.host.rows, jobKey(id), (now) => {
      wasRunning = now?.state === 'running';
      return now && !hasEnded(now)
        ? { ...now, state: 'cancelled', ended: new Date().toISOString(), waiting: undefined }
        : undefined;
    });
    if (!job) throw new FondsError('conflict', `Job ${id} has already ended.`);
    if (wasRunning) await this.host.runner.cancel(runOf(job));
    else await this.settle(job);
    return job;
  }

  /** Takes up a failed or cancelled job where it stopped. */
  async retry(id: string, attached?: boolean): Promise<JobRecord> {
    const job = await updateRow<JobRecord>(this.host.rows, jobKey(id), (now) => {
      if (now?.state !== 'failed' && now?.state !== 'cancelled') return undefined;
      // An attached job's work is removed as soon as it ends.
      const isKept = !now.attached && Date.now() - Date.parse(now.ended ?? '') < RETRY_PERIOD - 3_600_000;
      const start = isKept ? {} : { stage: 0, plan: undefined, problems: emptyTally() };
      const state = attached
        ? ({ state: 'running', attempt: now.attempt + 1 } as const)
        : ({ state: 'queued' } as const);
      return { ...now, ...start, ...state, attached, interruptions: 0, ended: undefined, error: undefined };
    });
    if (!job) throw new FondsError('conflict', 'Only a failed or cancelled job can be retried.');
    return this.launch(job);
  }

  /** Removes a job's record and everything that it made. */
  async erase(job: JobRecord): Promise<void> {
    await deleteAll(this.host.objects, workPrefix(job.id));
    await deleteAll(this.host.objects, resultPrefix(job.id));
    await this.host.rows.delete(jobKey(job.id));
    await this.host.rows.batch(listKeys(job).map((key) => ({ ...key, value: undefined })));
  }

  /** Removes the work of jobs that can no longer be retried from where they stopped. */
  async sweep(): Promise<void> {
    const { objects, rows } = this.host;
    for await (const { sort, value: id } of rows.scan<string>(LEFTOVERS, {
      to: new Date(Date.now() - RETRY_PERIOD).toISOString(),
    })) {
      const job = await this.get(id);
      if (!job || sort.startsWith(`${job.ended} `)) await deleteAll(objects, workPrefix(id));
      await rows.delete({ partition: LEFTOVERS, sort });
    }
  }

  private async launch(job: JobRecord): Promise<JobRecord> {
    const { rows, runner } = this.host;
    if (job.attached && job.state === 'running') {
      const { key, value } = attachedSlot(runOf(job));
      await rows.put(key, value);
      await runner.start(runOf(job));
    } else if (job.state === 'queued') {
      await new WaitingLines(rows, job.queue).add(job);
      await this.scheduler.schedule([job.queue]);
    }
    return this.require(job.id);
  }

  private async settle(job: JobRecord): Promise<void> {
    const { objects, rows } = this.host;
    await this.onEnd(job);
    await clearProgress(rows, job.id);
    if (job.state === 'succeeded' || job.attached) await deleteAll(objects, workPrefix(job.id));
    // Steps of a cancelled job may still be writing.
    if (job.state !== 'succeeded') await rows.put({ partition: LEFTOVERS, sort: `${job.ended} ${job.id}` }, job.id);
  }

  private async require(id: string): Promise<JobRecord> {
    const job = await this.get(id);
    if (!job) throw new FondsError('not-found', 'There is no such job.');
    return job;
  }

  private typeNamed(name: string) {
    const load = Object.hasOwn(this.types, name) ? this.types[name] : undefined;
    if (!load) throw new FondsError('invalid', `There is no job type ${name}.`);
    return load();
  }
}
