import type { Hono } from 'hono';
import type { HttpEnv, HttpService } from '../lib/api/http/common.js';
import { problemResponse } from '../lib/api/http/problems.js';
import { OidcProvider } from '../lib/archive/oidc.js';
import { FondsError } from '../lib/errors.js';
import type { Origin } from '../lib/hosts/aws/gateway.js';
import { ColdObject } from '../lib/hosts/aws/s3-objects.js';
import { archive, deployment } from './aws.js';

/** One of the two origins, as a function behind a gateway serves it. */
export function originOf(makeApp: (service: HttpService) => Hono<HttpEnv>): Origin {
  if (!deployment.origin) throw new Error('This function is not behind a gateway.');
  const { oidc, secret, ...urls } = deployment.origin;
  const app = makeApp({
    archive,
    ...urls,
    oidc: oidc && new OidcProvider(oidc),
    log: (entry) => console.log(JSON.stringify(entry)),
  });
  app.onError((error) =>
    problemResponse(error instanceof ColdObject ? new FondsError('unavailable', error.message) : error),
  );
  return { secret, fetch: app.fetch };
}
