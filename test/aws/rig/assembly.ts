import { createHash, randomBytes } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ACCOUNT = '123456789012';
export const REGION = 'eu-west-2';
export const arn = (service: string, rest: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${rest}`;

/** These the rig knows of, and has nothing to do for. */
const INERT =
  /^AWS::(?:EC2::\w+|CDK::Metadata|Budgets::Budget|CloudWatch::Alarm|SNS::\w+|Cognito::UserPool(?:Domain|User)|ApiGateway::Deployment|Lambda::EventInvokeConfig)$/;

/** Where the services that the rig plays can be reached, as `host:port`. */
export interface Addresses {
  proxy: string;
  /** By the logical id of a distribution. */
  origins: Map<string, string>;
}

export class Resource {
  constructor(
    private readonly assembly: Assembly,
    readonly stack: string,
    readonly id: string,
    readonly type: string,
    readonly raw,
  ) {}

  /** Its name in the account. */
  get name(): string {
    const hash = createHash('sha1').update(this.stack + this.id);
    return `${this.id.slice(0, 40)}-${this.assembly.unique}-${hash.digest('hex').slice(0, 4)}`.toLowerCase();
  }

  private resolved;
  get properties() {
    this.resolved ??= this.assembly.resolve(this.stack, this.raw.Properties ?? {});
    return this.resolved;
  }

  /** `Ref`, or an attribute that `Fn::GetAtt` can name. */
  attribute(attribute: string): string {
    const { name, type } = this;
    const { proxy, origins } = this.assembly.addresses;
    const both = (value: string) => ({ Ref: value, Arn: value });
    const known = {
      'AWS::S3::Bucket': () => ({ Ref: name, Arn: `arn:aws:s3:::${name}` }),
      'AWS::DynamoDB::Table': () => ({ Ref: name, Arn: arn('dynamodb', `table/${name}`) }),
      'AWS::OpenSearchService::Domain': () => ({ Ref: name, Arn: arn('es', `domain/${name}`), DomainEndpoint: proxy }),
      'AWS::IAM::Role': () => ({ Ref: name, Arn: `arn:aws:iam::${ACCOUNT}:role/${name}` }),
      'AWS::Lambda::Function': () => ({ Ref: name, Arn: arn('lambda', `function:${name}`) }),
      'AWS::Logs::LogGroup': () => ({ Ref: name, Arn: arn('logs', `log-group:${name}:*`) }),
      'AWS::SQS::Queue': () => ({ Ref: name, Arn: arn('sqs', name) }),
      'AWS::Events::Rule': () => ({ Ref: name, Arn: arn('events', `rule/${name}`) }),
      'AWS::StepFunctions::StateMachine': () => {
        const Name = this.raw.Properties.StateMachineName;
        return { ...both(arn('states', `stateMachine:${Name}`)), Name };
      },
      'AWS::Batch::JobDefinition': () => both(arn('batch', `job-definition/${name}:1`)),
      'AWS::Batch::JobQueue': () => ({ JobQueueArn: arn('batch', `job-queue/${name}`) }),
      'AWS::Batch::ComputeEnvironment': () => ({ ComputeEnvironmentArn: arn('batch', `compute-environment/${name}`) }),
      'AWS::ApiGateway::RestApi': () => ({ Ref: name, RootResourceId: 'root' }),
      'AWS::ApiGateway::Stage': () => ({ Ref: this.raw.Properties.StageName }),
      'AWS::ApiGateway::Deployment': () => ({ Ref: name }),
      'AWS::CloudFront::Function': () => ({ FunctionARN: name }),
      'AWS::CloudFront::Distribution': () => ({ DomainName: origins.get(this.id) }),
      'AWS::Cognito::UserPool': () => ({ Ref: name, ProviderURL: `https://${proxy}/_cognito` }),
      'AWS::Cognito::UserPoolClient': () => ({ Ref: name }),
    }[type]?.()[attribute];
    if (known === undefined) throw new Error(`The rig does not know ${attribute} of ${type}.`);
    return known;
  }
}

const PLAYED =
  /^AWS::(?:S3::Bucket(?:Policy)?|DynamoDB::Table|OpenSearchService::Domain|IAM::(?:Role|Policy|ManagedPolicy)|Lambda::(?:Function|Permission|EventSourceMapping)|Logs::LogGroup|SQS::Queue(?:Policy)?|Events::Rule|StepFunctions::StateMachine|Batch::(?:JobDefinition|JobQueue|ComputeEnvironment)|ApiGateway::(?:RestApi|Stage|Method)|CloudFront::(?:Function|Distribution)|Cognito::UserPool(?:Client)?)$/;

