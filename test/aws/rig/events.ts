import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Assembly, arn, onlyKnown, type Resource } from './assembly.js';
import type { Functions } from './functions.js';
import type { Iam } from './iam.js';
import { moto } from './moto.js';

/** EventBridge and SQS. moto matches the templates' own patterns, and the rig delivers what they catch. */
export class Events {
  /** Each event is delivered as every one of the events that this gives. */
  rewrite = (event) => [event];
  readonly deadLetters: unknown[] = [];
  private readonly taps: [Resource, string][] = [];
  private readonly queues = new Map<string, { messageId: string; body: string; receives: number }[]>();
  private polling: Promise<void>;
  private closing = false;

  constructor(
    private readonly assembly: Assembly,
    private readonly iam: Iam,
    private readonly functions: Functions,
    private readonly onFault: (error: Error) => void,
  ) {}

  /** The machines of two rigs have the same names, so their events are kept apart. */
  private busOf(source: string): string {
    return source === 'aws.s3' ? 'default' : this.assembly.unique;
  }

  async start(): Promise<void> {
    await moto('events', 'CreateEventBus', { Name: this.assembly.unique });
    for (const queue of this.assembly.ofType('SQS::Queue')) this.queues.set(queue.attribute('Arn'), []);
    for (const rule of this.assembly.ofType('Events::Rule')) {
      const { name, properties } = rule;
      onlyKnown(rule.id, properties, ['EventPattern', 'ScheduleExpression', 'State', 'Targets', 'Tags']);
      if (!properties.EventPattern) continue;
      const { QueueUrl } = await moto('sqs', 'CreateQueue', { QueueName: name });
      const EventBusName = this.busOf(properties.EventPattern.source[0]);
      await moto('events', 'PutRule', {
        Name: name,
        EventBusName,
        EventPattern: JSON.stringify(properties.EventPattern),
      });
      await moto('events', 'PutTargets', { Rule: name, EventBusName, Targets: [{ Id: 'tap', Arn: arn('sqs', name) }] });
      this.taps.push([rule, QueueUrl]);
    }
    this.polling = this.poll().catch(this.onFault);
  }

  async announceEnding(detail: object): Promise<void> {
    const entry = {
      Source: 'aws.states',
      EventBusName: this.busOf('aws.states'),
      DetailType: 'Step Functions Execution Status Change',
    };
    if (!this.closing) await moto('events', 'PutEvents', { Entries: [{ ...entry, Detail: JSON.stringify(detail) }] });
  }

  /** A minute passes. */
  async tick(): Promise<void> {
    for (const rule of this.assembly.ofType('Events::Rule'))
      if (rule.properties.ScheduleExpression) await this.deliver(rule, { source: 'aws.events', detail: {} });
  }

  /** Resolves once every event so far has been handled. */
  async drained(): Promise<void> {
    await new Promise((resolve) => this.waiting.push(resolve));
    await new Promise((resolve) => this.waiting.push(resolve));
  }
  private readonly waiting = [];

  async close(): Promise<void> {
    this.closing = true;
    await this.polling;
  }

  private async poll(): Promise<void> {
    while (!this.closing) {
      let isIdle = true;
      for (const [rule, QueueUrl] of this.taps) {
        for (let more = true; more; ) {
          const received = { QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 3600 };
          const { Messages = [] } = await moto('sqs', 'ReceiveMessage', received);
          for (const { Body } of Messages)
            for (const event of this.rewrite(JSON.parse(Body))) await this.deliver(rule, event);
          more = Messages.length === 10;
        }
      }
      for (const mapping of this.assembly.ofType('Lambda::EventSourceMapping'))
        if (await this.consume(mapping)) isIdle = false;
      if (!isIdle) continue;
      for (const resolve of this.waiting.splice(0)) resolve();
      await sleep(300);
    }
  }

  private async deliver(rule: Resource, event: object): Promise<void> {
    const source = rule.attribute('Arn');
    for (const { Arn, ...rest } of rule.properties.Targets) {
      onlyKnown(rule.id, rest, ['Id', 'DeadLetterConfig']);
      const queue = this.queues.get(Arn);
      const mayQueue = this.assembly
        .ofType('SQS::QueuePolicy')
        .flatMap(({ properties }) => properties.PolicyDocument.Statement)
        .some(({ Resource, Condition }) => Resource === Arn && Condition.ArnEquals?.['aws:SourceArn'] === source);
      if (!(queue ? mayQueue : this.functions.permits(Arn, 'events.amazonaws.com', source)))
        throw new Error(`${rule.id} may not deliver to ${Arn}.`);
      if (queue) queue.push({ messageId: randomUUID(), body: JSON.stringify(event), receives: 0 });
      else await this.functions.invoke(Arn, event);
    }
  }

  /** False if the queue is empty. */
  private async consume({ properties }: Resource): Promise<boolean> {
    const { EventSourceArn, FunctionName, BatchSize, FunctionResponseTypes, ScalingConfig } = properties;
    const queue = this.queues.get(EventSourceArn);
    if (queue.length === 0) return false;
    const role = this.assembly.find('Lambda::Function', FunctionName).properties.Role.split('/')[1];
    for (const action of ['ReceiveMessage', 'DeleteMessage']) this.iam.require(role, `sqs:${action}`, EventSourceArn);
    const { maxReceiveCount } = this.assembly.find('SQS::Queue', EventSourceArn).properties.RedrivePolicy;
    // The messages are dealt out, so that the copies of one event meet in calls that run at the same time.
    const lanes = ScalingConfig.MaximumConcurrency;
    const messages = queue.splice(0, BatchSize * lanes);
    const batches = Object.values(Object.groupBy(messages, (_, index) => index % lanes));
    await Promise.all(
      batches.map(async (Records) => {
        const answer = await this.functions.invoke(FunctionName, { Records }).catch(() => undefined);
        const reports = FunctionResponseTypes?.includes('ReportBatchItemFailures');
        const failed = ({ messageId }) =>
          !answer || (reports && answer.batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === messageId));
        for (const record of Records.filter(failed))
          (++record.receives < maxReceiveCount ? queue : this.deadLetters).push(record);
      }),
    );
    return true;
  }
}
