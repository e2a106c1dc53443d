import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../../ports/host.js';
import type { Run, Runner } from '../../ports/runner.js';
import { S3Buckets } from './buckets.js';
import { DynamoRows } from './dynamo-rows.js';
import { MachineRunner } from './machine-runner.js';
import { DEPLOYMENT_VARIABLE, type Deployment } from './names.js';
import { S3Objects } from './s3-objects.js';
import { OpenSearchIndex } from './search/opensearch-index.js';

export type AwsHost = Host & { objects: S3Objects };

export function readDeployment(): Deployment {
  const json = process.env[DEPLOYMENT_VARIABLE];
  if (!json) throw new Error(`${DEPLOYMENT_VARIABLE} is not set. This code runs only in a deployment's own stacks.`);
  return JSON.parse(json);
}

/** Workers cannot reach the state machines. They leave every run as it is, and a job that they submit in its queue. */
const BYSTANDER: Runner = {
  start: () => Promise.reject(new Error('A step cannot start a run.')),
  cancel: async () => {},
  isRunning: async () => true,
};

/** `fail` ends a job whose execution is found to have failed. */
export function awsHost(
  { buckets, secondCopy, table, search, lanes, machines }: Deployment,
  fail: (run: Run, error: string) => Promise<void>,
): AwsHost {
  const [example, full] = machines ? [lanes.example.jobs, lanes.full.jobs] : [0, 0];
  const others = new S3Buckets();
  return {
    objects: new S3Objects(buckets),
    secondCopy: secondCopy ? new S3Objects({ archive: secondCopy }) : undefined,
    rows: new DynamoRows(table),
    search: new OpenSearchIndex(search),
    runner: machines ? new MachineRunner(machines, fail) : BYSTANDER,
    buckets: async () => others,
    confinesTools: true,
    watchesStaging: true,
    slots: { example, full, 'example-single': example, 'full-single': full },
    parallelism: lanes.full.shards,
    scratchFolder: join(tmpdir(), 'fonds'),
  };
}
