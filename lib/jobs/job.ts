import { randomBytes } from 'node:crypto';
import { type RowKey, type RowStore, updateRow } from '../ports/row-store.js';
import type { Queue, Run } from '../ports/runner.js';
import type { ProblemTally } from './problems.js';

export const JOB_STATES = ['queued', 'running', 'succeeded', 'failed', 'cancelled'] as const;
export type JobState = (typeof JOB_STATES)[number];

/** What a job was allowed to read, as of its submission. */
export interface Basis {
  /** The last change to access that it is sure to have obeyed. */
  sequence: number;
  sources: string[];
  /** It read restricted items too: those closed by their own collections, or all. */
  restricted?: 'own' | 'all';
}

export interface JobRecord {
  id: string;
  /** The types of the links of the chain. The first names the job. */
  types: string[];
  /** The user on whose behalf it runs. Tenants are served in turn. */
  owner: string;
  collection?: string;
  queue: Queue;
  state: JobState;
  /** Counts starts. Only the latest attempt can change the record. */
  attempt: number;
  /** How often it was found abandoned since it was last submitted or retried. */
  interruptions: number;
  /** The command that submitted it runs it too, outside the queues, and nobody else takes it over. */
  attached?: boolean;
  submitted: string;
  started?: string;
  ended?: string;
  stages: { link: number; name: string }[];
  /** The index of the active stage. */
  stage: number;
  /** Set once the active stage is planned. */
  plan?: { shards: number; weight: number; started: string };
  /** What a running job is waiting for. */
  waiting?: string;
  problems: ProblemTally;
  error?: string;
  basis?: Basis;
  /** The job that this one makes again. */
  replaces?: string;
  /** A URL to call when the job ends. */
  webhook?: string;
}

export interface JobLink {
  type: string;
  params: unknown;
}

export const hasEnded = ({ state }: JobRecord): boolean => state !== 'queued' && state !== 'running';

export const runOf = ({ id, attempt, queue }: JobRecord): Run => ({ job: id, attempt, queue });

let lastTime = 0;

/** Ids sort by the time they were made. */
export function newId(): string {
  lastTime = Math.max(lastTime + 1, Date.now() * 100);
  return lastTime.toString(36).padStart(10, '0') + randomBytes(5).toString('hex');
}

export const jobKey = (id: string): RowKey => ({ partition: `job|${id}`, sort: 'record' });
export const workPrefix = (id: string): string => `work/${id}/`;
export const resultPrefix = (id: string): string => `results/${id}/`;
export const resultKey = (id: string, link: number, name: string): string => `${resultPrefix(id)}${link}/${name}`;
/** Parameters and results can be larger than a row. */
export const linksKey = (id: string): string => `${resultPrefix(id)}job/links.json`;
export const linkResultKey = (id: string, link: number): string => `${resultPrefix(id)}job/result-${link}.json`;
export const problemsPrefix = (id: string): string => `${resultPrefix(id)}job/problems/`;

export const getJob = async (rows: RowStore, id: string): Promise<JobRecord | undefined> =>
  (await rows.get<JobRecord>(jobKey(id)))?.value;

export const isCurrent = (job: JobRecord | undefined, run: Run): job is JobRecord & { state: 'running' } =>
  job?.state === 'running' && job.attempt === run.attempt;

/** Changes the record only while `run` is the job's running attempt. */
export const updateRun = (
  rows: RowStore,
  run: Run,
  change: (job: JobRecord) => Partial<JobRecord> | undefined,
): Promise<JobRecord | undefined> =>
  updateRow<JobRecord>(rows, jobKey(run.job), (job) => {
    if (!isCurrent(job, run)) return undefined;
    const changes = change(job);
    return changes && { ...job, ...changes };
  });
