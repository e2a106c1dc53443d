import type { Registry } from '../lib/archive/registry.js';
import { datasetsRegistry } from '../lib/datasets/registry.js';
import { extractionRegistry } from '../lib/extraction/registry.js';
import { importsRegistry } from '../lib/imports/registry.js';
import { miningRegistry } from '../lib/mining/registry.js';
import { packagesRegistry } from '../lib/packages/registry.js';
import { replayRegistry } from '../lib/replay/registry.js';
import { selectionsRegistry } from '../lib/selections/registry.js';
import { toolsRegistry } from '../lib/tools/registry.js';

const parts: Partial<Registry>[] = [
  {
    jobTypes: {
      ingest: async () => (await import('../lib/archive/ingest/job.js')).ingestJob,
      rebuild: async () => (await import('../lib/archive/rebuild.js')).rebuildJob,
      purge: async () => (await import('../lib/archive/purge.js')).purgeJob,
    },
  },
  datasetsRegistry,
  extractionRegistry,
  importsRegistry,
  miningRegistry,
  packagesRegistry,
  replayRegistry,
  selectionsRegistry,
  toolsRegistry,
];

/** What the features add to the archive. Every entry point passes this down. */
export const registry: Registry = {
  jobTypes: Object.assign({}, ...parts.map((part) => part.jobTypes)),
  extractors: parts.flatMap((part) => part.extractors ?? []),
  intakes: parts.flatMap((part) => part.intakes ?? []),
  chores: parts.flatMap((part) => part.chores ?? []),
  onPurge: parts.flatMap((part) => part.onPurge ?? []),
  afterIngest: parts.flatMap((part) => part.afterIngest ?? []),
  datasets: parts.flatMap((part) => part.datasets ?? []),
  onRebuild: parts.flatMap((part) => part.onRebuild ?? []),
};
