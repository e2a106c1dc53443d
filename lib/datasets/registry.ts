import type { Registry } from '../archive/registry.js';

export const datasetsRegistry: Partial<Registry> = {
  jobTypes: {
    derive: async () => (await import('./jobs.js')).deriveJob,
    'derive-from-files': async () => (await import('./jobs.js')).deriveFromFilesJob,
  },
};
