import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { tempFile, tempFolder } from '../support/fonds.js';
import { Assembly } from './rig/assembly.js';
import { Iam } from './rig/iam.js';
import { ON_BATCH, ON_LAMBDA } from './rig/rig.js';

const [example, onBatch, national] = [ON_LAMBDA, ON_BATCH, '.cache/aws/national'].map((folder) => new Assembly(folder));
const raw = (assembly: Assembly, type: string, id?: RegExp) => assembly.find(type, id).raw.Properties;

it('pins the logical ids of all that holds state, and retains all but the index', () => {
  const stateful = ['S3::Bucket', 'DynamoDB::Table', 'Cognito::UserPool', 'OpenSearchService::Domain'];
  const found = stateful.flatMap((type) => national.ofType(type));
  expect(found.map(({ stack, id, raw }) => [stack, id, raw.DeletionPolicy, raw.UpdateReplacePolicy].join(' '))).toEqual(
    [
      ...['Archive', 'Results', 'Work', 'Staging', 'SecondCopy', 'Rows', 'Users'].map(
        (id) => `fonds-example-national-storage ${id} Retain Retain`,
      ),
      'fonds-example-national-search Domain Delete Delete',
    ],
  );
});

it('keeps storage private, encrypted and recoverable', () => {
  for (const { properties } of national.ofType('S3::Bucket')) {
    expect(Object.values(properties.PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
    expect(properties.BucketEncryption).toBeDefined();
  }
  expect(raw(example, 'S3::Bucket', /^Archive/).VersioningConfiguration.Status).toBe('Enabled');
  expect(raw(example, 'DynamoDB::Table').PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled).toBe(true);
  expect(raw(example, 'OpenSearchService::Domain').AccessPolicies).toBeUndefined();
});

it('moves only originals to a colder class, and lets only results expire', () => {
  const rules = national
    .ofType('S3::Bucket')
    .flatMap(({ id, properties }) => properties.LifecycleConfiguration.Rules.slice(1).map((rule) => ({ id, ...rule })));
  expect(rules).toMatchObject([
    { id: 'Archive', Prefix: 'archive/originals/', Transitions: [{ StorageClass: 'GLACIER_IR' }] },
    { id: 'Results', ExpirationInDays: 180, TagFilters: [{ Key: 'expires' }] },
    { id: 'SecondCopy', Prefix: 'archive/originals/' },
  ]);
});

it('has no NAT gateway, inbound rule, function in a VPC or function without a cap', () => {
  expect([...example.ofType('EC2::NatGateway'), ...example.ofType('EC2::SecurityGroupIngress')]).toEqual([]);
  expect(raw(example, 'EC2::SecurityGroup').SecurityGroupIngress).toBeUndefined();
  for (const { raw } of example.ofType('Lambda::Function')) {
    expect(raw.Properties.VpcConfig).toBeUndefined();
    expect(raw.Properties.ReservedConcurrentExecutions).toBeGreaterThan(0);
  }
  for (const { properties } of example.ofType('Logs::LogGroup')) expect(properties.RetentionInDays).toBe(90);
  const environments = example.ofType('Batch::JobQueue').map(({ properties }) => properties.ComputeEnvironmentOrder);
  expect(environments[0]).not.toEqual(environments[1]);
});

it('lets two institutions share an account', () => {
  const namesOf = (assembly: Assembly) =>
    assembly.resources.flatMap(({ type, stack, raw: { Properties = {} } }) => [
      stack,
      ...Object.entries(Properties)
        .filter(
          ([key]) =>
            /^(?:Name|Domain|\w+Name)$/.test(key) && !/^(?:Policy|Stage|Metric|Function|Service)Name$/.test(key),
        )
        .map(([, value]) => `${type} ${JSON.stringify(value)}`),
    ]);
  const others = namesOf(onBatch);
  expect(namesOf(example).filter((name) => others.includes(name))).toEqual([]);
});

describe('roles', () => {
  const iam = new Iam(example);
  const object = (bucket: RegExp, key: string) => `${example.find('S3::Bucket', bucket).attribute('Arn')}/${key}`;
  const original = object(/^Archive/, 'archive/originals/a');
  const table = example.find('DynamoDB::Table').attribute('Arn');
  const index = `${example.find('OpenSearchService::Domain').attribute('Arn')}/fonds-first`;

  it.each([
    [/toolsRole/, 's3:PutObject', object(/^Work/, 'work/job/tools/out'), true],
    [/toolsRole/, 's3:GetObject', object(/^Work/, 'work/job/0/shards'), false],
    [/toolsRole/, 's3:GetObject', original, false],
    [/toolsRole/, 'dynamodb:GetItem', table, false],
    [/toolsRole/, 'es:ESHttpPost', `${index}/_search`, false],
    [/ContentHandlerRole/, 's3:GetObject', original, true],
    [/ContentHandlerRole/, 's3:PutObject', original, false],
    [/ContentHandlerRole/, 'dynamodb:PutItem', table, false],
    [/ContentHandlerRole/, 'es:ESHttpPost', `${index}/_bulk`, false],
    [/ApiHandlerRole/, 's3:DeleteObjectVersion', original, false],
    [/ApiHandlerRole/, 'es:ESHttpDelete', index, false],
    [/UploadsRole/, 's3:GetObject', original, false],
    [/FinishRole/, 's3:GetObject', original, false],
  ])('%s, %s on %s: %s', (role, action, resource, allowed) => {
    expect(iam.allows(example.find('IAM::Role', role).name, action, resource)).toBe(allowed);
  });

  it('have no wildcard in an action', () => {
    const policies = [...example.ofType('IAM::Policy'), ...example.ofType('IAM::ManagedPolicy')];
    const actions = policies.flatMap(({ properties }) => properties.PolicyDocument.Statement.flatMap((s) => s.Action));
    expect(actions.filter((action) => action.includes('*'))).toEqual([]);
  });
});

it('has checks that refuse a careless stack', async () => {
  const app = tempFile(
    'careless.mjs',
    `import { createRequire } from 'node:module';
    const require = createRequire(${JSON.stringify(import.meta.url)});
    const { App, CfnResource, Stack, Validations } = require('aws-cdk-lib');
    const app = new App({ context: ${JSON.stringify(JSON.parse(readFileSync('cdk.json', 'utf8')).context)} });
    const stack = new Stack(app, 'careless');
    new (require('aws-cdk-lib/aws-s3').Bucket)(stack, 'Open');
    new CfnResource(stack, 'Odd', { type: 'AWS::SQS::Queue', properties: { Colour: 'red' } });
    Validations.of(app).addPlugins(new (require('cdk-nag').AwsSolutionsChecks)(app));
    app.synth();`,
  );
  const args = ['node_modules/aws-cdk/bin/cdk', 'synth', '--app', `node ${app}`, '--output', tempFolder()];
  const { code, stdout, stderr } = await promisify(execFile)(process.execPath, args).catch((error) => error);
  expect(code).toBe(1);
  expect(stdout + stderr).toContain('AwsSolutions-S10');
  expect(stdout + stderr).toContain('Colour');
});
