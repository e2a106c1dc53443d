import type { Archive } from '../archive/archive.js';
import { collect } from '../formats/streams.js';
import type { JobRecord } from '../jobs/job.js';
import type { Dataset } from './dataset.js';
import type { DeriveParams } from './pass.js';
import type { DeriveResult } from './results.js';

/** The job has the rest. */
const PROBLEMS_LISTED = 1000;

function citationOf(
  { title }: Dataset,
  { selection, version }: DeriveResult,
  job: JobRecord,
  example: boolean,
): string {
  const { files = [], collection } = selection;
  const source = collection
    ? `the collection ${selection.title ? `“${selection.title}” (${collection})` : collection}`
    : `${files[0]?.name}${files.length > 1 ? ` and ${files.length - 1} more` : ''}`;
  const day = (job.ended ?? job.submitted).slice(0, 10);
  return `${title} [data set${example ? ', sample' : ''}]. Derived from ${source} on ${day} with Fonds ${version}, job ${job.id}.`;
}

/** All that a reader needs to check, cite or repeat one dataset of a job. */
export async function manifestOf(
  archive: Archive,
  job: JobRecord,
  dataset: Dataset,
  result: DeriveResult,
  params: DeriveParams,
) {
  const files = result.files.filter((file) => file.dataset === dataset.id);
  const example = Boolean(params.example);
  return {
    dataset: dataset.id,
    title: dataset.title,
    job: job.id,
    created: job.ended ?? job.submitted,
    version: result.version,
    example,
    selection: result.selection,
    parameters: { format: params.format, ...params.options },
    columns: dataset.columns,
    // A graph's GEXF file holds the same links again.
    rows: files.reduce((sum, { name, rows }) => sum + (name.endsWith('.gexf') ? 0 : rows), 0),
    files,
    problemCounts: job.problems.counts,
    problems: await collect(archive.jobs.problemsOf(job.id), PROBLEMS_LISTED),
    citation: citationOf(dataset, result, job, example),
  };
}
