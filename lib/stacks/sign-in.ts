import { Aws, RemovalPolicy } from 'aws-cdk-lib';
import { AccountRecovery, CfnUserPoolUser, FeaturePlan, Mfa, UserPool } from 'aws-cdk-lib/aws-cognito';
import { Construct } from 'constructs';
import type { Settings } from './settings.js';
import { pin } from './storage.js';
import { waive } from './waivers.js';

/** The user pool, with an invitation for each administrator. Nobody can sign themselves up. */
export class SignIn extends Construct {
  readonly pool: UserPool;

  constructor(scope: Construct, id: string, { name, administrators }: Settings) {
    super(scope, id);
    this.pool = new UserPool(this, 'Users', {
      selfSignUpEnabled: false,
      signInAliases: { email: true },
      signInCaseSensitive: false,
      autoVerify: { email: true },
      keepOriginal: { email: true },
      accountRecovery: AccountRecovery.EMAIL_ONLY,
      mfa: Mfa.OPTIONAL,
      mfaSecondFactor: { otp: true, sms: false },
      passwordPolicy: { minLength: 14 },
      featurePlan: FeaturePlan.LITE,
      deletionProtection: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
    pin(this.pool, 'Users');
    this.pool.addDomain('Domain', { cognitoDomain: { domainPrefix: `fonds-${name}-${Aws.ACCOUNT_ID}` } });
    for (const email of new Set(administrators)) {
      new CfnUserPoolUser(this, email, {
        userPoolId: this.pool.userPoolId,
        username: email,
        desiredDeliveryMediums: ['EMAIL'],
        userAttributes: [
          { name: 'email', value: email },
          { name: 'email_verified', value: 'true' },
        ],
      }).applyRemovalPolicy(RemovalPolicy.RETAIN);
    }
    waive(this.pool, {
      COG1: 'A password must be long, with no rule on its kinds of character.',
      COG2: "A second factor is offered. Whether to demand it is the institution's choice.",
      COG8: 'The Plus plan is charged for every user, and an archive has many occasional readers.',
    });
  }
}
