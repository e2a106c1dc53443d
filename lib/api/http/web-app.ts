import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Context, Hono } from 'hono';
import { accepts } from 'hono/accepts';
import { getMimeType } from 'hono/utils/mime';
import type { OidcProvider } from '../../archive/oidc.js';
import { builtFile } from '../../assets.js';
import type { HttpEnv, HttpService } from './common.js';

const PAGE = 'index.html';

/** The app holds a bearer token and shows archived text: it runs no script but its own, and parses no string as HTML. */
const policy = (signInOrigins: string[]) =>
  [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self'",
    ["connect-src 'self'", ...signInOrigins].join(' '),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; ');

/** A provider may give out tokens on another host than its issuer's, as Cognito does. */
async function signInOrigins(oidc: OidcProvider | undefined): Promise<string[]> {
  if (!oidc) return [];
  // While the provider is down, the app still serves visitors and those with API tokens.
  const { token_endpoint = oidc.settings.issuer } = (await oidc.configuration().catch(() => undefined)) ?? {};
  return [...new Set([oidc.settings.issuer, token_endpoint].map((url) => new URL(url).origin))];
}

async function load(name: string) {
  const plain = await readFile(builtFile(`web/${name}`));
  return { plain, gzipped: name.endsWith('.woff2') ? undefined : await promisify(gzip)(plain) };
}

/** Serves the browser app: its files under `/app/`, and its page wherever a browser asks for one outside the API. */
export function serveWebApp(app: Hono<HttpEnv>, { oidc }: HttpService): void {
  let names: string[] | undefined;
  const loaded = new Map<string, Awaited<ReturnType<typeof load>>>();

  async function send(context: Context<HttpEnv>, name: string, headers: Record<string, string>): Promise<Response> {
    const file = loaded.get(name) ?? (await load(name));
    loaded.set(name, file);
    const encoding = accepts(context, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' });
    const gzipped = encoding === 'gzip' ? file.gzipped : undefined;
    return context.body(gzipped ?? file.plain, 200, {
      ...headers,
      ...(gzipped && { 'content-encoding': 'gzip' }),
      'content-type': getMimeType(name) ?? 'application/octet-stream',
      'x-content-type-options': 'nosniff',
      'cross-origin-resource-policy': 'same-origin',
      vary: 'accept-encoding',
    });
  }

  app.get('/app/:name', async (context) => {
    const name = context.req.param('name');
    names ??= await readdir(builtFile('web'));
    if (name === PAGE || !names.includes(name)) return context.notFound();
    // Each name holds a hash of the content.
    return send(context, name, { 'cache-control': 'public, max-age=31536000, immutable' });
  });

  app.get('*', async (context) => {
    const { path } = context.req;
    const wantsPage =
      path === '/' || (!path.startsWith('/api/') && context.req.header('accept')?.includes('text/html'));
    if (!wantsPage) return context.notFound();
    return send(context, PAGE, {
      'cache-control': 'no-cache',
      'content-security-policy': policy(await signInOrigins(oidc)),
      // Addresses hold what a reader searched for, and replayed pages must get no handle on the app's window.
      'referrer-policy': 'no-referrer',
      'cross-origin-opener-policy': 'same-origin',
    });
  });
}
