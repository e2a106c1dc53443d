import type { Registry } from '../archive/registry.js';
import type { Dataset } from './dataset.js';

declare module '../archive/registry.js' {
  interface Registry {
    /** The datasets of other features, loaded only when one of them may be wanted. */
    datasets?: (() => Promise<Dataset[]>)[];
  }
}

export const datasetsRegistry: Partial<Registry> = {
  jobTypes: {
    derive: async () => (await import('./jobs.js')).deriveJob,
    'derive-from-files': async () => (await import('./from-files.js')).deriveFromFilesJob,
    'derive-example-from-files': async () => (await import('./sample-files.js')).sampleFilesJob,
  },
};
