import type { Archive } from '../archive/archive.js';
import { hasEnded } from '../jobs/job.js';

// A password is kept apart from a job's parameters, which last as long as the job's record.

const CREDENTIALS = 'import-credentials';
const keyOf = (job: string) => ({ partition: CREDENTIALS, sort: job });
/** The row is written just before its job. */
const SUBMISSION_TIME = 60_000;

interface Kept {
  authorization: string;
  since: number;
}

export async function keepCredentials({ rows }: Archive, job: string, authorization: string): Promise<void> {
  await rows.put(keyOf(job), { authorization, since: Date.now() } satisfies Kept);
}

export const credentialsOf = async ({ rows }: Archive, job: string): Promise<string | undefined> =>
  (await rows.get<Kept>(keyOf(job)))?.value.authorization;

/** Forgets those of jobs that have ended. */
export async function forgetCredentials(archive: Archive): Promise<void> {
  for await (const { sort, value } of archive.rows.scan<Kept>(CREDENTIALS)) {
    const job = await archive.jobs.get(sort);
    if (job ? hasEnded(job) : Date.now() - value.since > SUBMISSION_TIME) await archive.rows.delete(keyOf(sort));
  }
}

export const forgetCredentialsOf = ({ rows }: Archive, job: string): Promise<boolean> => rows.delete(keyOf(job));
