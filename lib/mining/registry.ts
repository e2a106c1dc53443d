import type { Registry } from '../archive/registry.js';
import { linksOf, standingPlanOf } from './plan.js';

export const miningRegistry: Partial<Registry> = {
  jobTypes: {
    mine: async () => (await import('./mine-job.js')).mineJob,
    'mine-with-tool': async () => (await import('./tool-job.js')).mineWithToolJob,
    'train-model': async () => (await import('./categories/train-job.js')).trainJob,
    'erase-models': async () => (await import('./categories/train-job.js')).eraseModelsJob,
  },
  datasets: [async () => (await import('./datasets.js')).MINING_DATASETS],
  afterIngest: [
    (collection) => {
      const plan = standingPlanOf(collection);
      return plan ? linksOf(plan) : [];
    },
  ],
  onPurge: [async (...cleared) => (await import('./purge.js')).purgeMined(...cleared)],
};
