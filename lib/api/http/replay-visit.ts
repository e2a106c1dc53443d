import type { Context } from 'hono';
import { generateCookie, getCookie } from 'hono/cookie';
import { SIGNED_SECONDS } from '../../archive/signing.js';
import { principalOfToken } from '../../archive/tokens.js';
import { ANONYMOUS, type Principal, principalOf } from '../../archive/users.js';
import { openView, type View } from '../../archive/view.js';
import { FondsError } from '../../errors.js';
import { parseAddress, replayPath } from '../../replay/address.js';
import { isLoopback, privateOrigins, type ReplayGrant, readGrant, signGrant } from '../../replay/origins.js';
import type { Site } from '../../replay/rewrite/document.js';
import { authenticate, type HttpEnv, type HttpService } from './common.js';

export const ASSETS_PATH = '/_/replay/';

/** The host that a request came to. */
export interface Host {
  /** As the client reaches it. */
  origin: string;
  /** What a gateway has taken off the front of the path. */
  mount: string;
  /** The private collection whose host name this is. */
  collection?: string;
}

/** One request for something in a collection. */
export interface Visit extends Site {
  context: Context<HttpEnv>;
  view: View;
  /** The absolute address of `root`. */
  base: string;
  /** What every answer on this host carries. */
  headers: Record<string, string>;
}

const EVERYWHERE = {
  'cache-control': 'private, no-cache',
  'referrer-policy': 'same-origin',
  'x-dns-prefetch-control': 'off',
};
/** No other origin, not even a sibling under the wildcard domain, may load, frame or keep a handle on a private page. */
const PRIVATE = {
  ...EVERYWHERE,
  'cross-origin-resource-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'origin-agent-cluster': '?1',
  'x-frame-options': 'SAMEORIGIN',
};

const expired = () =>
  new FondsError(
    'forbidden',
    'This collection is opened by a link from Fonds, which lasts a short time. Ask for a new one.',
  );

/** Decides who is asking on the content origin, and opens collections to them. */
export class Doorkeeper {
  private readonly privateOrigin: string | undefined;
  private readonly privateSuffix: string | undefined;
  private readonly shared: URL;
  /** Browsers keep sibling hosts from setting a cookie with this prefix, but take it only over HTTPS. */
  private readonly cookie: { name: string; secure: boolean };

  constructor(private readonly service: HttpService) {
    this.privateOrigin = privateOrigins(service);
    this.privateSuffix = this.privateOrigin?.replace(/^.*\*|:\d+$/g, '');
    this.shared = new URL(service.contentUrl);
    const secure = this.privateOrigin?.startsWith('https:') ?? false;
    this.cookie = { name: `${secure ? '__Host-' : ''}fonds-replay`, secure };
  }

  hostOf(requestUrl: string): Host {
    const { shared, privateOrigin, privateSuffix } = this;
    const [origin = '', name = ''] = /^https?:\/\/([^/:]*)[^/]*/.exec(requestUrl) ?? [];
    if (privateOrigin && privateSuffix && name.endsWith(privateSuffix) && name !== shared.hostname) {
      const collection = name.slice(0, -privateSuffix.length);
      return { origin: privateOrigin.replace('*', collection), mount: '', collection };
    }
    // A server that was not told its public address is known by whatever name its client used.
    return { origin: isLoopback(shared.href) ? origin : shared.origin, mount: shared.pathname.replace(/\/$/, '') };
  }

  /** Takes the grant of a link into a cookie, and leads on to the page, whose address then holds no secret. */
  async enter({ collection }: Host, path: string): Promise<Response> {
    const [, signed = '', rest = ''] = /^([^/]*)\/(.*)$/s.exec(path) ?? [];
    const grant = collection && (await readGrant(this.service.archive, 'link', signed, collection));
    if (!grant) throw expired();
    const location = replayPath(`/${collection}/`, parseAddress(rest));
    const headers = {
      location,
      'set-cookie': await this.cookieFor(grant),
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
    };
    return new Response(null, { status: 302, headers });
  }

  /** `renews` asks for a fresh cookie with the answer. */
  async visit(context: Context<HttpEnv>, host: Host, name: string, renews = false): Promise<Visit> {
    const { archive } = this.service;
    const isPrivate = host.collection !== undefined;
    // Any other collection's scripts would run with this one's rights.
    if (isPrivate && host.collection !== name)
      throw new FondsError('not-found', 'There is no such collection here.', 'collection');
    const headers: Record<string, string> = { ...(isPrivate ? PRIVATE : EVERYWHERE) };
    const grant = isPrivate ? await this.grantOf(context, name) : undefined;
    if (grant && renews) headers['set-cookie'] = await this.cookieFor(grant);
    const principal = grant ? await principalOf(archive, grant.user) : await this.bearerOf(context);
    const view = await openView(archive, principal ?? ANONYMOUS, name).catch((error) => {
      if (principal?.user || !(error instanceof FondsError)) throw error;
      if (!grant && !principal) throw new FondsError('unauthenticated', 'The token is wrong, revoked or out of date.');
      throw isPrivate ? expired() : error;
    });
    if (principal?.user) context.set('user', principal.user);
    const root = `${host.mount}/${name}/`;
    return { context, view, root, assets: host.mount + ASSETS_PATH, base: host.origin + root, headers };
  }

  private async cookieFor(grant: ReplayGrant): Promise<string> {
    const { signed } = await signGrant(this.service.archive, 'cookie', grant);
    const { name, secure } = this.cookie;
    return generateCookie(name, signed, { path: '/', httpOnly: true, sameSite: 'Lax', secure, maxAge: SIGNED_SECONDS });
  }

  private async grantOf(context: Context<HttpEnv>, collection: string): Promise<ReplayGrant | undefined> {
    const { req } = context;
    // Another origin may send its reader here, and do nothing else in their name.
    const isForeign = /^(?:same|cross)-site$/.test(req.header('sec-fetch-site') ?? '');
    if (isForeign && (req.header('sec-fetch-dest') !== 'document' || req.method !== 'GET')) return undefined;
    const signed = getCookie(context, this.cookie.name);
    return signed ? readGrant(this.service.archive, 'cookie', signed, collection) : undefined;
  }

  /** Undefined for a token that is not ours. That is no error yet: archived scripts send their own sites' tokens. */
  private async bearerOf(context: Context<HttpEnv>): Promise<Principal | undefined> {
    const header = context.req.header('authorization');
    if (header === undefined) return ANONYMOUS;
    const basic = /^basic +(\S+)$/i.exec(header)?.[1];
    if (!basic)
      return authenticate(this.service, context).catch((error) =>
        error instanceof FondsError ? undefined : Promise.reject(error),
      );
    // pywb can send a token only as the password in a URL. A browser would remember that for every script on the origin.
    if (context.req.header('sec-fetch-site') || context.req.header('referer')) return undefined;
    return principalOfToken(
      this.service.archive,
      Buffer.from(basic, 'base64')
        .toString()
        .replace(/^[^:]*:/, ''),
    );
  }
}
