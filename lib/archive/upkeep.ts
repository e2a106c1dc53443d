import { shortHash } from '../formats/digest.js';
import type { JobRecord } from '../jobs/job.js';
import type { Archive } from './archive.js';
import { DUE_REMOVALS, type DueRemoval } from './removal.js';
import { expireUploads } from './uploads.js';
import { OPERATOR } from './users.js';
import { deliverWebhooks } from './webhooks.js';

/** Submits the job that clears a removal, once however often it is asked; one that has failed is tried again. */
export async function submitPurge(
  archive: Archive,
  due: DueRemoval,
  owner: string = OPERATOR.user,
  attached?: boolean,
): Promise<JobRecord> {
  const id = `purge-${shortHash(JSON.stringify([due.collection, due.container, due.purgeAfter]), 24)}`;
  const job = await archive.jobs.get(id);
  if (!job) return archive.jobs.submit({ id, links: [{ type: 'purge', params: due }], owner, attached });
  const mayRetry =
    (job.state === 'failed' || job.state === 'cancelled') &&
    (attached || Date.now() - Date.parse(job.ended ?? '') > 3_600_000);
  return mayRetry ? archive.jobs.retry(id, attached) : job;
}

export async function purgeDue(archive: Archive, attached?: boolean): Promise<JobRecord[]> {
  const jobs: JobRecord[] = [];
  for await (const due of archive.ledger.list<DueRemoval>(DUE_REMOVALS, { to: `${new Date().toISOString()}~` }))
    jobs.push(await submitPurge(archive, due, undefined, attached));
  return jobs;
}

/** All that a service does of itself. Call it each minute; one part's failure does not hold up the others. */
export async function upkeep(archive: Archive): Promise<void> {
  const chores = [
    () => archive.ledger.catchUp(),
    () => archive.jobs.schedule(),
    () => archive.jobs.sweep(),
    () => deliverWebhooks(archive),
    () => purgeDue(archive),
    () => expireUploads(archive),
    ...archive.registry.chores.map((chore) => () => chore(archive)),
  ];
  const errors: unknown[] = [];
  for (const chore of chores) await chore().catch((error) => errors.push(error));
  if (errors.length > 0) throw new AggregateError(errors, errors.join('; '));
}
