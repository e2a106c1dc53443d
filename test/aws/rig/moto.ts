import {
  CreateBucketCommand,
  PutBucketNotificationConfigurationCommand,
  PutBucketVersioningCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { type Assembly, onlyKnown, REGION } from './assembly.js';
import { send } from './http.js';

export const MOTO = process.env.AWS_ENDPOINT_URL;
export const SEARCH = process.env.FONDS_RIG_SEARCH;
if (![MOTO, SEARCH].every((url) => url?.startsWith('http://127.0.0.1:')))
  throw new Error('Run the rig with: npm run test:aws');

const TARGETS = { dynamodb: 'DynamoDB_20120810', sqs: 'AmazonSQS', events: 'AWSEvents' };

export async function moto(service: keyof typeof TARGETS, action: string, input: object) {
  const headers = {
    authorization: `AWS4-HMAC-SHA256 Credential=testing/20200101/${REGION}/${service}/aws4_request`,
    'content-type': 'application/x-amz-json-1.0',
    'x-amz-target': `${TARGETS[service]}.${action}`,
  };
  const { status, body } = await send(MOTO, 'POST', '/', headers, JSON.stringify(input));
  if (status !== 200) throw new Error(`moto refused ${action}: ${body}`);
  return JSON.parse(String(body) || '{}');
}

export const motoS3 = new S3Client({ endpoint: MOTO });

export const createBucket = (Bucket: string) =>
  motoS3.send(new CreateBucketCommand({ Bucket, CreateBucketConfiguration: { LocationConstraint: REGION } }));

/** Makes the stores that the templates describe. moto's own CloudFormation would lose their settings. */
export async function provision(assembly: Assembly): Promise<void> {
  for (const { id, name: Bucket, properties } of assembly.ofType('S3::Bucket')) {
    const { VersioningConfiguration, NotificationConfiguration, ...rest } = properties;
    const unplayed = ['BucketEncryption', 'PublicAccessBlockConfiguration', 'LifecycleConfiguration'];
    onlyKnown(id, rest, [...unplayed, 'CorsConfiguration', 'Tags']);
    await createBucket(Bucket);
    if (VersioningConfiguration) await motoS3.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration }));
    if (NotificationConfiguration?.EventBridgeConfiguration.EventBridgeEnabled) {
      const input = { Bucket, NotificationConfiguration: { EventBridgeConfiguration: {} } };
      await motoS3.send(new PutBucketNotificationConfigurationCommand(input));
    }
  }
  for (const { id, name: TableName, properties } of assembly.ofType('DynamoDB::Table')) {
    const { KeySchema, AttributeDefinitions, BillingMode, ...rest } = properties;
    onlyKnown(id, rest, ['PointInTimeRecoverySpecification', 'DeletionProtectionEnabled', 'Tags']);
    await moto('dynamodb', 'CreateTable', { TableName, KeySchema, AttributeDefinitions, BillingMode });
  }
  const settings = JSON.stringify({
    persistent: assembly.find('OpenSearchService::Domain').properties.AdvancedOptions,
  });
  const answer = await send(SEARCH, 'PUT', '/_cluster/settings', { 'content-type': 'application/json' }, settings);
  if (answer.status !== 200) throw new Error(`OpenSearch refused the domain's options: ${answer.body}`);
}
