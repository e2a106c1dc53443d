/** Example and full runs never wait for each other; nor do jobs of many shards and jobs of a single step. */
export const QUEUES = ['example', 'full', 'example-single', 'full-single'] as const;
export type Queue = (typeof QUEUES)[number];

/** One attempt at a job. */
export interface Run {
  job: string;
  attempt: number;
  queue: Queue;
}

/** Takes runs through the `Steps` of lib/jobs, retrying a step that fails, and ends each with `JobManager.finish`. */
export interface Runner {
  /** Returns once the run is under way. Starting the same run again does nothing. */
  start(run: Run): Promise<void>;
  /** Starts no further step of the run. */
  cancel(run: Run): Promise<void>;
  /** Whether this runner knows the run to be under way. */
  isRunning(run: Run): Promise<boolean>;
}
