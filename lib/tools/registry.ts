import type { Registry } from '../archive/registry.js';

export const toolsRegistry: Partial<Registry> = {
  jobTypes: {
    tool: async () => (await import('./run-job.js')).toolJob,
    profile: async () => (await import('./profile-job.js')).profileJob,
  },
};
