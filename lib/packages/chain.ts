import type { PackageRecord } from './records.js';
import { lastTask, type Task } from './task.js';
import { assignId } from './tasks/assign-id.js';
import { checkDelivery } from './tasks/check-delivery.js';
import { checkMigrations } from './tasks/check-migrations.js';
import { describe } from './tasks/describe.js';
import { extract } from './tasks/extract.js';
import { identify } from './tasks/identify.js';
import { indexFiles } from './tasks/index-files.js';
import { migrate } from './tasks/migrate.js';
import { pack } from './tasks/pack.js';
import { publish } from './tasks/publish.js';
import { scan } from './tasks/scan.js';
import { store } from './tasks/store.js';
import { validateAip } from './tasks/validate-aip.js';
import { validateSubmission } from './tasks/validate-submission.js';
import { verify } from './tasks/verify.js';
import { writeMets } from './tasks/write-mets.js';
import { writePremis } from './tasks/write-premis.js';

/** From a delivery to an AIP. A job offers the package to each in turn, and one runs if the last is among its `after`. */
export const TASKS: Task[] = [
  checkDelivery,
  assignId,
  extract,
  scan,
  validateSubmission,
  describe,
  identify,
  migrate,
  checkMigrations,
  writePremis,
  writeMets,
  validateAip,
  pack,
  store,
  verify,
  indexFiles,
  publish,
];

/** The tasks that may run now. The first is the usual one. */
export const nextTasks = (record: PackageRecord): string[] =>
  TASKS.filter(({ after }) => after.includes(lastTask(record))).map(({ name }) => name);
