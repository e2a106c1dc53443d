import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, describe, expect, it } from 'vitest';
import { httpClient } from '../../lib/api/http-client.js';
import { bytesOf, fonds, ingest, startFonds, tempFile, tempFolder } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterAll(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as { port: number }).port}`;
}

const keys = await generateKeyPair('RS256');
const jwks = { keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'one' }] };
const issuer = `http://${await listen((request, reply) => void reply.end(JSON.stringify(request.url === '/keys' ? jwks : { jwks_uri: `${issuer}/keys` })))}`;
const calls = [];
const catalogue = await listen(async (request, reply) => {
  calls.push({ url: request.url, body: await json(request) });
  reply.writeHead(request.url === '/moved' ? 307 : 200, { location: '/elsewhere' }).end();
});

const server = await startFonds(tempFolder(), ['--oidc-issuer', issuer, '--oidc-client', 'fonds']);
const { client, token } = await server.signIn('ada');
const api = (path: string, init: RequestInit = {}) =>
  fetch(`${server.url}/api/v1${path}`, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
const PAGE = html('Page', '<script>alert(1)</script>0123456789');
await ingest(client, 'mine', [warcGz(response('http://example.org/a%22%0d%0aX:%20b.html', PAGE))]);
const [item] = (await client.call('search', { collection: 'mine' })).hits;

describe('signing in', () => {
  it('takes the first link once', async () => {
    expect((await fonds(['setup', server.setupLink, '--user', 'second'])).stderr).toContain('has been used');
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  });

  it('takes a token until it is revoked or its user is disabled, and stores only its hash', async () => {
    const bob = await server.signIn('bob');
    const second = await bob.client.call('createToken', { name: 'second' });
    await expect(client.call('revokeToken', { token: second.id })).rejects.toMatchObject({ kind: 'not-found' });
    await expect(client.call('createToken', { name: 'x', user: 'bob' })).rejects.toMatchObject({ kind: 'forbidden' });
    await bob.client.call('revokeToken', { token: second.id });
    await expect(httpClient(server.url, second.token).call('health', {})).rejects.toMatchObject({
      kind: 'unauthenticated',
    });
    expect((await bob.client.call('whoAmI', {})).id).toBe('bob');
    await server.admin.call('saveUser', { user: 'Bob', disabled: true });
    await expect(bob.client.call('whoAmI', {})).rejects.toMatchObject({ kind: 'unauthenticated' });
    const files = readdirSync(server.home, { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && !entry.parentPath.includes('incoming'),
    );
    expect(
      files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(bob.token.slice(-43))),
    ).toEqual([]);
  });

  it('ignores cookies', async () => {
    expect(
      (await fetch(`${server.url}/api/v1/me`, { headers: { cookie: `token=${token}; authorization=Bearer ${token}` } }))
        .status,
    ).toBe(401);
  });

  it("takes the provider's tokens, and only those meant for Fonds", async () => {
    const whoIs = async (claims: object, key = keys.privateKey) => {
      const jwt = await new SignJWT({ iss: issuer, aud: 'fonds', sub: 'one', exp: Date.now() / 1000 + 300, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: 'one' })
        .sign(key);
      return httpClient(server.url, jwt)
        .call('whoAmI', {})
        .then(
          ({ id }) => id,
          ({ kind }) => kind,
        );
    };
    const email = { email: 'Eve@Example.org', email_verified: true };
    expect(await whoIs({ sub: 'unverified', ...email, email_verified: false })).toMatch(/^oidc-/);
    expect(await whoIs(email)).toBe('eve@example.org');
    expect(await whoIs({ aud: undefined, client_id: 'fonds' })).toBe('eve@example.org');
    expect(await whoIs({ sub: 'successor', ...email })).toMatch(/^oidc-/);
    for (const claims of [{ aud: 'other' }, { iss: 'http://127.0.0.1' }, { exp: 1000 }, { exp: undefined }])
      expect(await whoIs(claims)).toBe('unauthenticated');
    expect(await whoIs({}, (await generateKeyPair('RS256')).privateKey)).toBe('unauthenticated');
  });
});

describe('content', () => {
  it('is served from the content origin only, by range, and never as a page', async () => {
    const redirect = await api(`/collections/mine/items/${item.id}/content`, { redirect: 'manual' });
    expect([redirect.status, new URL(redirect.headers.get('location')).origin]).toEqual([307, server.contentUrl]);
    const get = (range?: string) =>
      fetch(`${server.url}${item.href}/content`, {
        headers: { authorization: `Bearer ${token}`, ...(range && { range }) },
      });
    const whole = await get();
    expect(await whole.text()).toBe(PAGE);
    expect(Object.fromEntries(whole.headers)).toMatchObject({
      'content-security-policy': expect.stringContaining('sandbox'),
      'content-disposition': 'attachment; filename="a\\"__X: b.html"',
    });
    for (const [range, text] of [
      ['bytes=-4', '6789'],
      [`bytes=${PAGE.length - 10}-`, '0123456789'],
      ['bytes=0-', PAGE],
      ['bytes=2-8', 'doctype'],
    ]) {
      const part = await get(range);
      expect([part.status, await part.text()]).toEqual([206, text]);
    }
    expect((await get('bytes=9999-')).status).toBe(416);
    expect((await fetch(`${server.contentUrl}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } })).ok).toBe(
      false,
    );
  });

  it('has links that need no token, expire, and cannot be altered', async () => {
    const input = { collection: 'mine', item: item.id };
    const link = (seconds?: number) => client.call('createLink', { operation: 'itemContent', input, seconds });
    const { url, expires } = await link();
    expect(Date.parse(expires) - Date.now()).toBeLessThanOrEqual(900_000);
    expect(await (await fetch(url)).text()).toBe(PAGE);
    expect((await fetch(url.replace('download/W', 'download/X'))).status).toBe(403);
    await expect(link(901)).rejects.toMatchObject({ field: 'seconds' });
    await expect(client.call('createLink', { operation: 'removeCollection', input })).rejects.toMatchObject({
      field: 'operation',
    });
    const brief = await link(1);
    await expect.poll(async () => (await fetch(brief.url)).status, { timeout: 20_000 }).toBe(403);
    expect(server.log()).not.toContain(url.slice(-30));
    expect(server.log()).not.toContain(token);
    expect(
      server
        .log()
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toContainEqual(expect.objectContaining({ route: '/api/v1/links', status: 200, user: 'ada' }));
  });
});

describe('an upload', () => {
  const video = randomBytes(9_000_000);
  const file = response('http://example.org/video', video, { type: 'video/mp4' });
  const sha256 = createHash('sha256').update(file).digest('hex');

  it('goes on where it stopped, and is checked', async () => {
    const { id, partSize, missing } = await client.call('beginUpload', {
      collection: 'mine',
      name: 'video é.warc',
      size: file.length,
      sha256,
    });
    const upload = { collection: 'mine', upload: id };
    expect(missing).toEqual([0, 1, 2]);
    await client.call('uploadPart', { ...upload, part: 1 }, file.subarray(partSize, 2 * partSize));
    await expect(client.call('uploadPart', { ...upload, part: 0 }, file.subarray(0, 5))).rejects.toThrow(
      /must have 4194304 bytes/,
    );
    await expect(client.call('ingest', { collection: 'mine', files: [{ upload: id }] })).rejects.toThrow(
      /Part 0 .* has not arrived/,
    );
    const sent = [];
    expect(await client.offer('mine', tempFile('video é.warc', file), (bytes) => sent.push(bytes))).toEqual({
      upload: id,
    });
    expect(sent).toHaveLength(2);

    const ingested = async () =>
      client.wait((await client.call('ingest', { collection: 'mine', files: [{ upload: id }] })).jobs[0].id);
    await client.call('uploadPart', { ...upload, part: 1 }, Buffer.alloc(partSize));
    expect((await ingested()).problems).toMatchObject([
      { level: 'failed', file: 'video é.warc', cause: expect.stringContaining('SHA-256') },
    ]);
    await client.call('uploadPart', { ...upload, part: 1 }, file.subarray(partSize, 2 * partSize));
    expect((await ingested()).problems).toEqual([]);
    const capture = await client.call('findCapture', { collection: 'mine', url: 'example.org/video' });
    expect(
      (await bytesOf(await client.call('itemContent', { collection: 'mine', item: capture.id }))).equals(video),
    ).toBe(true);
  });

  it("cannot be replaced by a path on the server, even an administrator's", async () => {
    await expect(
      server.admin.call('ingest', { collection: 'mine', files: [{ path: tempFile('a.warc', file) }] }),
    ).rejects.toMatchObject({ kind: 'forbidden' });
  });
});

describe('bad input', () => {
  it.each([
    ['/collections/mine/search?limit=many', {}, 400, 'limit'],
    ['/collections/mine/search?facet=colour', {}, 400, 'facet'],
    ['/collections/mine/search?cursor=x', {}, 400, 'cursor'],
    ['/collections/mine/search?qq=x', {}, 400, 'qq'],
    [`/collections/mine/search?q=${'a+'.repeat(300)}`, {}, 413, 'q'],
    ['/collections/mine/capture?url=example.org&at=soon', {}, 400, 'at'],
    ['/collections', { method: 'POST', body: '{"name": "a/../b"}' }, 400, 'name'],
    ['/collections', { method: 'POST', body: '{' }, 400, 'body'],
    ['/collections', { method: 'POST', body: JSON.stringify({ name: 'x'.repeat(1_100_000) }) }, 413, 'body'],
    ['/collections/mine/restrictions', { method: 'POST', body: '{"reason": "x", "item": "mistyped"}' }, 404, 'item'],
  ])('%# is refused with a problem that names the field', async (path, init, status, field) => {
    const answer = await api(path, init);
    expect([answer.headers.get('content-type'), await answer.json()]).toEqual([
      'application/problem+json',
      expect.objectContaining({ status, field }),
    ]);
  });
});

it('lets only the configured catalogues read answers in a browser', async () => {
  await server.admin.call('changeSettings', { corsOrigins: ['https://Catalogue.example/'] });
  const allowed = async (origin: string) =>
    (await api('/me', { method: 'OPTIONS', headers: { origin, 'access-control-request-method': 'GET' } })).headers.get(
      'access-control-allow-origin',
    );
  expect([await allowed('https://catalogue.example'), await allowed(server.contentUrl)]).toEqual([
    'https://catalogue.example',
    null,
  ]);
});

it('calls a webhook when a job ends, only on an allowed host, and follows no redirect', async () => {
  const derive = (path: string) =>
    client.call('derive', {
      collection: 'mine',
      datasets: ['domain-frequency'],
      webhook: `http://${catalogue}${path}`,
    });
  await expect(derive('/ended')).rejects.toMatchObject({ field: 'webhook' });
  await server.admin.call('changeSettings', { webhookHosts: [catalogue] });
  const [moved, ended] = [await derive('/moved'), await derive('/ended')];
  await expect
    .poll(() => new Set(calls.map(({ url }) => url)), { timeout: 60_000 })
    .toEqual(new Set(['/moved', '/ended']));
  expect(calls).toContainEqual({
    url: '/ended',
    body: expect.objectContaining({ job: ended.id, state: 'succeeded', collection: 'mine' }),
  });
  expect((await client.wait(moved.id)).state).toBe('succeeded');
  await client.call('deleteJob', { job: moved.id });
  expect(readdirSync(join(server.home, 'objects/results'))).not.toContain(moved.id);
});

it('runs the same commands through --endpoint, with the same output', async () => {
  const home = tempFolder();
  const both = async (...args: string[]) => {
    const [local, remote] = await Promise.all([
      fonds([...args, '--home', home]),
      fonds([...args, '--endpoint', server.url], { FONDS_TOKEN: token }),
    ]);
    expect([remote.code, remote.stdout, remote.stderr]).toEqual([local.code, local.stdout, local.stderr]);
    return remote;
  };
  expect((await both('ingest', '-c', 'harbour', 'examples/crawl')).stdout).toContain('31 items');
  expect(
    (await both('search', '-c', 'harbour', 'fahre "großen sturm" year:2004', '--facet', 'language', '--json')).json()
      .facets,
  ).toEqual({ language: [{ value: 'de', count: 1 }] });
  expect((await both('captures', '-c', 'harbour', 'harbour.example/tides*')).stdout.split('\n')).toHaveLength(7);
  expect((await both('get', '-c', 'harbour', 'harbour.example/tides.csv', '--at', '2013')).stdout).toContain(
    '2014-06-01',
  );
  expect((await both('get', '-c', 'nowhere', 'harbour.example')).code).toBe(1);
  const out = tempFolder();
  expect(
    (
      await fonds(['derive', 'web-pages', '-c', 'harbour', '--out', out, '--endpoint', server.url], {
        FONDS_TOKEN: token,
      })
    ).code,
  ).toBe(0);
  expect(readdirSync(out)).toContain('web-pages.csv.gz');
});

it('refuses a caller past the rate limit, and no other', async () => {
  await server.admin.call('changeSettings', { requestsPerMinute: 60 });
  const answers = await Promise.all(Array.from({ length: 150 }, () => api('/me')));
  expect(answers.find(({ status }) => status === 429).headers.get('retry-after')).toBe('1');
  expect((await server.anonymous.call('health', {})).status).toBe('ok');
});
