import type { Registry } from '../archive/registry.js';

export const importsRegistry: Partial<Registry> = {
  jobTypes: { import: async () => (await import('./job.js')).importJob },
  chores: [
    async (archive) => (await import('./staging.js')).reviewStaged(archive),
    async (archive) => (await import('./credentials.js')).forgetCredentials(archive),
  ],
  onPurge: [
    async (archive, collection, container) => {
      if (!container) await (await import('./job.js')).forgetImports(archive, collection);
    },
  ],
};
