import type { Archive } from '../archive/archive.js';
import { findHolding, isReady } from '../archive/holdings.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import { OPERATOR } from '../archive/users.js';
import { FondsError } from '../errors.js';
import { type JobType, singleStage } from '../jobs/stage.js';
import { deleteAll } from '../ports/object-store.js';
import { TASKS } from './chain.js';
import { forgetPackage } from './clearing.js';
import { findPackage, type PackageRecord, updatePackage } from './records.js';
import { liftHolds } from './release.js';
import { pack } from './tasks/pack.js';
import { outputIn, taskPrefix } from './work.js';

export interface RollbackParams {
  package: string;
  /** The last task to keep. Without it, the package is given up altogether. */
  to?: string;
}

export async function checkRollback(archive: Archive, record: PackageRecord, to?: string): Promise<void> {
  const container = outputIn(record, pack)?.container;
  if (record.aip || (container && isReady(await findHolding(archive, record.collection, container))))
    throw new FondsError('conflict', 'A stored package cannot be rolled back. Its owner may remove its container.');
  if (to !== undefined && !record.tasks.some(({ task }) => task === to))
    throw new FondsError('invalid', `The package has not been through a task ${JSON.stringify(to)}.`, 'to');
}

async function rollBack(context: JobContext<RollbackParams>): Promise<{ package: string }> {
  const { archive, params, job } = context;
  const { name: collection } = await jobView(context, 'curator');
  const found = await findPackage(archive, collection, params.package);
  if (!found) return { package: params.package };
  await checkRollback(archive, found, params.to);
  const change = (tasks: (now: PackageRecord) => PackageRecord['tasks']) =>
    updatePackage(archive, collection, found.id, (now) =>
      now && !now.aip ? { ...now, job: job.id, failure: undefined, tasks: tasks(now) } : undefined,
    );
  for (const task of TASKS.slice(TASKS.findIndex(({ name }) => name === params.to) + 1).reverse()) {
    // The record lets go of a task first, so that it never counts on what is gone.
    const record = await change(({ tasks }) => tasks.filter((run) => run.task !== task.name));
    if (!record || record.aip) throw new FondsError('conflict', 'The package was stored or given up meanwhile.');
    await task.undo?.(archive, record);
    await deleteAll(archive.objects, taskPrefix(record, task.name));
  }
  if (params.to === undefined) {
    await liftHolds(archive, OPERATOR.user, found);
    await forgetPackage(archive, collection, found.id);
  }
  return { package: found.id };
}

export const rollbackJob: JobType<JobContext<RollbackParams>> = {
  singleStep: true,
  stages: [singleStage('roll-back', rollBack)],
};
