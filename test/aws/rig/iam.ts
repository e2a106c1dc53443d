import { runUnsafeSimulation } from '@cloud-copilot/iam-simulate';
import { ACCOUNT, type Assembly, onlyKnown } from './assembly.js';

/** The access key of the tests themselves, which stand for the account's administrator. */
export const OPERATOR_KEY = 'testing';
const EVERYTHING = { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] };

/** Decides calls by the synthesised policies. A process's access key is the name of its role. */
export class Iam {
  readonly denials: string[] = [];
  private readonly policies = new Map([[OPERATOR_KEY, [EVERYTHING]]]);
  /** By bucket. A policy that only refuses, and refuses everyone, works as if it were each caller's own. */
  private readonly refusals = new Map<string, object[]>();
  private readonly decided = new Map<string, boolean>();

  constructor(private readonly assembly: Assembly) {
    for (const { id, name, properties } of assembly.ofType('IAM::Role')) {
      onlyKnown(id, properties, ['AssumeRolePolicyDocument', 'Tags']);
      this.policies.set(name, []);
    }
    for (const { properties } of [...assembly.ofType('IAM::Policy'), ...assembly.ofType('IAM::ManagedPolicy')])
      for (const role of properties.Roles) this.policies.get(role).push(structuredClone(properties.PolicyDocument));
    for (const { id, properties } of assembly.ofType('S3::BucketPolicy')) {
      const Statement = properties.PolicyDocument.Statement.map(({ Principal, ...rest }) => {
        if (rest.Effect !== 'Deny' || Principal.AWS !== '*') throw new Error(`The rig does not understand ${id}.`);
        return rest;
      });
      this.refusals.set(properties.Bucket, [{ ...properties.PolicyDocument, Statement }]);
    }
  }

  /** The name of the role with this ARN, which `service` must be able to assume. */
  assume(roleArn: string, service: string): string {
    const { name, properties } = this.assembly.find('IAM::Role', roleArn);
    if (!properties.AssumeRolePolicyDocument.Statement.some(({ Principal }) => Principal.Service === service))
      throw new Error(`${service} may not assume ${name}.`);
    return name;
  }

  /** Takes one action out of a role's policies. */
  revoke(role: RegExp, action: string): void {
    for (const policy of this.policies.get(this.assembly.find('IAM::Role', role).name)) {
      for (const statement of policy.Statement)
        statement.Action = [statement.Action].flat().filter((a) => a !== action);
      policy.Statement = policy.Statement.filter(({ Action }) => Action.length > 0);
    }
    this.decided.clear();
  }

  allows(role: string, action: string, resource: string): boolean {
    const key = `${role} ${action} ${resource}`;
    if (!this.decided.has(key)) {
      const refusals = this.refusals.get(/^arn:aws:s3:::([^/]+)/.exec(resource)?.[1]) ?? [];
      const policies = [...(this.policies.get(role) ?? []), ...refusals];
      const simulation = {
        request: {
          principal: `arn:aws:iam::${ACCOUNT}:role/${role}`,
          action,
          resource: { resource, accountId: ACCOUNT },
          contextVariables: { 'aws:SecureTransport': 'true' },
        },
        identityPolicies: policies.map((policy, index) => ({ name: String(index), policy })),
        serviceControlPolicies: [],
        resourceControlPolicies: [],
      };
      this.decided.set(key, runUnsafeSimulation(simulation, {}) === 'Allowed');
    }
    return this.decided.get(key);
  }

  /** As `allows`, but a refusal fails the rig, even if the code that met it goes on. */
  check(role: string, action: string, resource: string): boolean {
    const isAllowed = this.allows(role, action, resource);
    if (!isAllowed && role !== OPERATOR_KEY) this.denials.push(`${role} may not ${action} on ${resource}`);
    return isAllowed;
  }

  require(role: string, action: string, resource: string): void {
    if (!this.check(role, action, resource)) throw Object.assign(new Error(action), { name: 'AccessDeniedException' });
  }
}
