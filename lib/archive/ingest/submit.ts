import { FondsError } from '../../errors.js';
import { hasWebArchiveName } from '../../formats/records/names.js';
import type { JobLink, JobRecord } from '../../jobs/job.js';
import { type JobOptions, submitOn } from '../job-access.js';
import { type Input, openInput } from '../sources.js';
import type { View } from '../view.js';
import type { IngestParams } from './job.js';

async function claimed({ archive, name }: View, input: Input): Promise<JobLink[] | undefined> {
  for (const load of hasWebArchiveName(input.name) ? [] : archive.registry.intakes) {
    // A file that cannot be opened goes to the job for web archives, which reports it by name.
    const source = await openInput(archive.objects, input).catch((error) =>
      error instanceof FondsError ? undefined : Promise.reject(error),
    );
    const links = source && (await (await load()).claim(source, input, name));
    if (links) return links;
  }
  return undefined;
}

/** Submits a job that adds containers, followed by what the collection does with all that is new. */
export function submitAddition(view: View, links: JobLink[], options: JobOptions = {}): Promise<JobRecord> {
  const after = view.archive.registry.afterIngest.flatMap((linksFor) => linksFor(view.collection));
  return submitOn(view, [...links, ...after], { ...options, addsOnly: true });
}

/** One job for all the web archives, and one for each file that a feature claims. An `id` is numbered for each. */
export async function submitIngest(
  view: View,
  inputs: Input[],
  { inPlace, ...options }: JobOptions & { inPlace?: boolean } = {},
): Promise<JobRecord[]> {
  if (view.collection.selection)
    throw new FondsError('conflict', 'A sub-collection holds no files of its own.', 'collection');
  const params: IngestParams = { inputs: [], inPlace };
  const chains: JobLink[][] = [];
  for (const input of inputs) {
    const links = await claimed(view, input);
    if (links) chains.push(links);
    else params.inputs.push(input);
  }
  if (params.inputs.length > 0) chains.unshift([{ type: 'ingest', params }]);
  const jobs: JobRecord[] = [];
  for (const [index, links] of chains.entries())
    jobs.push(await submitAddition(view, links, { ...options, id: options.id && `${options.id}-${index}` }));
  return jobs;
}
