import { Archive } from '../lib/archive/archive.js';
import { type AwsHost, awsHost, readDeployment } from '../lib/hosts/aws/host.js';
import { Worker } from '../lib/hosts/aws/worker.js';
import { registry } from './registry.js';

export const deployment = readDeployment();

const host: AwsHost = awsHost(deployment, (run, error) => archive.jobs.finish(run, error));

/** The archive of the deployment that this process runs in. */
export const archive: Archive = new Archive(host, registry);

let opening: Promise<unknown> | undefined;

/** For functions that may write to the store. The first call of a process checks its format. */
export async function openArchive(): Promise<Archive> {
  opening ??= Archive.open(host, registry).catch((error) => {
    opening = undefined;
    throw error;
  });
  await opening;
  return archive;
}

export const worker = new Worker(host, registry.jobTypes, { archive });
