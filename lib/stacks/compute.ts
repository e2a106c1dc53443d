import { Duration, Size } from 'aws-cdk-lib';
import {
  EcsFargateContainerDefinition,
  EcsJobDefinition,
  FargateComputeEnvironment,
  JobQueue,
} from 'aws-cdk-lib/aws-batch';
import { GatewayVpcEndpointAwsService, SecurityGroup, SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Platform } from 'aws-cdk-lib/aws-ecr-assets';
import { ContainerImage, LogDriver } from 'aws-cdk-lib/aws-ecs';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { LANES, type Lane, toolsPrefix } from '../hosts/aws/names.js';
import { codeFolder } from './code.js';
import { ALL_USES, allow, grant, type Needs } from './grants.js';
import { environmentOf, type Foundation, logGroup, recordOf } from './runtime.js';
import type { Settings } from './settings.js';
import { waive } from './waivers.js';

export const WORKER_NEEDS: Needs = {
  archive: ALL_USES,
  results: ALL_USES,
  work: ALL_USES,
  staging: ALL_USES,
  rows: 'write',
  search: 'manage',
  elsewhere: true,
};

/** Every job of a lane may have all its shards under way, beside as many jobs of a single step. */
export const stepsAtOnce = ({ jobs }: Settings, lane: Lane): number => jobs[lane].jobs * (jobs[lane].shards + 1);

/** AWS Batch on Fargate: a queue and a compute environment for each lane, and a job definition for each image. */
export class Compute extends Construct {
  readonly queues: Record<Lane, JobQueue>;
  readonly worker: EcsJobDefinition;
  readonly tools: EcsJobDefinition;

  constructor(scope: Construct, id: string, foundation: Foundation) {
    super(scope, id);
    const { settings, storage } = foundation;
    // Public subnets spare a NAT gateway. Nothing can reach a task, since its security group has no inbound rule.
    const vpc = new Vpc(this, 'Network', {
      maxAzs: 2,
      natGateways: 0,
      restrictDefaultSecurityGroup: false,
      subnetConfiguration: [{ name: 'Public', subnetType: SubnetType.PUBLIC }],
      gatewayEndpoints: {
        S3: { service: GatewayVpcEndpointAwsService.S3 },
        DynamoDb: { service: GatewayVpcEndpointAwsService.DYNAMODB },
      },
    });
    waive(vpc, { VPC7: 'The network holds only short-lived tasks, which accept no connection.' });
    const securityGroups = [new SecurityGroup(this, 'Tasks', { vpc })];
    this.queues = recordOf(LANES, (lane) => {
      const computeEnvironment = new FargateComputeEnvironment(this, `${lane}Environment`, {
        vpc,
        vpcSubnets: { subnetType: SubnetType.PUBLIC },
        securityGroups,
        spot: settings.batch.spot && lane === 'full',
        maxvCpus: stepsAtOnce(settings, lane) * settings.batch.vcpus,
      });
      return new JobQueue(this, `${lane}Queue`, { computeEnvironments: [{ computeEnvironment, order: 1 }] });
    });

    this.worker = this.definition('worker', foundation, (role) => grant(role, foundation, WORKER_NEEDS));
    this.tools = this.definition('tools', foundation, (role) => {
      const { work } = storage.buckets;
      const actions = ['s3:GetObject', 's3:PutObject', 's3:AbortMultipartUpload'];
      allow(role, actions, [work.arnForObjects(`${toolsPrefix('*')}*`)]);
      allow(role, ['s3:ListBucket'], [work.bucketArn]);
    });
  }

  private definition(image: string, foundation: Foundation, grantTo: (role: Role) => void): EcsJobDefinition {
    const scope = new Construct(this, image);
    const { batch } = foundation.settings;
    const jobRole = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('ecs-tasks.amazonaws.com') });
    grantTo(jobRole);
    const container = new EcsFargateContainerDefinition(scope, 'Container', {
      image: ContainerImage.fromAsset(codeFolder(image), { platform: Platform.LINUX_AMD64 }),
      command: ['node', 'dist/task.js'],
      cpu: batch.vcpus,
      memory: Size.gibibytes(batch.memoryGiB),
      ephemeralStorageSize: Size.gibibytes(batch.diskGiB),
      assignPublicIp: true,
      jobRole,
      environment: environmentOf(this, foundation),
      logging: LogDriver.awsLogs({ logGroup: logGroup(scope, foundation.settings), streamPrefix: image }),
    });
    waive(container, { IAM5: 'Signing in to the image registry cannot be limited to a resource.' });
    return new EcsJobDefinition(scope, 'Definition', {
      container,
      retryAttempts: 3,
      timeout: Duration.days(7),
      propagateTags: true,
    });
  }
}
