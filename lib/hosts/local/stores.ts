import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../../ports/host.js';
import { FileObjects } from './file-objects.js';
import { SqliteIndex } from './search/sqlite-index.js';
import { SqliteRows } from './sqlite-rows.js';

export interface LocalOptions {
  /** The folder that holds everything. */
  home: string;
  workers: number;
  /** The home is thrown away afterwards, so nothing need reach the disk. */
  temporary?: boolean;
}

/** The local host without its runner. Each thread opens its own. */
export function openLocalStores({ home, workers, temporary }: LocalOptions) {
  const rows = new SqliteRows(join(home, 'rows.sqlite'), !temporary);
  const search = new SqliteIndex(join(home, 'index'), !temporary);
  // Usually a link to another disk. It counts while that disk is away, so that its absence is an error.
  const second = join(home, 'second-copy');
  const stores = {
    secondCopy: lstatSync(second, { throwIfNoEntry: false }) && new FileObjects(second, !temporary),
    objects: new FileObjects(join(home, 'objects'), !temporary),
    rows,
    search,
    slots: { example: 3, full: 3, 'example-single': 3, 'full-single': 3 },
    parallelism: workers,
    scratchFolder: join(home, 'scratch'),
  } satisfies Omit<Host, 'runner' | 'buckets'>;
  return {
    ...stores,
    close() {
      rows.close();
      search.close();
    },
  };
}
