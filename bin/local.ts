import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import envPaths from 'env-paths';
import type { OpenArchive } from '../lib/api/direct-client.js';
import { builtFile } from '../lib/assets.js';
import type { OpenOptions } from '../lib/cli/session.js';
import type { LocalOptions } from '../lib/hosts/local/stores.js';
import { ThreadRunner } from '../lib/hosts/local/thread-runner.js';
import { buckets } from './buckets.js';

export type WorkerOptions = LocalOptions & Pick<OpenOptions, 'warm'>;

/** Opens the store in a folder of this machine, creating it if need be. */
export async function openHome({
  home,
  workers = availableParallelism(),
  temporary,
  warm,
}: OpenOptions): Promise<OpenArchive> {
  const options: LocalOptions = { home: resolve(home || envPaths('fonds', { suffix: '' }).data), workers, temporary };
  // Private collections must not be open to the machine's other accounts.
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const runner: ThreadRunner = new ThreadRunner({
    workerFile: builtFile('worker.js'),
    workerData: { ...options, warm } satisfies WorkerOptions,
    workers,
    tasksOf: (plan) => archive.steps.tasksOf(plan),
    finish: (run, error) => archive.jobs.finish(run, error),
  });
  // The threads load while this one does.
  if (warm) runner.warm('full');
  const [{ Archive }, { openLocalStores }, { registry }] = await Promise.all([
    import('../lib/archive/archive.js'),
    import('../lib/hosts/local/stores.js'),
    import('./registry.js'),
  ]);
  const stores = openLocalStores(options);
  const close = async () => {
    await runner.close();
    stores.close();
  };
  const archive: OpenArchive['archive'] = await Archive.open({ ...stores, runner, buckets }, registry).catch(
    async (error) => {
      await close();
      throw error;
    },
  );
  await stores.objects.sweep();
  return { archive, temporary, whenDone: (job) => runner.whenDone(job), close };
}
