import { datasetsNamed } from '../datasets/catalogue.js';
import type { JobLink } from '../jobs/job.js';

/** The link that makes datasets, with their default options, for a tool that follows it in a chain. */
export const datasetLink = (names: string[]): JobLink => ({
  type: 'derive',
  params: {
    datasets: datasetsNamed(names).map(({ id }) => id),
    options: { threshold: 5, groupBy: 'domain' },
    format: 'csv',
    kept: true,
  },
});
