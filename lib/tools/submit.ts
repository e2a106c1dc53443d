import pMap from 'p-map';
import { checkFieldName } from '../archive/added-fields.js';
import type { Archive } from '../archive/archive.js';
import { isWithheld, requireJob } from '../archive/job-access.js';
import type { Principal } from '../archive/users.js';
import { FondsError } from '../errors.js';
import { toJsonLines } from '../formats/streams.js';
import type { ToolOperation, Toolspec } from '../formats/toolspec/toolspec.js';
import { type JobRecord, resultPrefix } from '../jobs/job.js';
import { checkNames, fileCall, parametersOf } from './call.js';
import { parseToolspec } from './catalogue.js';
import type { PlannedLine } from './control-plan.js';
import { type ChosenOperation, keptPrefix, operationFinder, type RunParams, toolLinkOf } from './run.js';

/** The default, so that a shard's lines and results fit in memory. */
const MOST_LINES = 2000;
/** How far back the last run is looked for. */
const RECENT_JOBS = 200;

/** The toolspecs that a submission can use. Of those that it brings, as base64, only the ones in use are read. */
export function toolboxOf(archive: Archive, principal: Principal, brought: Record<string, string> = {}) {
  if (Object.keys(brought).length > 0 && !principal.admin)
    throw new FondsError('forbidden', 'Only an administrator may bring toolspecs.', 'toolspecs');
  const toolspecs: Toolspec[] = [];
  const operationNamed = operationFinder(archive, async (tool) => {
    if (!Object.hasOwn(brought, tool)) return undefined;
    const spec = await parseToolspec(tool, Buffer.from(brought[tool] as string, 'base64'));
    toolspecs.push(spec);
    return spec;
  });
  return { toolspecs, operationNamed };
}

/** Throws unless the operation can run on one file after another with these parameters. */
export function chooseOperation(
  operation: ToolOperation,
  parameters: Record<string, string>,
  principal: Principal,
): ChosenOperation {
  checkNames(operation, parameters, 'parameter');
  parametersOf(operation, parameters, principal.local === true);
  fileCall(operation, { id: '', name: 'file', open: () => [] }, undefined, parameters);
  return { tool: operation.tool, operation: operation.name, parameters };
}

export function checkColumns({ columns, saveFields }: Pick<RunParams, 'columns' | 'saveFields'>): void {
  if (saveFields && Object.keys(columns ?? {}).length === 0)
    throw new FondsError('invalid', 'Name the columns that are to be saved as fields.', 'columns');
  for (const name of Object.keys(columns ?? {})) {
    if (saveFields) checkFieldName(name);
    else if (!/^\p{L}[\p{L}\d_-]*$/u.test(name))
      throw new FondsError('invalid', `${JSON.stringify(name)} is no name for a column.`, 'columns');
  }
}

/** The run to resume: the one with this id, or for `last` the caller's latest on the same collection. */
export async function earlierRun(
  archive: Archive,
  principal: Principal,
  collection: string | undefined,
  id: string,
): Promise<{ prefix: string; params: RunParams }> {
  const fits = (job: JobRecord) =>
    toolLinkOf(job) >= 0 && job.owner === principal.user && job.collection === collection;
  let job = id === 'last' ? undefined : await requireJob(archive, principal, id);
  let seen = 0;
  for await (const each of job ? [] : archive.jobs.list({ owner: principal.user ?? '' })) {
    if (fits(each)) job = await requireJob(archive, principal, each.id);
    if (job || ++seen === RECENT_JOBS) break;
  }
  const link = job && fits(job) && (await archive.jobs.linksOf(job.id))[toolLinkOf(job)];
  if (!job || !link) throw new FondsError('not-found', 'There is no such tool run of yours to resume.', 'resume');
  if (job.basis?.restricted || (await isWithheld(archive, principal, job)))
    throw new FondsError('forbidden', 'That run has read items that are restricted, so it cannot be resumed.');
  return { prefix: keptPrefix(job), params: link.params as RunParams };
}

/** Stores checked lines with the job that is about to be submitted, a shard to an object. */
export async function storeLines(
  { objects, host }: Archive,
  job: string,
  lines: PlannedLine[],
  wanted?: number,
): Promise<RunParams['over']> {
  const prefix = `${resultPrefix(job)}job/lines/`;
  const perShard = wanted ?? Math.min(MOST_LINES, Math.ceil(lines.length / (host.parallelism * 4)));
  const shards = Array.from({ length: Math.ceil(lines.length / perShard) }, (_, index) => index);
  const store = (index: number) =>
    objects.put(prefix + index, toJsonLines(lines.slice(index * perShard, (index + 1) * perShard)));
  await pMap(shards, store, { concurrency: 16 });
  return { lines: { prefix, count: lines.length, perShard } };
}
