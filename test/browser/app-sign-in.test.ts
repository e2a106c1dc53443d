import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { httpClient } from '../../lib/api/http-client.js';
import { spawnFonds, tempFolder } from '../support/fonds.js';
import { button, heading, link, openApp, press, type } from './app-support.js';

const closers: (() => unknown)[] = [];
afterAll(() => Promise.all(closers.map((close) => close())));

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  closers.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** An OpenID Connect provider that, like Cognito, gives out tokens on another origin than its issuer's. */
async function startProvider() {
  const { privateKey, publicKey } = await generateKeyPair('RS256');
  const provider = { issuer: '', grants: [] as string[], refuses: false };
  let asked = new URLSearchParams();
  const json = { 'content-type': 'application/json', 'access-control-allow-origin': '*' };
  const tokens = await listen(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const isRenewal = form.get('refresh_token') === 'again';
    const challenge = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    if (
      !isRenewal &&
      (challenge !== asked.get('code_challenge') || form.get('redirect_uri') !== asked.get('redirect_uri'))
    )
      return response.writeHead(400, json).end('{"error":"invalid_grant"}');
    provider.grants.push(form.get('grant_type'));
    const claims = { email: 'ada@example.org', email_verified: true, name: 'Ada', nonce: asked.get('nonce') };
    const token = new SignJWT(claims)
      .setProtectedHeader({ alg: 'RS256' })
      .setIssuer(provider.issuer)
      .setAudience('fonds')
      .setSubject('ada')
      .setIssuedAt()
      // The first is so short that the app must renew it at once.
      .setExpirationTime(isRenewal ? '1h' : '59s');
    const answer = {
      token_type: 'Bearer',
      access_token: 'opaque',
      refresh_token: 'again',
      id_token: await token.sign(privateKey),
    };
    response.writeHead(200, json).end(JSON.stringify(answer));
  });
  provider.issuer = await listen(async (request, response) => {
    const { issuer } = provider;
    const { pathname, searchParams } = new URL(request.url, issuer);
    if (pathname === '/authorize') {
      asked = searchParams;
      const outcome = provider.refuses ? 'error=access_denied' : 'code=once';
      return response
        .writeHead(302, { location: `${asked.get('redirect_uri')}?${outcome}&state=${asked.get('state')}` })
        .end();
    }
    const document =
      pathname === '/keys'
        ? { keys: [await exportJWK(publicKey)] }
        : { issuer, jwks_uri: `${issuer}/keys`, authorization_endpoint: `${issuer}/authorize`, token_endpoint: tokens };
    response.writeHead(200, json).end(JSON.stringify(document));
  });
  return provider;
}

let provider: Awaited<ReturnType<typeof startProvider>>;
let server: { url: string; setupLink: string };
let token: string;

beforeAll(async () => {
  provider = await startProvider();
  const ports = ['--port', '0', '--replay-port', '0'];
  const oidc = ['--oidc-issuer', provider.issuer, '--oidc-client', 'fonds'];
  const child = spawnFonds(['serve', '--home', tempFolder(), '--json', ...ports, ...oidc]);
  child.stderr.resume();
  closers.push(() => child.kill() && once(child, 'close'));
  server = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
});

test('the setup link makes the first administrator, once, without a cookie', async () => {
  const page = await openApp(server.url);
  await page.goto(server.setupLink);
  await type(page.getByLabel('User name'), 'Keeper');
  await press(button(page, 'Become the administrator'));
  token = await page.locator('.copyable code').innerText();
  await press(button(page, 'Open the archive'));
  await link(page, 'keeper').waitFor();
  await page.getByText('No collections yet').waitFor();
  expect(page.url()).toBe(`${server.url}/`);
  expect(await page.context().cookies()).toEqual([]);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);

  await page.goto(server.setupLink);
  await button(page, 'Become the administrator').click();
  await page.getByRole('alert').waitFor();
});

test('a pasted token signs in every tab, and signing out empties them all', async () => {
  await httpClient(server.url, token).call('createCollection', { name: 'minutes', title: 'Closed minutes' });
  const page = await openApp(server.url);
  await page.goto('/collections/minutes');
  await link(page.getByRole('main'), 'Sign in').click();
  await page.getByLabel('API token').fill(`${token}x`);
  await page.keyboard.press('Enter');
  expect(await page.getByRole('alert').innerText()).toMatch(/wrong, revoked or out of date/);
  await page.getByLabel('API token').fill(` ${token} `);
  await page.keyboard.press('Enter');
  await heading(page, 'Closed minutes').waitFor();

  const second = await page.context().newPage();
  await second.goto('/account');
  await button(second, 'Sign out').click();
  await page.getByText('if you have been given access').waitFor();
  expect(await page.locator('body').innerText()).not.toContain('Closed minutes');
});

test('signing in never leads on to another site, and a revoked token ends the session', async () => {
  const admin = httpClient(server.url, token);
  const spare = await admin.call('createToken', { name: 'spare' });
  const page = await openApp(server.url);
  await page.goto(`/sign-in?next=${encodeURIComponent(`${provider.issuer}/elsewhere`)}`);
  await page.getByLabel('API token').fill(spare.token);
  await page.getByLabel('Stay signed in').check();
  await button(page, 'Sign in').click();
  await link(page, 'Closed minutes').waitFor();
  expect(page.url()).toBe(`${server.url}/`);

  await admin.call('revokeToken', { token: spare.id });
  await page.reload();
  await page.getByText('Nothing is public yet').waitFor();
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
});

test('OpenID Connect signs in with PKCE, renews the token, and tells of a refusal', async () => {
  const page = await openApp(server.url);
  provider.refuses = true;
  await page.goto('/sign-in');
  await button(page, 'Sign in through your institution').click();
  expect(await page.getByRole('alert').innerText()).toContain('access_denied');

  provider.refuses = false;
  await page.goto('/sign-in?next=/jobs');
  await button(page, 'Sign in through your institution').click();
  await link(page, 'Ada').waitFor();
  expect(page.url()).toBe(`${server.url}/jobs`);
  expect(provider.grants).toEqual(['authorization_code', 'refresh_token']);
});
