import { type Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, Code, type FunctionOptions, Function as Lambda, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { AREAS, DEPLOYMENT_VARIABLE, type Deployment, LANES } from '../hosts/aws/names.js';
import { codeFolder } from './code.js';
import { grant, machineName, type Needs, statesArn } from './grants.js';
import type { Search } from './search.js';
import type { Settings } from './settings.js';
import type { Storage } from './storage.js';
import { waive } from './waivers.js';

/** What all code of a deployment works on. */
export interface Foundation {
  settings: Settings;
  storage: Storage;
  search: Search;
}

export const recordOf = <K extends string, V>(keys: readonly K[], make: (key: K) => V): Record<K, V> =>
  Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<K, V>;

export function environmentOf(
  scope: Construct,
  { settings, storage, search }: Foundation,
  more: Partial<Deployment> = {},
): Record<string, string> {
  const deployment: Deployment = {
    buckets: recordOf(AREAS, (area) => storage.buckets[area].bucketName),
    secondCopy: storage.secondCopy?.bucketName,
    table: storage.table.tableName,
    search: { url: `https://${search.domain.domainEndpoint}`, shards: settings.search.shards },
    lanes: recordOf(LANES, (lane) => settings.jobs[lane]),
    ...more,
  };
  return { [DEPLOYMENT_VARIABLE]: Stack.of(scope).toJsonString(deployment) };
}

export const logGroup = (scope: Construct, { logDays }: Settings): LogGroup =>
  new LogGroup(scope, 'Logs', { retention: logDays, removalPolicy: RemovalPolicy.DESTROY });

export interface FondsFunctionProps extends FunctionOptions {
  /** A file of functions/. */
  entry: string;
  needs: Needs;
  timeout: Duration;
  reservedConcurrentExecutions: number;
  origin?: Deployment['origin'];
}

/** A function with a role and a log group of its own. */
export class FondsFunction extends Construct {
  readonly lambda: Lambda;
  readonly role: Role;
  readonly logs: LogGroup;

  constructor(scope: Construct, id: string, foundation: Foundation, props: FondsFunctionProps) {
    super(scope, id);
    const { entry, needs, origin, ...options } = props;
    const { settings } = foundation;
    this.role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    this.logs = logGroup(this, settings);
    this.logs.grantWrite(this.role);
    grant(this.role, foundation, needs);
    const machines =
      needs.runs &&
      recordOf(LANES, (lane) => statesArn(Stack.of(this), 'stateMachine', machineName(settings.name, lane)));
    this.lambda = new Lambda(this, 'Function', {
      memorySize: 1024,
      ...options,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: Code.fromAsset(codeFolder()),
      handler: `dist/${entry}.handler`,
      role: this.role,
      logGroup: this.logs,
      environment: environmentOf(this, foundation, { machines, origin }),
    });
    waive(this.lambda, { L1: 'Node 24 is the runtime that Fonds is tested on.' });
  }
}
