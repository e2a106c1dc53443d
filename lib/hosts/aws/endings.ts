import { getJson, type ObjectStore } from '../../ports/object-store.js';
import type { Run } from '../../ports/runner.js';
import { STEP_ERRORS } from './names.js';
import { type Failure, lastFailureKey } from './replies.js';

/** What a state machine's catcher is given. */
export interface Caught {
  Error?: string;
  Cause?: string;
}

/** Why a run failed, in the words of the step that failed if it left any. */
export async function causeOf(objects: ObjectStore, run: Run, caught: Caught): Promise<string> {
  const last = await getJson<Failure>(objects, lastFailureKey(run));
  if (last?.name === STEP_ERRORS.final) return last.message;
  const cause = [caught.Error, caught.Cause?.slice(0, 1000)].filter(Boolean).join(': ');
  return last ? `A step failed with: ${last.message} (${cause})` : cause;
}
