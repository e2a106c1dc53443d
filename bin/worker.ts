import { workerData } from 'node:worker_threads';
import { Archive } from '../lib/archive/archive.js';
import { openLocalStores } from '../lib/hosts/local/stores.js';
import { callStep, describeFailure, type StepCall, type StepReply } from '../lib/jobs/calls.js';
import { buckets } from './buckets.js';
import type { WorkerOptions } from './local.js';
import { registry } from './registry.js';

const options = workerData as WorkerOptions;
// An error in loading shows when the job needs its type.
if (options.warm) registry.jobTypes[options.warm]?.().catch(() => {});

const stores = openLocalStores(options);
const notHere = () => Promise.reject(new Error('A step cannot start or stop a run.'));
// With no slots, a job that a step submits waits in its queue for the process that runs the queues.
const slots = { example: 0, full: 0, 'example-single': 0, 'full-single': 0 };
const archive = new Archive(
  { ...stores, slots, buckets, runner: { start: notHere, cancel: async () => {}, isRunning: async () => false } },
  registry,
);

export default (call: StepCall): Promise<StepReply> =>
  callStep(archive.steps, call).then(
    (value) => ({ value }),
    (error) => ({ failure: describeFailure(error) }),
  );
