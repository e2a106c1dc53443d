import type { JobContext } from '../../archive/registry.js';
import type { Input } from '../../archive/sources.js';
import { type JobType, singleStage } from '../../jobs/stage.js';
import { readReference } from '../../reference/store.js';
import { inputTree } from '../tree/open.js';
import type { EarkVersion } from './options.js';
import { openAndValidate, type Report } from './validate.js';

export interface ValidationParams {
  input: Input;
  version?: EarkVersion;
}

/** The upload is left as it is, so that a valid one can be ingested without being sent again. */
function check({ archive, params, signal, progress }: JobContext<ValidationParams>): Promise<Report> {
  const { objects, host } = archive;
  return openAndValidate(() => inputTree(objects, params.input, { scratchFolder: host.scratchFolder, signal }), {
    schemas: (name) => readReference(objects, name),
    version: params.version,
    signal,
    progress: (done, total) => progress((done / Math.max(1, total)) * params.input.size),
  });
}

export const validationJob: JobType<JobContext<ValidationParams>> = {
  singleStep: true,
  stages: [{ ...singleStage('validate', check), plan: ({ params }) => [{ weight: Math.max(1, params.input.size) }] }],
};
