import { describeFailure, isDiskFull } from '../../jobs/calls.js';
import { workPrefix } from '../../jobs/job.js';
import type { Plan, Task } from '../../jobs/steps.js';
import type { Run } from '../../ports/runner.js';
import { STEP_ERRORS, type StepName, toolsPrefix } from './names.js';
import { ColdObject } from './s3-objects.js';

/** What an execution holds: its run, the active stage's plan and, within the map, one task. */
export interface State {
  run: Run;
  plan: Plan;
  task: Task;
}

export interface Failure {
  name: (typeof STEP_ERRORS)[keyof typeof STEP_ERRORS];
  message: string;
}

export type Reply<T = unknown> = { value: T } | { failure: Failure };

export async function replyOf<T>(work: () => Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    const { message, final } = describeFailure(error);
    const kind = error instanceof ColdObject ? 'cold' : isDiskFull(error) ? 'tooBig' : final ? 'final' : 'retry';
    if (kind === 'retry') console.error(error);
    return { failure: { name: STEP_ERRORS[kind], message: message.slice(0, 2000) } };
  }
}

/** Batch gives a state machine nothing but an exit code, so a container leaves its reply here. */
export function replyKey(step: StepName, { run, plan, task }: Partial<State> & Pick<State, 'run'>): string {
  // While a stage is planned, the state still has the plan of the one before.
  const name = ['reply', run.attempt, step, plan?.stage, task?.index].join('-');
  return (step === 'tools' ? toolsPrefix(run.job) : workPrefix(run.job)) + name;
}

/** A Distributed Map does not say why its child failed, so the step leaves word here. */
export const lastFailureKey = ({ job, attempt }: Run): string => `${workPrefix(job)}failure-${attempt}`;
