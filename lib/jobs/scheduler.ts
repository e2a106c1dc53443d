import { messageOf } from '../errors.js';
import { collect } from '../formats/streams.js';
import type { Host } from '../ports/host.js';
import { type Row, updateRow } from '../ports/row-store.js';
import { QUEUES, type Queue, type Run } from '../ports/runner.js';
import { getJob, hasEnded, isCurrent, type JobRecord, jobKey, updateRun } from './job.js';
import { WaitingLines } from './queues.js';

/** How long a run may go without its runner vouching for it. */
export const LEASE = 15_000;
const INTERRUPTION_LIMIT = 5;

/** The right to run. A queue has a fixed number of slots; an attached job has one to itself. */
interface Slot {
  run: Run;
  until: number;
}

const ATTACHED = 'slots|attached';

export const attachedSlot = (run: Run) => ({
  key: { partition: ATTACHED, sort: run.job },
  value: { run, until: Date.now() + LEASE },
});

/** Decides what runs, from the rows alone. Any number of processes may do so at once, and die at any point. */
export class Scheduler {
  constructor(
    private readonly host: Host,
    /** Called, perhaps more than once, for each run whose job has ended, before its slot is given up. */
    private readonly settle: (job: JobRecord) => Promise<void>,
  ) {}

  async schedule(queues: readonly Queue[] = QUEUES): Promise<void> {
    await Promise.all(queues.map((queue) => this.fill(queue)));
  }

  /** Renews the leases of this process's attached jobs, and fails those whose command has died. */
  async reviewAttached(): Promise<void> {
    for (const slot of await collect(this.host.rows.scan<Slot>(ATTACHED))) await this.review(ATTACHED, slot);
  }

  private async fill(queue: Queue): Promise<void> {
    const partition = `slots|${queue}`;
    const taken = new Set<string>();
    for (const slot of await collect(this.host.rows.scan<Slot>(partition))) {
      if (await this.review(partition, slot)) taken.add(slot.sort);
    }
    for (let number = 0; number < this.host.slots[queue]; number++) {
      if (!taken.has(String(number)) && !(await this.startNext(queue, partition, String(number)))) return;
    }
  }

  /** True if the slot is still in use. */
  private async review(partition: string, { sort, value: { run, until }, version }: Row<Slot>): Promise<boolean> {
    const { rows, runner } = this.host;
    const key = { partition, sort };
    let job = await getJob(rows, run.job);
    const left = until - Date.now();
    if (isCurrent(job, run)) {
      if (left > (LEASE * 2) / 3) return true;
      if (await runner.isRunning(run)) {
        await rows.put(key, { run, until: Date.now() + LEASE }, { ifVersion: version });
        return true;
      }
      if (left > 0) return true;
      job = (await updateRun(rows, run, interrupted)) ?? (await getJob(rows, run.job));
    } else if (job?.state === 'queued' && job.attempt < run.attempt && left > 0) {
      // Another process has taken the slot and is about to start the job.
      return true;
    }
    if (job?.state === 'queued') await new WaitingLines(rows, job.queue).add(job);
    else if (job && hasEnded(job)) await this.settle(job);
    return !(await rows.delete(key, { ifVersion: version }));
  }

  /** False if nothing is waiting. */
  private async startNext(queue: Queue, partition: string, sort: string): Promise<boolean> {
    const { rows, runner } = this.host;
    const lines = new WaitingLines(rows, queue);
    for (let waiting = await lines.next(); waiting; waiting = await lines.next()) {
      const job = await getJob(rows, waiting.job);
      if (job?.state !== 'queued') {
        await lines.remove(waiting);
        continue;
      }
      const run: Run = { job: job.id, attempt: job.attempt + 1, queue };
      const slot: Slot = { run, until: Date.now() + LEASE };
      if (!(await rows.put({ partition, sort }, slot, { ifVersion: null }))) return true;
      const started = await updateRow<JobRecord>(rows, jobKey(job.id), (now) =>
        now?.state === 'queued' && now.attempt === job.attempt
          ? { ...now, state: 'running', attempt: run.attempt, started: now.started ?? new Date().toISOString() }
          : undefined,
      );
      if (!started) {
        const own = await rows.get<Slot>({ partition, sort });
        if (own?.value.until === slot.until) await rows.delete({ partition, sort }, { ifVersion: own.version });
        continue;
      }
      await lines.remove(waiting);
      await lines.markServed(job.owner);
      // If the start fails, the lease runs out and the job is queued again.
      await runner
        .start(run)
        .catch((error) => updateRun(rows, run, () => ({ waiting: `It could not be started: ${messageOf(error)}` })));
      return true;
    }
    return false;
  }
}

function interrupted(job: JobRecord): Partial<JobRecord> {
  if (!job.attached && job.interruptions < INTERRUPTION_LIMIT)
    return { state: 'queued', interruptions: job.interruptions + 1 };
  const error = job.attached
    ? 'The command that ran this job was interrupted.'
    : `The job was interrupted ${job.interruptions + 1} times.`;
  return {
    state: 'failed',
    ended: new Date().toISOString(),
    error: [error, job.waiting].filter(Boolean).join(' '),
    waiting: undefined,
  };
}
