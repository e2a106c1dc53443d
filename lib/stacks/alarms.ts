import { Duration } from 'aws-cdk-lib';
import { CfnBudget } from 'aws-cdk-lib/aws-budgets';
import { Alarm, type AlarmProps, ComparisonOperator, type IMetric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Construct } from 'constructs';
import type { Access } from './access.js';
import type { Jobs } from './jobs.js';
import type { Foundation } from './runtime.js';

export interface AlarmsProps extends Foundation {
  jobs: Jobs;
  access: Access;
}

/** Mail for the operator about what no user would be told of. */
export class Alarms extends Construct {
  readonly topic: Topic;

  constructor(scope: Construct, id: string, { settings, search, jobs, access }: AlarmsProps) {
    super(scope, id);
    this.topic = new Topic(this, 'Topic', { enforceSSL: true });
    this.topic.addSubscription(new EmailSubscription(settings.alarmEmail));
    // A policy of the topic's own takes the place of the default one, which let alarms publish.
    this.topic.grantPublish(
      new ServicePrincipal('cloudwatch.amazonaws.com').withConditions({
        StringEquals: { 'aws:SourceAccount': this.topic.stack.account },
      }),
    );

    this.alarm('An event could not be handled', jobs.deadLetters.metricApproximateNumberOfMessagesVisible());
    this.alarm('Uploads have waited for an hour', jobs.uploadEvents.metricApproximateAgeOfOldestMessage(), {
      threshold: Duration.hours(1).toSeconds(),
    });
    for (const [name, { lambda }] of Object.entries(jobs.functions))
      this.alarm(`The ${name} function is failing`, lambda.metricErrors(), { threshold: 3 });
    for (const [lane, machine] of Object.entries(jobs.machines))
      this.alarm(`An execution of the ${lane} machine failed`, machine.metricFailed());
    for (const [name, { api }] of Object.entries(access.origins))
      this.alarm(`The ${name} origin is failing`, api.metricServerError(), { threshold: 10 });
    this.alarm('Part of the search index is unavailable', search.domain.metricClusterStatusRed());
    this.alarm('A search node is short of disk', search.domain.metricFreeStorageSpace(), {
      threshold: settings.search.diskGiB * 1024 * 0.2,
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
    });

    // Of the whole account: a budget by tag counts nothing until the tag is activated by hand.
    new CfnBudget(this, 'Budget', {
      budget: {
        budgetType: 'COST',
        timeUnit: 'MONTHLY',
        budgetLimit: { amount: settings.monthlyBudgetUsd, unit: 'USD' },
      },
      notificationsWithSubscribers: ['ACTUAL', 'FORECASTED'].map((notificationType) => ({
        notification: { notificationType, comparisonOperator: 'GREATER_THAN', threshold: 100 },
        subscribers: [{ subscriptionType: 'EMAIL', address: settings.alarmEmail }],
      })),
    });
  }

  private alarm(alarmDescription: string, metric: IMetric, more: Partial<AlarmProps> = {}): void {
    new Alarm(this, alarmDescription, {
      alarmDescription,
      metric,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...more,
    }).addAlarmAction(new SnsAction(this.topic));
  }
}
