import { rm } from 'node:fs/promises';
import { callStep, type StepCall } from '../../jobs/calls.js';
import { updateRun } from '../../jobs/job.js';
import type { JobTypes } from '../../jobs/stage.js';
import { Steps } from '../../jobs/steps.js';
import { getJson, putJson } from '../../ports/object-store.js';
import { restoreStage } from './cold.js';
import type { AwsHost } from './host.js';
import { STEP_ERRORS, type StepName } from './names.js';
import { type Failure, lastFailureKey, type Reply, replyKey, replyOf, type State } from './replies.js';
import { acceptTools, briefTools, runTools, type ToolOutcome } from './tool-tasks.js';

/** `collect` takes up the reply of a step that ran on Batch. */
export interface StepEvent {
  step: StepName;
  collect?: boolean;
  state: State;
}

const NO_ROOM = 'The step filled the disk of its task. Raise batch.diskGiB in the settings of the deployment.';

/** Runs steps for the state machines, in a function or in a container. */
export class Worker<Env extends object> {
  private readonly steps: Steps<Env>;

  constructor(
    private readonly host: AwsHost,
    private readonly types: JobTypes<Env>,
    private readonly env: Env,
  ) {
    this.steps = new Steps(host, types, env);
  }

  /** Gives the step's value, or throws an error with one of the names of `STEP_ERRORS`. */
  async inFunction({ step, collect, state }: StepEvent): Promise<unknown> {
    // A call that timed out has left its files, and the disk lasts from call to call.
    await rm(this.host.scratchFolder, { recursive: true, force: true });
    const reply = collect ? await this.collect(step, state) : await replyOf(() => this.perform(step, state));
    if ('value' in reply) return reply.value;
    await this.note(step, state, reply.failure);
    throw Object.assign(new Error(reply.failure.message), { name: reply.failure.name });
  }

  /** Leaves the step's reply to be collected. False if Batch should try again. */
  async inContainer(step: StepName, state: State): Promise<boolean> {
    const { host, types, env } = this;
    const reply = await replyOf(() =>
      step === 'tools' ? runTools(host, types, env, state) : this.perform(step, state),
    );
    await putJson(host.objects, replyKey(step, state), reply);
    return 'value' in reply || reply.failure.name !== STEP_ERRORS.retry;
  }

  private async perform(step: StepName, state: State): Promise<unknown> {
    if (step === 'tools') return briefTools(this.host, this.types, state);
    const { run, plan, task } = state;
    const call: StepCall = step === 'map' ? { step, run, stage: plan.stage, task } : { step, run, plan };
    const value = await callStep(this.steps, call);
    await updateRun(this.host.rows, run, ({ waiting }) => (waiting ? { waiting: undefined } : undefined));
    // JSON would drop a reply's value if it were undefined.
    return value ?? null;
  }

  private async collect(step: StepName, state: State): Promise<Reply> {
    const { objects } = this.host;
    const collected = await replyOf(async (): Promise<Reply> => {
      const reply = await getJson<Reply>(objects, replyKey(step, state));
      if (!reply) return final(`Its ${step} task on AWS Batch died. The task's log has the cause.`);
      if ('value' in reply) {
        if (step !== 'tools') return reply;
        return { value: await acceptTools(this.host, this.types, state, reply.value as ToolOutcome) };
      }
      const { name, message } = reply.failure;
      // Batch has used up its tries, and there is nowhere larger to go.
      if (name !== STEP_ERRORS.cold) return final(name === STEP_ERRORS.tooBig ? NO_ROOM : message);
      // The next task may die without a reply of its own.
      await objects.delete(replyKey(step, state));
      return reply;
    });
    return 'value' in collected ? collected.value : collected;
  }

  private async note(step: StepName, state: State, failure: Failure): Promise<void> {
    const { objects, rows } = this.host;
    const isCold = failure.name === STEP_ERRORS.cold;
    // A run that is over must leave nothing behind.
    const job = await updateRun(rows, state.run, () => (isCold ? { waiting: failure.message } : {}));
    if (!job || failure.name === STEP_ERRORS.tooBig) return;
    if (!isCold) await putJson(objects, lastFailureKey(state.run), failure);
    else if (step === 'map') await restoreStage(objects, state);
  }
}

const final = (message: string): Reply => ({ failure: { name: STEP_ERRORS.final, message } });
