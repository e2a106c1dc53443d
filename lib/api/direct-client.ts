import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { OPERATOR } from '../archive/users.js';
import { LEASE } from '../jobs/scheduler.js';
import { type Client, pollJob } from './client.js';
import { findOperation } from './find-operation.js';
import { perform, type Service } from './operation.js';

/** An archive that this process has opened, and whose jobs it runs. */
export interface OpenArchive extends Pick<Service, 'archive' | 'temporary'> {
  /** Settles when this process is done with a job; undefined if it is not running it. */
  whenDone(job: string): Promise<void> | undefined;
  close(): Promise<void>;
}

/** Calls operations without a server, as the operator. */
export function directClient({ archive, temporary, whenDone, close }: OpenArchive): Client {
  const service: Service = { archive, temporary, attached: true };
  // A renewal that fails is made up for by the next.
  const leases = setInterval(() => archive.jobs.keepAttached().catch(() => {}), LEASE / 5).unref();
  const client: Client = {
    call: async (name, input, body) =>
      (await perform(service, OPERATOR, await findOperation(name), input, body)) as never,
    offer: async (_, path) => ({ path: resolve(path) }),
    async wait(id, onProgress) {
      const pause = async () => {
        const stop = new AbortController();
        await Promise.race([sleep(250, undefined, stop), whenDone(id) ?? new Promise(() => {})]).finally(() =>
          stop.abort(),
        );
      };
      const job = await pollJob(client, id, pause, onProgress);
      await whenDone(id);
      return job;
    },
    close() {
      clearInterval(leases);
      return close();
    },
  };
  return client;
}
