import type { Registry } from '../archive/registry.js';
import { datasetsNamed } from '../datasets/catalogue.js';
import type { DeriveParams } from '../datasets/pass.js';
import type { JobLink } from '../jobs/job.js';

/** The link that makes datasets, with their default options, for a tool that follows it in a chain. */
export async function datasetLink(registry: Registry, names: string[]): Promise<JobLink> {
  const datasets = (await datasetsNamed(registry, names)).map(({ id }) => id);
  const params: DeriveParams = { datasets, options: { threshold: 5, groupBy: 'domain' }, format: 'csv', kept: true };
  return { type: 'derive', params };
}
