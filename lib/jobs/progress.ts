import { type RowStore, updateRow, withPrefix } from '../ports/row-store.js';
import type { JobRecord } from './job.js';

/** Shards share a few rows, so that writers seldom collide and a reader has little to add up. */
const LANES = 16;

interface Lane {
  finished: number;
  running: Record<number, number>;
}

const partitionOf = (job: string) => `progress|${job}`;

export async function recordProgress(
  rows: RowStore,
  job: string,
  stage: number,
  shard: number,
  done: number,
  finished: boolean,
): Promise<void> {
  await updateRow<Lane>(
    rows,
    { partition: partitionOf(job), sort: `${stage}/${shard % LANES}` },
    (lane = { finished: 0, running: {} }) => {
      const { [shard]: _, ...others } = lane.running;
      return finished
        ? { finished: lane.finished + done, running: others }
        : { ...lane, running: { ...others, [shard]: done } };
    },
  );
}

export interface Progress {
  /** Of the active stage, in the weight of its shards. */
  done: number;
  total: number;
  /** When the active stage will end at its rate so far. */
  expectedEnd?: string;
}

export async function progressOf(rows: RowStore, job: JobRecord): Promise<Progress | undefined> {
  if (job.state !== 'running' || !job.plan) return undefined;
  let done = 0;
  for await (const { value } of rows.scan<Lane>(partitionOf(job.id), withPrefix(`${job.stage}/`))) {
    done += Object.values(value.running).reduce((sum, part) => sum + part, value.finished);
  }
  const total = job.plan.weight;
  if (done === 0) return { done, total };
  const started = Date.parse(job.plan.started);
  const duration = Math.min(((Date.now() - started) * total) / Math.min(done, total), 1e12);
  return { done: Math.min(done, total), total, expectedEnd: new Date(started + duration).toISOString() };
}

export async function clearProgress(rows: RowStore, job: string): Promise<void> {
  const partition = partitionOf(job);
  const lanes = [];
  for await (const { sort } of rows.scan(partition)) lanes.push({ partition, sort, value: undefined });
  await rows.batch(lanes);
}
