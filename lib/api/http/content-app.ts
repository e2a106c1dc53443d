import type { Hono } from 'hono';
import { followLink, LINK_PATH } from '../links.js';
import { OPERATIONS } from '../operations.js';
import { baseApp, catalogueCors, type HttpEnv, type HttpService } from './common.js';
import { downloadResponse } from './downloads.js';
import { addReplayRoutes } from './replay-routes.js';

/** The content origin: all that is archived is served from here, and nothing that manages the archive. */
export function contentApp(service: HttpService): Hono<HttpEnv> {
  const app = baseApp(service, 'content');
  // A browser sends the origin `null` once a request has been redirected. The link itself is the permission.
  app.use(
    `${LINK_PATH}/*`,
    catalogueCors(service, () => true),
  );
  app.get(`${LINK_PATH}/:signed`, async (context) => {
    const download = await followLink(service, OPERATIONS, context.req.param('signed'));
    return downloadResponse(context.req.raw, download, service.archive.objects);
  });
  addReplayRoutes(app, service);
  return app;
}
