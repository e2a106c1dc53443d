import { STATE_VARIABLE, STEP_VARIABLE, type StepName } from '../lib/hosts/aws/names.js';
import { worker } from './aws.js';

// The command of both images: one step of one job.
const { [STEP_VARIABLE]: step, [STATE_VARIABLE]: state = '' } = process.env;
process.exit((await worker.inContainer(step as StepName, JSON.parse(state))) ? 0 : 1);
