import type { Registry } from '../archive/registry.js';

export const packagesRegistry: Partial<Registry> = {
  jobTypes: { 'validate-package': async () => (await import('./validation/job.js')).validationJob },
};
