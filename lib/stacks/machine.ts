import { Duration, Stack } from 'aws-cdk-lib';
import type { IJobDefinition } from 'aws-cdk-lib/aws-batch';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import {
  type Chain,
  Choice,
  Condition,
  DefinitionBody,
  DistributedMap,
  Errors,
  Fail,
  JitterType,
  JsonPath,
  Parallel,
  ResultWriterV2,
  S3JsonLItemReader,
  type State,
  StateMachine,
  Succeed,
  TaskInput,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { BatchSubmitJob, LambdaInvoke } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Construct } from 'constructs';
import { type Lane, STATE_VARIABLE, STEP_ERRORS, STEP_VARIABLE, type StepName } from '../hosts/aws/names.js';
import type { Compute } from './compute.js';
import { machineName } from './grants.js';
import type { Foundation } from './runtime.js';
import { waive } from './waivers.js';

export interface MachineProps extends Foundation {
  lane: Lane;
  compute: Compute;
  step: IFunction;
  finish: IFunction;
}

const COLD_POLL = Duration.minutes(20);
const backOff = { interval: Duration.seconds(2), maxDelay: Duration.minutes(1), jitterStrategy: JitterType.FULL };
const THROTTLED = { ...backOff, errors: ['Lambda.TooManyRequestsException'], maxAttempts: 200 };
const SERVICE_FAULTS = ['Lambda.ServiceException', 'Lambda.AWSLambdaException', 'Lambda.SdkClientException'];
const discard = { resultPath: JsonPath.DISCARD };

/**
 * Takes a run of any job type through its stages: plan, a map over the shards, reduce. A step whose function crashes,
 * or runs out of time, memory or disk, is done again on Batch.
 */
