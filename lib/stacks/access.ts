import { CfnOutput } from 'aws-cdk-lib';
import { OAuthScope, UserPoolClient } from 'aws-cdk-lib/aws-cognito';
import { Construct } from 'constructs';
import { ALL_USES, allow } from './grants.js';
import { Origin, REQUEST_TIME } from './origin.js';
import { FondsFunction, type Foundation } from './runtime.js';
import type { SignIn } from './sign-in.js';

export interface AccessProps extends Foundation {
  signIn: SignIn;
}

/** The management origin and the content origin. */
export class Access extends Construct {
  readonly origins: Record<'api' | 'content', Origin>;
  readonly functions: Record<'api' | 'content', FondsFunction>;

  constructor(scope: Construct, id: string, props: AccessProps) {
    super(scope, id);
    const { settings, storage, signIn } = props;
    const { domains, concurrency } = settings.access;
    const api = new Origin(this, 'Api', settings, domains && [domains.api]);
    const content = new Origin(this, 'Content', settings, domains && [domains.content, `*.${domains.content}`]);
    const client = new UserPoolClient(this, 'Client', {
      userPool: signIn.pool,
      preventUserExistenceErrors: true,
      oAuth: {
        flows: { authorizationCodeGrant: true },
        scopes: [OAuthScope.OPENID, OAuthScope.EMAIL, OAuthScope.PROFILE],
        callbackUrls: [`${api.url}/`],
        logoutUrls: [`${api.url}/`],
      },
    });
    const shared = {
      timeout: REQUEST_TIME,
      memorySize: 1769,
      reservedConcurrentExecutions: concurrency,
      origin: {
        contentUrl: content.url,
        privateReplayUrl: domains && `https://*.${domains.content}`,
        secret: api.secret,
        oidc: {
          issuer: signIn.pool.userPoolProviderUrl,
          clientId: client.userPoolClientId,
          administrators: settings.administrators,
        },
      },
    };
    this.origins = { api, content };
    this.functions = {
      // It cannot delete what is archived: only a job does.
      api: new FondsFunction(api, 'Handler', props, {
        ...shared,
        entry: 'api',
        needs: {
          archive: ['read', 'write'],
          results: ['read', 'write'],
          work: ALL_USES,
          staging: ALL_USES,
          rows: 'write',
          search: 'write',
          runs: 'stop',
        },
      }),
      content: new FondsFunction(content, 'Handler', props, {
        ...shared,
        entry: 'content',
        needs: { archive: ['read'], results: ['read'], rows: 'read', search: 'read' },
      }),
    };
    // Whichever origin first needs the secret makes it.
    allow(
      this.functions.content.role,
      ['s3:PutObject'],
      [storage.buckets.archive.arnForObjects('archive/signing-secret')],
    );
    api.serve(this.functions.api.lambda);
    content.serve(this.functions.content.lambda);

    const outputs = {
      Endpoint: api.url,
      ContentUrl: content.url,
      ApiDistribution: api.distribution.distributionDomainName,
      ContentDistribution: content.distribution.distributionDomainName,
      UserPool: signIn.pool.userPoolId,
    };
    for (const [key, value] of Object.entries(outputs)) new CfnOutput(this, key, { key, value });
  }
}
