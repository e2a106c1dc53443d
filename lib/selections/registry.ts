import type { Registry } from '../archive/registry.js';
import { deleteAll } from '../ports/object-store.js';

export const selectionsRegistry: Partial<Registry> = {
  jobTypes: {
    export: async () => (await import('./export.js')).exportJob,
    nearest: async () => (await import('./nearest.js')).nearestJob,
  },
  onPurge: [
    async ({ objects }, collection, container) => {
      if (!container) await deleteAll(objects, (await import('../archive/pinned.js')).pinnedPrefix(collection));
    },
  ],
};
