import { DescribeExecutionCommand, SFNClient, StartExecutionCommand, StopExecutionCommand } from '@aws-sdk/client-sfn';
import type { Queue, Run, Runner } from '../../ports/runner.js';
import { CLIENT_OPTIONS, isNamed } from './clients.js';
import type { Lane } from './names.js';

export const laneOf = (queue: Queue): Lane => (queue.startsWith('example') ? 'example' : 'full');

/** How an execution ended, as both its status event and its description tell. */
export interface Ending {
  status?: string;
  error?: string | null;
  cause?: string | null;
}

const ENDINGS: Record<string, string> = {
  FAILED: 'Its execution failed',
  TIMED_OUT: 'Its execution ran out of time',
  ABORTED: 'Its execution was stopped outside Fonds',
};

/** Undefined for an execution that is under way, or that reached its last state and so ended its job itself. */
export function failureOf({ status = '', error, cause }: Ending): string | undefined {
  return ENDINGS[status] && [ENDINGS[status], error, cause].filter(Boolean).join(': ');
}

const nameOf = ({ job, attempt }: Run) => `${job}-${attempt}`;

/** A run is an execution of its lane's state machine. */
export class MachineRunner implements Runner {
  private readonly sfn = new SFNClient(CLIENT_OPTIONS);

  constructor(
    private readonly machines: Record<Lane, string>,
    private readonly fail: (run: Run, error: string) => Promise<void>,
  ) {}

  async start({ job, attempt, queue }: Run): Promise<void> {
    const run = { job, attempt, queue };
    const input = { stateMachineArn: this.machines[laneOf(queue)], name: nameOf(run), input: JSON.stringify({ run }) };
    await this.sfn.send(new StartExecutionCommand(input)).catch(unless('ExecutionAlreadyExists'));
  }

  async cancel(run: Run): Promise<void> {
    await this.sfn
      .send(new StopExecutionCommand({ executionArn: this.arnOf(run), cause: 'The job was cancelled.' }))
      .catch(unless('ExecutionDoesNotExist'));
  }

  async isRunning(run: Run): Promise<boolean> {
    const execution = await this.sfn
      .send(new DescribeExecutionCommand({ executionArn: this.arnOf(run) }))
      .catch(unless('ExecutionDoesNotExist'));
    // Status events can be late or lost, and the job must not be taken for interrupted and started again.
    const failure = execution && failureOf(execution);
    if (failure) await this.fail(run, failure);
    return execution?.status === 'RUNNING';
  }

  private arnOf(run: Run): string {
    return `${this.machines[laneOf(run.queue)].replace(':stateMachine:', ':execution:')}:${nameOf(run)}`;
  }
}

const unless = (name: string) => (error: unknown) => (isNamed(error, name) ? undefined : Promise.reject(error));
