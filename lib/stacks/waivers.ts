import { Validations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** Sets aside rules of cdk-nag's AwsSolutions pack for a construct, each with its reason. */
export function waive(construct: IConstruct, reasons: Record<string, string>): void {
  for (const [rule, reason] of Object.entries(reasons))
    Validations.of(construct).acknowledge({ id: `AwsSolutions-${rule}`, reason });
}
