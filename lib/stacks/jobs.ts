import { Duration, Size } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction, SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { LANES, type Lane } from '../hosts/aws/names.js';
import { Compute, stepsAtOnce, WORKER_NEEDS } from './compute.js';
import { ALL_USES, type Needs } from './grants.js';
import { Machine } from './machine.js';
import { FondsFunction, type Foundation, recordOf } from './runtime.js';
import { waive } from './waivers.js';

/** Whoever submits or ends a job also starts the next, and clears away the work of those that have ended. */
export const SCHEDULER_NEEDS = { rows: 'write', runs: 'start', work: ['read', 'delete'] } satisfies Needs;

const QUEUE = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true, retentionPeriod: Duration.days(14) };

/** All that runs jobs, and what starts them of itself: uploads to staging, and the clock. */
export class Jobs extends Construct {
  readonly machines: Record<Lane, StateMachine>;
  /** Those whose errors no job record shows. */
  readonly functions: Record<'finish' | 'upkeep' | 'uploads', FondsFunction>;
  readonly uploadEvents: Queue;
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, foundation: Foundation) {
    super(scope, id);
    const { settings, storage } = foundation;
    const deadLetterQueue = new Queue(this, 'DeadLetters', QUEUE);
    waive(deadLetterQueue, { SQS3: 'This is the dead-letter queue.' });
    this.deadLetters = deadLetterQueue;

    const finish = new FondsFunction(this, 'Finish', foundation, {
      entry: 'finish',
      needs: SCHEDULER_NEEDS,
      timeout: Duration.minutes(15),
      reservedConcurrentExecutions: 5,
      deadLetterQueue,
    });
    const compute = new Compute(this, 'Compute', foundation);
    this.machines = recordOf(LANES, (lane) => {
      const step = new FondsFunction(this, `${lane}Step`, foundation, {
        entry: 'step',
        needs: WORKER_NEEDS,
        timeout: Duration.minutes(15),
        memorySize: settings.jobs.lambdaMemoryMiB,
        ephemeralStorageSize: Size.gibibytes(4),
        reservedConcurrentExecutions: stepsAtOnce(settings, lane),
      });
      return new Machine(this, lane, { ...foundation, lane, compute, step: step.lambda, finish: finish.lambda })
        .machine;
    });
    // No catcher sees a time-out, a stop, or a fault of the machine itself.
    new Rule(this, 'Endings', {
      eventPattern: {
        source: ['aws.states'],
        detailType: ['Step Functions Execution Status Change'],
        detail: {
          status: ['FAILED', 'TIMED_OUT', 'ABORTED'],
          stateMachineArn: LANES.map((lane) => this.machines[lane].stateMachineArn),
        },
      },
      targets: [new LambdaFunction(finish.lambda, { deadLetterQueue })],
    });

    const upkeep = new FondsFunction(this, 'Upkeep', foundation, {
      entry: 'upkeep',
      needs: { ...SCHEDULER_NEEDS, archive: ['read', 'write'], results: ['read', 'write'], staging: ALL_USES },
      timeout: Duration.minutes(5),
      memorySize: 512,
      reservedConcurrentExecutions: 2,
      // The next minute brings another call.
      retryAttempts: 0,
      maxEventAge: Duration.minutes(1),
    });
    new Rule(this, 'EachMinute', {
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaFunction(upkeep.lambda)],
    });

    const uploads = new FondsFunction(this, 'Uploads', foundation, {
      entry: 'uploads',
      needs: { ...SCHEDULER_NEEDS, results: ['read', 'write'], staging: ALL_USES },
      timeout: Duration.minutes(3),
      reservedConcurrentExecutions: 3,
    });
    this.uploadEvents = new Queue(this, 'UploadEvents', {
      ...QUEUE,
      visibilityTimeout: Duration.minutes(18),
      deadLetterQueue: { queue: deadLetterQueue, maxReceiveCount: 5 },
    });
    new Rule(this, 'Uploaded', {
      eventPattern: {
        source: ['aws.s3'],
        detailType: ['Object Created'],
        detail: {
          bucket: { name: [storage.buckets.staging.bucketName] },
          // Names that begin with `_` are Fonds's own: upload parts, reports, working files.
          object: { key: [{ 'anything-but': { prefix: 'staging/_' } }] },
        },
      },
      targets: [new SqsQueue(this.uploadEvents, { deadLetterQueue })],
    });
    // Files that arrive together share a job.
    uploads.lambda.addEventSource(
      new SqsEventSource(this.uploadEvents, {
        batchSize: 200,
        maxBatchingWindow: Duration.seconds(10),
        maxConcurrency: 2,
        reportBatchItemFailures: true,
      }),
    );
    this.functions = { finish, upkeep, uploads };
  }
}
