import { worker } from '../bin/aws.js';
import type { StepEvent } from '../lib/hosts/aws/worker.js';

export const handler = (event: StepEvent): Promise<unknown> => worker.inFunction(event);