/** A synthesised cloud assembly, as CloudFormation would resolve it. */
export class Assembly {
  readonly unique = randomBytes(3).toString('hex');
  readonly resources: Resource[] = [];
  readonly addresses: Addresses = { proxy: '', origins: new Map() };
  private readonly exports = new Map<string, [string, unknown]>();

  constructor(readonly folder: string) {
    const { artifacts } = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
    for (const file of readdirSync(folder).filter((name) => name.replace('.template.json', '') in artifacts)) {
      if (!file.endsWith('.template.json')) continue;
      const stack = file.replace('.template.json', '');
      const { Resources, Outputs = {} } = JSON.parse(readFileSync(join(folder, file), 'utf8'));
      for (const [id, raw] of Object.entries<{ Type: string; Condition?: string }>(Resources)) {
        if (!INERT.test(raw.Type) && (!PLAYED.test(raw.Type) || raw.Condition))
          throw new Error(`The rig does not understand ${id}, a ${raw.Type}.`);
        this.resources.push(new Resource(this, stack, id, raw.Type, raw));
      }
      for (const { Export, Value } of Object.values<{ Export?: { Name: string }; Value: unknown }>(Outputs))
        if (Export) this.exports.set(Export.Name, [stack, Value]);
    }
  }

  ofType(type: string): Resource[] {
    return this.resources.filter((resource) => resource.type === `AWS::${type}`);
  }

  /** The one resource of a type whose logical id matches, or that has this `Ref` or ARN. */
  find(type: string, wanted: RegExp | string = /./, attributes = ['Ref', 'Arn']): Resource {
    const found = this.ofType(type).filter((resource) =>
      wanted instanceof RegExp
        ? wanted.test(resource.id)
        : attributes.some((attribute) => resource.attribute(attribute) === wanted),
    );
    if (found.length !== 1) throw new Error(`${found.length} resources of type ${type} are ${wanted}.`);
    return found[0];
  }

  /** Copies an asset out of the checkout, where it would find node_modules that it will not have on AWS. */
  asset(reference: string, into: string): string {
    const name = `asset.${/[\da-f]{64}/.exec(reference)[0]}`;
    if (!existsSync(join(into, name))) cpSync(join(this.folder, name), join(into, name), { recursive: true });
    return join(into, name);
  }

  resolve(stack: string, value) {
    if (Array.isArray(value)) return value.map((each) => this.resolve(stack, each));
    if (typeof value !== 'object' || value === null) return value;
    const [key] = Object.keys(value);
    if (key !== 'Ref' && !key?.startsWith('Fn::'))
      return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, this.resolve(stack, each)]));
    const given = this.resolve(stack, value[key]);
    const attribute = (id: string, name: string) => {
      const pseudo = {
        'AWS::AccountId': ACCOUNT,
        'AWS::Region': REGION,
        'AWS::Partition': 'aws',
        'AWS::URLSuffix': 'amazonaws.com',
        'AWS::StackId': arn('cloudformation', `stack/${stack}/random-${this.unique}`),
      }[id];
      return pseudo ?? this.resources.find((each) => each.stack === stack && each.id === id).attribute(name);
    };
    const intrinsic = {
      Ref: () => attribute(given, 'Ref'),
      'Fn::GetAtt': () => attribute(given[0], given[1]),
      'Fn::Join': () => given[1].join(given[0]),
      'Fn::Split': () => given[1].split(given[0]),
      'Fn::Select': () => given[1][given[0]],
      'Fn::Sub': () => given.replace(/\$\{(.+?)\}/g, (_, id) => attribute(id, 'Ref')),
      'Fn::ImportValue': () => this.resolve(...this.exports.get(given)),
    }[key];
    if (!intrinsic) throw new Error(`The rig does not understand ${key}.`);
    return intrinsic();
  }

  /** A setting as it must be here, where nothing has TLS and an institution's own domains lead to loopback. */
  local(text: string): string {
    let result = text;
    for (const { id, raw } of this.ofType('CloudFront::Distribution')) {
      const address = this.addresses.origins.get(id);
      for (const alias of raw.Properties.DistributionConfig.Aliases ?? []) {
        const here = alias.startsWith('*') ? address.replace('127.0.0.1', '*.localhost') : address;
        result = result.replaceAll(`https://${alias}`, `http://${here}`);
      }
    }
    return result.replaceAll('https://127.0.0.1:', 'http://127.0.0.1:');
  }
}

export function onlyKnown(what: string, value: object, fields: string[]): void {
  const unknown = Object.keys(value).filter((field) => !fields.includes(field));
  if (unknown.length > 0) throw new Error(`The rig does not understand ${unknown} of ${what}.`);
}
