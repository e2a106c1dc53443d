import { CfnOutput, type CfnResource, Duration, RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { AnyPrincipal, Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import {
  BlockPublicAccess,
  Bucket,
  BucketEncryption,
  type BucketProps,
  type CfnBucket,
  HttpMethods,
  type LifecycleRule,
  StorageClass,
} from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import { type Area, EXPIRING_TAG, ORIGINALS_PREFIX } from '../hosts/aws/names.js';
import type { Settings } from './settings.js';
import { waive } from './waivers.js';

/** A new logical id would make CloudFormation replace the resource with an empty one. */
export function pin<T extends Construct>(construct: T, logicalId: string): T {
  (construct.node.defaultChild as CfnResource).overrideLogicalId(logicalId);
  return construct;
}

/** Pages that follow a redirect to a signed URL may read the answer. The signature is the permission. */
const cors = [
  {
    allowedMethods: [HttpMethods.GET, HttpMethods.HEAD],
    allowedOrigins: ['*'],
    allowedHeaders: ['*'],
    exposedHeaders: ['content-range', 'content-disposition', 'etag'],
  },
];

/** The buckets and the table. All outlive their stack. */
export class Storage extends Construct {
  readonly buckets: Record<Area, Bucket>;
  readonly secondCopy?: Bucket;
  readonly table: Table;

  constructor(scope: Construct, id: string, { storage }: Settings) {
    super(scope, id);
    const originalsIn = (storageClass: string): LifecycleRule[] => {
      const transitionAfter = Duration.days(storage.originalsAfterDays);
      const transitions = [{ storageClass: new StorageClass(storageClass), transitionAfter }];
      return storageClass === 'STANDARD' ? [] : [{ prefix: ORIGINALS_PREFIX, transitions }];
    };
    const expiry = { tagFilters: { [EXPIRING_TAG]: 'true' }, expiration: Duration.days(storage.resultDays) };
    this.buckets = {
      archive: this.bucket('Archive', { versioned: true, cors, lifecycleRules: originalsIn(storage.originalsClass) }),
      results: this.bucket('Results', { cors, lifecycleRules: [expiry] }),
      work: this.bucket('Work'),
      staging: this.bucket('Staging'),
    };
    if (storage.secondCopy)
      this.secondCopy = this.bucket('SecondCopy', { versioned: true, lifecycleRules: originalsIn('GLACIER_IR') });

    const { staging } = this.buckets;
    // The bucket's own `eventBridgeEnabled` would bring a custom resource with it.
    (staging.node.defaultChild as CfnBucket).notificationConfiguration = {
      eventBridgeConfiguration: { eventBridgeEnabled: true },
    };
    // A file put anywhere else would lie there unnoticed.
    staging.addToResourcePolicy(
      new PolicyStatement({
        effect: Effect.DENY,
        principals: [new AnyPrincipal()],
        actions: ['s3:PutObject'],
        notResources: [staging.arnForObjects('staging/*')],
      }),
    );
    new CfnOutput(this, 'StagingUrl', { key: 'StagingUrl', value: staging.s3UrlForObject('staging/') });

    this.table = new Table(this, 'Rows', {
      partitionKey: { name: 'p', type: AttributeType.STRING },
      sortKey: { name: 's', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      deletionProtection: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
    pin(this.table, 'Rows');
  }

  private bucket(id: string, { lifecycleRules = [], ...props }: BucketProps = {}): Bucket {
    const bucket = new Bucket(this, id, {
      ...props,
      encryption: BucketEncryption.S3_MANAGED,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      removalPolicy: RemovalPolicy.RETAIN,
      lifecycleRules: [{ abortIncompleteMultipartUploadAfter: Duration.days(7) }, ...lifecycleRules],
    });
    // The bucket outlives the stack, and so must the rules that protect it.
    bucket.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN);
    waive(bucket, { S1: 'Fonds keeps its own audit log. An access log would hold a line for every ranged read.' });
    return pin(bucket, id);
  }
}
