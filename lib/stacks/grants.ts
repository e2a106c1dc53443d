import { Arn, ArnFormat, Stack } from 'aws-cdk-lib';
import { PolicyStatement, type Role } from 'aws-cdk-lib/aws-iam';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { AREAS, type Area, INDEX_PREFIX, LANES, type Lane } from '../hosts/aws/names.js';
import type { Foundation } from './runtime.js';
import { waive } from './waivers.js';

// CDK's own grants allow whole families of actions. These name only the calls that lib/hosts/aws makes.

type ObjectUse = 'read' | 'write' | 'delete';

export type Needs = Partial<Record<Area, ObjectUse[]>> & {
  rows: 'read' | 'write';
  search?: 'read' | 'write' | 'manage';
  runs?: 'start' | 'stop';
  /** The second copy and the source buckets. */
  elsewhere?: boolean;
};

export const ALL_USES: ObjectUse[] = ['read', 'write', 'delete'];

export function allow(role: Role, actions: string[], resources: string[]): void {
  if (resources.length > 0) role.addToPolicy(new PolicyStatement({ actions, resources }));
  waive(role, { IAM5: 'The wildcards stand for object keys, index generations and executions, never for actions.' });
}

function allowObjects(role: Role, bucket: IBucket, area: Area, uses: ObjectUse[]): void {
  const isVersioned = area === 'archive';
  const actions: Record<ObjectUse, string[]> = {
    read: ['s3:GetObject', ...(isVersioned ? ['s3:RestoreObject'] : [])],
    write: ['s3:PutObject', 's3:AbortMultipartUpload', ...(area === 'results' ? ['s3:PutObjectTagging'] : [])],
    delete: [isVersioned ? 's3:DeleteObjectVersion' : 's3:DeleteObject'],
  };
  const versions = isVersioned && uses.includes('delete') ? ['s3:ListBucketVersions'] : [];
  allow(
    role,
    uses.flatMap((use) => actions[use]),
    [bucket.arnForObjects(`${area}/*`)],
  );
  // Without the right to list, S3 answers 403 for an object that is missing.
  allow(role, ['s3:ListBucket', ...versions], [bucket.bucketArn]);
}

/** The names are fixed, since the machines call the functions that start them. */
export const machineName = (institution: string, lane: Lane): string => `fonds-${institution}-${lane}`;

export const statesArn = (stack: Stack, resource: string, resourceName: string): string =>
  Arn.format({ service: 'states', resource, resourceName, arnFormat: ArnFormat.COLON_RESOURCE_NAME }, stack);

export function grant(role: Role, { settings, storage, search }: Foundation, needs: Needs): void {
  for (const area of AREAS) if (needs[area]) allowObjects(role, storage.buckets[area], area, needs[area]);

  const writes = needs.rows === 'write' ? ['dynamodb:PutItem', 'dynamodb:DeleteItem', 'dynamodb:BatchWriteItem'] : [];
  allow(role, ['dynamodb:GetItem', 'dynamodb:Query', ...writes], [storage.table.tableArn]);

  const { domainArn } = search.domain;
  const indexes = `${domainArn}/${INDEX_PREFIX}*`;
  const allowPosts = (...calls: string[]) =>
    allow(
      role,
      ['es:ESHttpPost'],
      calls.map((call) => `${indexes}/${call}`),
    );
  if (needs.search) allowPosts('_search', '_mget');
  if (needs.search === 'write' || needs.search === 'manage') {
    allowPosts('_bulk', '_refresh');
    allow(role, ['es:ESHttpPut'], [`${domainArn}/_index_template/${INDEX_PREFIX}*`]);
  }
  if (needs.search === 'manage') {
    allowPosts('_delete_by_query');
    allow(role, ['es:ESHttpDelete'], [indexes]);
  }

  if (needs.runs) {
    const arns = (resource: string, suffix = '') =>
      LANES.map((lane) => statesArn(Stack.of(role), resource, machineName(settings.name, lane) + suffix));
    const stops = needs.runs === 'stop' ? ['states:StopExecution'] : [];
    allow(role, ['states:StartExecution'], arns('stateMachine'));
    allow(role, ['states:DescribeExecution', ...stops], arns('execution', ':*'));
  }

  if (!needs.elsewhere) return;
  if (storage.secondCopy) allowObjects(role, storage.secondCopy, 'archive', ALL_USES);
  const sources = settings.sourceBuckets.map((name) => `arn:${Stack.of(role).partition}:s3:::${name}`);
  allow(role, ['s3:ListBucket'], sources);
  allow(
    role,
    ['s3:GetObject'],
    sources.map((arn) => `${arn}/*`),
  );
}
