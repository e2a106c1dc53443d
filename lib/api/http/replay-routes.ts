import { readFile } from 'node:fs/promises';
import { STATUS_CODES } from 'node:http';
import type { Context, Hono } from 'hono';
import { builtFile } from '../../assets.js';
import { FondsError } from '../../errors.js';
import { shortHash } from '../../formats/digest.js';
import { parseAddress, parseUrl, replayPath } from '../../replay/address.js';
import { ENTER_PATH } from '../../replay/origins.js';
import { noticePage } from '../../replay/pages.js';
import { MODULE_GLOBALS_URL } from '../../replay/rewrite/scripts.js';
import { catalogueCors, type HttpEnv, type HttpService } from './common.js';
import { problemResponse } from './problems.js';
import { calendarResponse, cdxResponse, fileResponse, timeMapResponse, xmlResponse } from './replay-index.js';
import { bannerResponse, mementoResponse, pageResponse, wantsPage } from './replay-memento.js';
import { ASSETS_PATH, Doorkeeper, type Host, type Visit } from './replay-visit.js';

const ASSETS = ['page.js', 'worker.js', 'wombatWorkers.js', 'frame.js', 'globals.js', 'style.css'];
const loaded = new Map<string, { text: string; etag: string }>();

async function assetResponse({ req }: Context<HttpEnv>, name: string): Promise<Response> {
  if (!ASSETS.includes(name)) throw new FondsError('not-found', 'There is nothing at this address.');
  let asset = loaded.get(name);
  if (!asset) {
    const text = await readFile(builtFile(`assets/replay-${name}`), 'utf8');
    asset = { text, etag: `"${shortHash(text, 16)}"` };
    loaded.set(name, asset);
  }
  const type = `text/${name.endsWith('.css') ? 'css' : 'javascript'}; charset=utf-8`;
  const headers = { 'content-type': type, 'cache-control': 'max-age=3600', etag: asset.etag };
  const isKnown = req.header('if-none-match') === asset.etag;
  return new Response(isKnown ? null : asset.text, { status: isKnown ? 304 : 200, headers });
}

/** It has a modifier or a whole URL, which a site's own path hardly will. */
const REPLAY_TARGET = /^\/[\w-]+\/(?:\d+[a-z]{2,4}_\/|(?:[\w*-]+\/){0,2}https?:\/)/;

/** A path that escaped rewriting, such as `/logo.png`, is led back into the archive by the page that asked for it. */
function strayResponse({ req }: Context<HttpEnv>, { origin, mount }: Host, target: string): Response | undefined {
  const referrer = req.header('referer');
  if (!referrer?.startsWith(`${origin}${mount}/`) || REPLAY_TARGET.test(target)) return undefined;
  const [, root, timestamp, page] =
    /^(\/[\w-]+\/)(\d+)[a-z]+_\/(.+)$/.exec(referrer.slice(origin.length + mount.length)) ?? [];
  const url = page && URL.parse(target, parseUrl(page))?.href;
  if (!root || !timestamp || !url) return undefined;
  const location = replayPath(mount + root, { timestamp, modifier: 'mp_', url });
  return new Response(null, { status: 307, headers: { location, 'cache-control': 'no-store' } });
}

function route(visit: Visit, path: string): Promise<Response> {
  const [, word = '', separator, rest = ''] = /^([^/?]*)([/?]?)(.*)$/s.exec(path) ?? [];
  if (word === 'cdx' && separator !== '/') return cdxResponse(visit, new URLSearchParams(rest));
  if (word === 'xml' && separator !== '/') return xmlResponse(visit, new URLSearchParams(rest));
  if (word === 'warcs') return fileResponse(visit, rest);
  if (word === 'banner') return bannerResponse(visit, parseAddress(rest));
  if (word === 'timemap') {
    const [output = ''] = rest.split('/', 1);
    return timeMapResponse(visit, output, rest.slice(output.length + 1));
  }
  if (/^\*[\w-]*$/.test(word)) return calendarResponse(visit, parseUrl(rest), word.slice(1));
  const address = parseAddress(path);
  return address.url === MODULE_GLOBALS_URL
    ? assetResponse(visit.context, 'globals.js')
    : mementoResponse(visit, address);
}

/** Serves `/{collection}/...`. Routers merge slashes and decode escapes, so the target is taken apart here. */
export function addReplayRoutes(app: Hono<HttpEnv>, service: HttpService): void {
  const doorkeeper = new Doorkeeper(service);

  async function answer(context: Context<HttpEnv>, host: Host): Promise<Response> {
    const { url } = context.req;
    const raw = context.env?.rawTarget;
    const target = raw?.startsWith('/') ? raw : url.slice(url.indexOf('/', 'https://'.length));
    // A service worker would outlive its page, and answer in the archive's place.
    if (context.req.header('service-worker'))
      throw new FondsError('forbidden', 'Archived pages cannot install service workers.');
    if (target.startsWith(ASSETS_PATH)) return assetResponse(context, target.slice(ASSETS_PATH.length));
    if (target.startsWith(`${ENTER_PATH}/`)) return doorkeeper.enter(host, target.slice(ENTER_PATH.length + 1));
    const stray = strayResponse(context, host, target);
    if (stray) return stray;
    const [, name, path] = /^\/([^/?]+)\/(.*)$/s.exec(target) ?? [];
    if (name === undefined || path === undefined)
      throw new FondsError('not-found', 'An archived page is at /{collection}/{timestamp}/{url}.');
    return route(await doorkeeper.visit(context, host, name.toLowerCase(), path.startsWith('banner/')), path);
  }

  const cors = catalogueCors(service);
  app.all('/*', async (context) => {
    const host = doorkeeper.hostOf(context.req.url);
    try {
      const isForCatalogue =
        !host.collection && context.req.header('origin') && /^\/[^/]+\/(?:cdx$|timemap\/)/.test(context.req.path);
      if (!isForCatalogue) return await answer(context, host);
      const preflight = await cors(context, async () => {
        context.res = await answer(context, host);
      });
      return preflight ?? context.res;
    } catch (error) {
      if (!(error instanceof FondsError && wantsPage(context))) throw error;
      const { status } = problemResponse(error);
      const site = { root: '', assets: host.mount + ASSETS_PATH };
      const page = noticePage(site, STATUS_CODES[status] ?? '', error.publicMessage ?? error.message);
      return pageResponse({ 'cache-control': 'no-store' }, page, status);
    }
  });
}