export class Machine extends Construct {
  readonly machine: StateMachine;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: MachineProps,
  ) {
    super(scope, id);
    const isEmpty = new Choice(this, 'Any shards?');
    const isLast = new Choice(this, 'Another stage?');
    const plan = this.inFunction('plan', '$.plan', isEmpty, this.onBatch('plan', '$.plan', isEmpty));
    const reduce = this.inFunction('reduce', '$.more', isLast, this.onBatch('reduce', '$.more', isLast));
    isEmpty.when(Condition.numberEquals('$.plan.shards', 0), reduce).otherwise(this.shards().next(reduce));
    isLast.when(Condition.booleanEquals('$.more', true), plan).otherwise(new Succeed(this, 'All stages done'));

    const finish = (name: string) =>
      this.invoke(name, props.finish, JsonPath.DISCARD).addRetry({
        ...backOff,
        maxAttempts: 8,
      });
    // The top level of a machine cannot catch, so all else is one branch.
    const run = new Parallel(this, 'Stages', discard).branch(plan).addCatch(finish('Record failure'), {
      resultPath: '$.caught',
    });
    this.machine = new StateMachine(this, 'Machine', {
      stateMachineName: machineName(props.settings.name, props.lane),
      definitionBody: DefinitionBody.fromChainable(run.next(finish('Record success'))),
      timeout: Duration.days(90),
    });
    // The CDK's grant lacks these. Without them, the tasks of a cancelled job would run to their end.
    this.machine.addToRolePolicy(new PolicyStatement({ actions: ['batch:DescribeJobs'], resources: ['*'] }));
    const jobs = Stack.of(this).formatArn({ service: 'batch', resource: 'job', resourceName: '*' });
    this.machine.addToRolePolicy(new PolicyStatement({ actions: ['batch:TerminateJob'], resources: [jobs] }));
    waive(this.machine, {
      SF1: "An execution's history is kept for 90 days, and every failure is written to its job.",
      SF2: 'A trace for each shard would cost much and say no more than the history.',
      IAM5: "CDK's grants for Batch, function versions and a Distributed Map's objects and child executions.",
    });
  }

  private shards(): DistributedMap {
    const { storage, settings, lane, compute } = this.props;
    const done = new Succeed(this, 'Shard done');
    const onBatch = this.onBatch('map', JsonPath.DISCARD, done);
    const isBriefed = new Choice(this, 'Tools to run?')
      .when(Condition.booleanEquals('$.briefed', true), this.onBatch('tools', JsonPath.DISCARD, done, compute.tools))
      .otherwise(done);
    const needs = (what: string) =>
      Condition.and(Condition.isPresent('$.plan.needs'), Condition.stringEquals('$.plan.needs', what));
    const isLarge = Condition.numberGreaterThanEquals('$.task.weight', settings.jobs.lambdaShardMiB * 2 ** 20);
    const place = new Choice(this, 'Where?')
      .when(needs('tools'), this.call('brief tools', { step: 'tools' }, '$.briefed').next(isBriefed))
      .when(Condition.or(needs('long'), isLarge), onBatch)
      .otherwise(this.inFunction('map', JsonPath.DISCARD, undefined, onBatch));
    const bucket = storage.buckets.work;
    return new DistributedMap(this, 'Shards', {
      ...discard,
      itemReader: new S3JsonLItemReader({ bucket, key: JsonPath.stringAt('$.plan.tasks') }),
      itemSelector: {
        run: JsonPath.objectAt('$.run'),
        plan: JsonPath.objectAt('$.plan'),
        task: JsonPath.objectAt('$$.Map.Item.Value'),
      },
      maxConcurrency: settings.jobs[lane].shards,
      // Gathered in the execution, the outputs of a few hundred shards would pass the limit of 256 KiB.
      resultWriterV2: new ResultWriterV2({
        bucket,
        prefix: JsonPath.format('work/{}/map-runs', JsonPath.stringAt('$.run.job')),
      }),
    }).itemProcessor(place);
  }

  /** Without `next`, the step ends its branch, which spares a paid transition. */
  private inFunction(step: StepName, resultPath: string, next: State | undefined, fallback: State): State {
    const failed = new Fail(this, `${step} failed`, { errorPath: '$.Error', causePath: '$.Cause' });
    const task = this.call(step, { step }, resultPath)
      .addRetry({ errors: [STEP_ERRORS.cold], interval: COLD_POLL, backoffRate: 1, maxAttempts: 300 })
      .addCatch(failed, { errors: [STEP_ERRORS.final, STEP_ERRORS.retry, STEP_ERRORS.cold] })
      .addCatch(fallback, discard);
    if (next) task.next(next);
    return task;
  }

  /** However the task ends, a function then collects its reply. */
  private onBatch(step: StepName, resultPath: string, next: State, definition?: IJobDefinition): State {
    const { compute, lane, settings } = this.props;
    const task = new BatchSubmitJob(this, `${step} on Batch`, {
      ...discard,
      jobName: `fonds-${settings.name}-${step}`,
      jobQueueArn: compute.queues[lane].jobQueueArn,
      jobDefinitionArn: (definition ?? compute.worker).jobDefinitionArn,
      containerOverrides: {
        environment: { [STEP_VARIABLE]: step, [STATE_VARIABLE]: JsonPath.jsonToString(JsonPath.objectAt('$')) },
      },
    }).addRetry({ ...backOff, errors: ['Batch.AWSBatchException', 'Batch.ServerException'], maxAttempts: 10 });
    const wait: Chain = new Wait(this, `${step} waits for a restore`, { time: WaitTime.duration(COLD_POLL) }).next(
      task,
    );
    const collect = this.call(`collect ${step}`, { step, collect: true }, resultPath).addCatch(wait, {
      ...discard,
      errors: [STEP_ERRORS.cold],
    });
    task
      .addCatch(collect, { ...discard, errors: [Errors.ALL] })
      .next(collect)
      .next(next);
    return task;
  }

  private call(name: string, event: { step: StepName; collect?: boolean }, resultPath: string): LambdaInvoke {
    const payload = TaskInput.fromObject({ ...event, state: JsonPath.objectAt('$') });
    return this.invoke(name, this.props.step, resultPath, payload).addRetry({
      ...backOff,
      errors: [STEP_ERRORS.retry, ...SERVICE_FAULTS],
      maxAttempts: 4,
    }) as LambdaInvoke;
  }

  private invoke(name: string, lambdaFunction: IFunction, resultPath: string, payload?: TaskInput) {
    return new LambdaInvoke(this, name, {
      lambdaFunction,
      payload,
      resultPath,
      payloadResponseOnly: true,
      retryOnServiceExceptions: false,
    }).addRetry(THROTTLED);
  }
}
