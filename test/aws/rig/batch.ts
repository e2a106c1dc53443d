import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Assembly, arn, onlyKnown } from './assembly.js';
import type { Iam } from './iam.js';
import { named, type Processes } from './processes.js';

const variablesOf = (list: { Name: string; Value: string }[]) =>
  Object.fromEntries(list.map(({ Name, Value }) => [Name, Value]));

/** AWS Batch: a job definition's command, run in its image's build context. */
export class Batch {
  readonly tasks: { queue: string; definition: string; step: string; run: { job: string }; exitCode: number | null }[] =
    [];

  constructor(
    private readonly assembly: Assembly,
    private readonly iam: Iam,
    private readonly processes: Processes,
  ) {}

  /** `batch:submitJob.sync`, as a state machine with this role calls it. */
  async run(role: string, parameters, signal: AbortSignal): Promise<object> {
    const { JobDefinition, JobQueue, JobName, ContainerOverrides } = parameters;
    onlyKnown('SubmitJob', parameters, ['JobDefinition', 'JobQueue', 'JobName', 'ContainerOverrides']);
    onlyKnown('ContainerOverrides', ContainerOverrides, ['Environment']);
    for (const resource of [JobDefinition, JobQueue]) this.iam.require(role, 'batch:SubmitJob', resource);
    this.iam.require(role, 'batch:DescribeJobs', '*');
    this.iam.require(role, 'events:PutRule', arn('events', 'rule/StepFunctionsGetEventsForBatchJobsRule'));
    const queue = this.assembly.find('Batch::JobQueue', JobQueue, ['JobQueueArn']);
    // A queue with a scheduling policy would need a share identifier.
    onlyKnown(queue.id, queue.properties, ['ComputeEnvironmentOrder', 'Priority', 'State', 'Tags']);
    if (!/^[a-z\d][\w-]{0,127}$/i.test(JobName) || JSON.stringify(ContainerOverrides).length > 8192)
      throw new Error(`Batch would refuse ${JSON.stringify(parameters)}.`);

    const { id, properties } = this.assembly.find('Batch::JobDefinition', JobDefinition);
    const { Command, Environment, Image, JobRoleArn } = properties.ContainerProperties;
    const context = this.assembly.asset(Image, this.processes.folder);
    if (!existsSync(join(context, 'Dockerfile'))) throw new Error(`The image of ${id} has no Dockerfile.`);
    const variables = variablesOf([...Environment, ...ContainerOverrides.Environment]);
    const step = variables.FONDS_STEP;
    for (let attempt = 1; attempt <= properties.RetryStrategy.Attempts && !signal.aborted; attempt++) {
      const task = this.processes.start(
        id,
        this.iam.assume(JobRoleArn, 'ecs-tasks.amazonaws.com'),
        context,
        Command,
        variables,
      );
      task.event = { step };
      const terminate = () => this.iam.check(role, 'batch:TerminateJob', arn('batch', 'job/any')) && task.child.kill();
      signal.addEventListener('abort', terminate);
      await task.closed;
      signal.removeEventListener('abort', terminate);
      const { exitCode } = task.child;
      this.tasks.push({ queue: queue.id, definition: id, step, run: JSON.parse(variables.FONDS_STATE).run, exitCode });
      if (exitCode === 0) return { Status: 'SUCCEEDED' };
    }
    throw named('States.TaskFailed', '{"Status":"FAILED"}');
  }
}
