import type { Archive } from '../archive/archive.js';
import { COLLECTIONS, type Collection } from '../archive/collections.js';
import { type JobOptions, submitOn } from '../archive/job-access.js';
import { OPERATOR } from '../archive/users.js';
import { type View, viewOf } from '../archive/view.js';
import { collect } from '../formats/streams.js';
import { hasEnded, type JobRecord } from '../jobs/job.js';
import { updateRow } from '../ports/row-store.js';
import { type AuditParams, holdingsToAudit } from './audit.js';

const USUAL_DAYS = 90;
const HOUR = 3_600_000;
const SCHEDULE = 'fixity-schedule';

/** How often each container of a collection is audited; 0 for never. */
export const auditInterval = ({ settings }: Collection): number =>
  (settings?.fixity as { everyDays: number } | undefined)?.everyDays ?? USUAL_DAYS;

export const submitAudit = (view: View, params: AuditParams, options: JobOptions = {}): Promise<JobRecord> =>
  submitOn(view, [{ type: 'audit', params }], { ...options, addsOnly: true });

/** Once an hour, starts an audit of what is due in each collection, unless its last one is still under way. */
export async function scheduleAudits(archive: Archive): Promise<void> {
  const { rows } = archive;
  const hour = Math.floor(Date.now() / HOUR);
  if (
    !(await updateRow<number>(rows, { partition: SCHEDULE, sort: '*' }, (last) => (last === hour ? undefined : hour)))
  )
    return;
  for await (const collection of archive.ledger.list<Collection>(COLLECTIONS)) {
    const everyDays = auditInterval(collection);
    if (collection.removed || collection.selection || everyDays === 0) continue;
    const key = { partition: SCHEDULE, sort: collection.name };
    const lastId = (await rows.get<string>(key))?.value;
    const last = lastId && (await archive.jobs.get(lastId));
    if (last && !hasEnded(last)) continue;
    if ((await collect(holdingsToAudit(archive, collection.name, { everyDays }), 1)).length === 0) continue;
    const job = await submitAudit(await viewOf(archive, OPERATOR, collection), { everyDays, repair: true });
    await rows.put(key, job.id);
  }
}
