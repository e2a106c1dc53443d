import type { Context, Hono } from 'hono';
import type { Download } from '../../archive/download.js';
import { settingsOf } from '../../archive/settings.js';
import type { Principal } from '../../archive/users.js';
import { signLink } from '../links.js';
import { perform } from '../operation.js';
import { OPERATIONS } from '../operations.js';
import { authenticate, baseApp, catalogueCors, type HttpEnv, type HttpService, RateLimit } from './common.js';
import { downloadResponse } from './downloads.js';
import { openApiDocument } from './openapi.js';
import { readRequest } from './requests.js';
import { serveWebApp } from './web-app.js';

const PRIVATE = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

/** The management origin. `fonds serve` and the Lambda function both run this. */
export function apiApp(service: HttpService): Hono<HttpEnv> {
  const app = baseApp(service, 'api');
  const rateLimit = new RateLimit();

  async function admit(context: Context<HttpEnv>): Promise<Principal> {
    const settings = await settingsOf(service.archive);
    const address = `address ${context.env?.clientAddress}`;
    const principal = await authenticate(service, context).catch((error) => {
      rateLimit.take(address, settings);
      throw error;
    });
    rateLimit.take(principal.user ?? address, settings);
    return principal;
  }

  app.use('/api/*', catalogueCors(service));
  let document: string | undefined;
  app.get('/api/v1/openapi.json', (context) => {
    document ??= JSON.stringify(openApiDocument());
    return context.body(document, 200, { 'content-type': 'application/json' });
  });
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    app.on(operation.method, `/api/v1${operation.path.replace(/\{(\w+)\}/g, ':$1')}`, async (context) => {
      const principal = await admit(context);
      const { input, body } = await readRequest(context, operation);
      const result = await perform(
        { ...service, apiUrl: new URL(context.req.url).origin },
        principal,
        operation,
        input,
        body,
      );
      if (operation.output === 'file')
        return downloadResponse(context.req.raw, result as Download, service.archive.objects);
      if (operation.output === 'content')
        return context.body(null, 307, { ...PRIVATE, location: (await signLink(service, principal, name, input)).url });
      return context.json(result as object, 200, PRIVATE);
    });
  }
  serveWebApp(app, service);
  return app;
}
