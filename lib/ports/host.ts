import type { Buckets } from './buckets.js';
import type { ObjectStore } from './object-store.js';
import type { RowStore } from './row-store.js';
import type { Queue, Runner } from './runner.js';
import type { SearchIndex } from './search-index.js';

/** All that the core knows of where it runs. */
export interface Host {
  objects: ObjectStore;
  /** Another disk or bucket, which holds a second copy of each container under the same key. */
  secondCopy?: ObjectStore;
  rows: RowStore;
  search: SearchIndex;
  runner: Runner;
  /** How many jobs of each queue may run at once. */
  slots: Record<Queue, number>;
  /** How many shards of one job run at once, as a guide for planning. */
  parallelism: number;
  /** A folder on this machine for temporary files. It may not exist yet. */
  scratchFolder: string;
  buckets(): Promise<Buckets>;
  /** The maps of stages that need `tools` can reach no object but those under `work/JOB/tools/`. */
  confinesTools?: boolean;
  /** The host itself announces each object that is put into staging. */
  watchesStaging?: boolean;
}
