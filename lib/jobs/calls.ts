import { codeOf, FondsError, messageOf } from '../errors.js';
import type { Run } from '../ports/runner.js';
import { type Plan, RunSuperseded, type Steps, type Task } from './steps.js';

/** A step as a runner sends it to a thread, a function or a container. */
export type StepCall =
  | { step: 'plan'; run: Run }
  | { step: 'map'; run: Run; stage: number; task: Task }
  | { step: 'reduce'; run: Run; plan: Plan };

export interface StepFailure {
  message: string;
  /** Trying again cannot help. */
  final: boolean;
}

export type StepReply = { value: unknown } | { failure: StepFailure };

export const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'SQLITE_FULL'].includes(codeOf(error) ?? '');

export function describeFailure(error: unknown): StepFailure {
  if (isDiskFull(error))
    return { message: 'The disk is full. Nothing is lost: make room and run the same command again.', final: true };
  return { message: messageOf(error), final: error instanceof FondsError || error instanceof RunSuperseded };
}

export function callStep(steps: Steps<object>, call: StepCall): Promise<unknown> {
  if (call.step === 'plan') return steps.plan(call.run);
  return call.step === 'map' ? steps.map(call.run, call.stage, call.task) : steps.reduce(call.run, call.plan);
}
