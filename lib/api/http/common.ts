import { type Context, Hono } from 'hono';
import { cors } from 'hono/cors';
import { routePath } from 'hono/route';
import { LRUCache } from 'lru-cache';
import { type Settings, settingsOf } from '../../archive/settings.js';
import { isFondsToken, principalOfToken } from '../../archive/tokens.js';
import { ANONYMOUS, type Principal } from '../../archive/users.js';
import { FondsError } from '../../errors.js';
import type { Service } from '../operation.js';
import { problemResponse } from './problems.js';

/** What a host gives with each request. */
export interface HttpEnv {
  Bindings: {
    clientAddress?: string;
    /** The path and query as the client sent them. */
    rawTarget?: string;
  };
  Variables: { user?: string };
}

export interface HttpService extends Service {
  contentUrl: string;
  /** Takes one entry for each request. */
  log(entry: Record<string, unknown>): void;
}

/** An app that answers errors as problem documents and logs each request. */
export function baseApp({ log }: HttpService, origin: string): Hono<HttpEnv> {
  const app = new Hono<HttpEnv>();
  app.use(async (context, next) => {
    const start = performance.now();
    await next();
    const {
      error,
      res: { status },
    } = context;
    // The route, never the path or query: those can hold signed links, closed URLs and what a reader searched for.
    const route = routePath(context, -1);
    log({
      time: new Date().toISOString(),
      origin,
      method: context.req.method,
      route,
      status,
      ms: Math.round(performance.now() - start),
      user: context.get('user'),
      error: status >= 500 ? error?.stack : undefined,
    });
  });
  app.onError(problemResponse);
  app.notFound(() => problemResponse(new FondsError('not-found', 'There is nothing at this address.')));
  return app;
}

/** Lets the pages of the catalogues that an administrator has named read the answers. No cookies are involved. */
export const catalogueCors = ({ archive }: Service, isAlsoAllowed?: (origin: string) => boolean) =>
  cors({
    origin: async (origin) =>
      origin && (isAlsoAllowed?.(origin) || (await settingsOf(archive)).corsOrigins.includes(origin)) ? origin : null,
    allowHeaders: ['authorization', 'content-type', 'range', 'if-range', 'if-none-match'],
    exposeHeaders: ['content-range', 'content-disposition', 'etag', 'retry-after'],
    maxAge: 600,
  });

/** Only a bearer token counts: ports on one host share cookies, so archived pages could send those. */
export async function authenticate({ archive, oidc }: Service, context: Context<HttpEnv>): Promise<Principal> {
  const header = context.req.header('authorization');
  if (header === undefined) return ANONYMOUS;
  const token = /^bearer +(\S{1,16384})$/i.exec(header)?.[1];
  const principal =
    token && (isFondsToken(token) ? await principalOfToken(archive, token) : await oidc?.principalOf(archive, token));
  if (!principal) throw new FondsError('unauthenticated', 'The token is wrong, revoked or out of date.');
  context.set('user', principal.user);
  return principal;
}

/** A bucket for each caller, which holds a minute's requests and refills evenly. */
export class RateLimit {
  private readonly buckets = new LRUCache<string, { left: number; time: number }>({ max: 20_000 });

  take(caller: string, { requestsPerMinute }: Settings): void {
    const time = Date.now();
    const bucket = this.buckets.get(caller);
    const left = Math.min(
      requestsPerMinute,
      bucket ? bucket.left + ((time - bucket.time) * requestsPerMinute) / 60_000 : Infinity,
    );
    if (left < 1)
      throw new FondsError('rate-limited', `More than ${requestsPerMinute} requests a minute. Wait, then try again.`);
    this.buckets.set(caller, { left: left - 1, time });
  }
}
