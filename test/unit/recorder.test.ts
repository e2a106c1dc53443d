import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text as textOf } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { WARCParser } from 'warcio';
import { Authority } from '../../lib/recorder/authority.js';
import { NeverList } from '../../lib/recorder/never.js';
import { bytesOf, fonds, openStore, spawnFonds, startFonds, tempFile, tempFolder } from '../support/fonds.js';
import { type ProxiedRequest, throughProxy } from '../support/proxy.js';
import { html } from '../support/warc.js';

const LARGE = randomBytes(5 << 20);
const heard: Record<string, string>[] = [];

async function site(asked, answer) {
  heard.push(asked.headers);
  const sent = await textOf(asked);
  const { pathname, searchParams } = new URL(asked.url, 'http://site');
  answer
    .setHeader('content-type', 'text/html')
    .setHeader('set-cookie', 'session=COOKIE-OUT')
    .setHeader('x-auth-token', 'TOKEN-OUT');
  if (pathname === '/large') answer.setHeader('content-type', 'video/mp4').end(LARGE);
  else if (pathname === '/packed')
    answer.setHeader('content-encoding', 'gzip').write(gzipSync(html('Packed', 'zeppelin')), () => answer.end());
  else if (pathname === '/form') answer.end('<form method=post action=/go><input type=password name=x7></form>');
  else if (pathname === '/echo') answer.end(`<input value="${sent}">`);
  else if (pathname.startsWith('/api'))
    answer.setHeader('content-type', 'application/json').end(pathname === '/api/login' ? '"TOKEN-OUT"' : '"found"');
  else if (pathname === '/back') answer.writeHead(302, { location: '/#access_token=TOKEN-OUT' }).end();
  else if (pathname === '/cut') answer.setHeader('content-length', 100).write('begun', () => answer.destroy());
  else answer.end(html(pathname, searchParams.get('say') ?? 'unchanging'));
}

const running: (() => unknown)[] = [];
let plain: string;
let secure: string;
let siteAuthority: string;

beforeAll(async () => {
  const authority = await Authority.open(tempFolder());
  siteAuthority = authority.certificateFile;
  const context = await authority.contextFor('localhost');
  const servers = [createServer(site), createSecureServer({ SNICallback: (_, done) => done(null, context) }, site)];
  servers[0].on('upgrade', (_, socket) =>
    socket.end('HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nframes'),
  );
  for (const server of servers) await once(server.listen(0, '127.0.0.1'), 'listening');
  running.push(...servers.map((server) => () => server.close()));
  [plain, secure] = [`http://127.0.0.1:${servers[0].address().port}`, `https://localhost:${servers[1].address().port}`];
});

afterAll(() => Promise.all(running.map((stop) => stop())));

async function record(home = tempFolder(), args: string[] = [], env: Record<string, string> = {}) {
  const child = spawnFonds(['record', '-c', 'mine', '--home', home, '--port', '0', '--json', ...args], {
    NODE_EXTRA_CA_CERTS: siteAuthority,
    ...env,
  });
  const [closed, errors] = [once(child, 'close'), textOf(child.stderr)];
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return (await closed)[0];
  };
  running.push(stop);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    errors.then((said) => Promise.reject(new Error(said))),
  ]);
  const { proxy, certificate } = JSON.parse(line);
  const ca = readFileSync(certificate, 'utf8');
  return {
    home,
    proxy,
    ca,
    stop,
    get: (url: string, options: ProxiedRequest = {}) => throughProxy(proxy, url, { ca, ...options }),
  };
}

/** All that a store's collection holds. */
async function holdings(home: string, collection = 'mine') {
  const { client } = await openStore(home);
  const { entries } = await client.call('listContainers', { collection });
  const files = await Promise.all(
    entries.map(async ({ id }) => bytesOf(await client.call('containerContent', { collection, container: id }))),
  );
  const { hits } = await client.call('search', { collection, limit: 100, order: 'oldest' });
  expect(entries.filter(({ damaged }) => damaged)).toEqual([]);
  return {
    client,
    files,
    hits,
    paths: hits.map(({ url }) => new URL(url).pathname).sort(),
    text: gunzipSync(Buffer.concat(files)).toString(),
  };
}

it('records HTTP and HTTPS as standard WARC, to be searched and replayed while it runs', async () => {
  const { home, get, stop } = await record();
  const server = await startFonds(home);
  expect((await get(`${secure}/a?say=aardvark`)).text).toContain('aardvark');
  await get(`${plain}/packed`, { headers: { 'accept-encoding': 'gzip, zstd', 'if-none-match': '"1"' } });
  expect([heard.at(-1)['accept-encoding'], heard.at(-1)['if-none-match']]).toEqual(['gzip', undefined]);
  expect((await get(`${secure}/large`, { headers: { range: 'bytes=0-' } })).bytes.equals(LARGE)).toBe(true);
  await expect(get(`${plain}/cut`)).rejects.toThrow();
  const found = async (q: string) => (await server.admin.call('search', { collection: 'mine', q })).total;
  await expect.poll(() => found('aardvark OR zeppelin OR large'), { timeout: 60_000 }).toBe(3);
  const replayed = await fetch(`${server.contentUrl}/mine/2100id_/${secure}/large`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  expect(Buffer.from(await replayed.arrayBuffer()).equals(LARGE)).toBe(true);

  await get(`${secure}/a?say=aardvark`);
  expect(await stop()).toBe(0);
  const { files, hits, client } = await holdings(home);
  expect(hits.map(({ kind }) => kind)).toEqual(['capture', 'capture', 'capture', 'revisit']);
  expect(
    (await bytesOf(await client.call('itemContent', { collection: 'mine', item: hits[3].id }))).toString(),
  ).toContain('aardvark');
  const types = [];
  for (const file of files) for await (const { warcType } of new WARCParser([file])) types.push(warcType);
  expect(
    types
      .filter((type) => type !== 'warcinfo')
      .sort()
      .join(),
  ).toBe('request,request,request,request,response,response,response,revisit');
  if (process.platform !== 'win32') expect(statSync(join(home, 'recorder/authority.key')).mode & 0o777).toBe(0o600);
});

it('passes credentials on, and stores none', async () => {
  const { home, get, stop } = await record();
  const send = (path: string, type: string, body: string) =>
    get(secure + path, { body, headers: { 'content-type': type } });
  const [form, json] = ['application/x-www-form-urlencoded', 'application/json'];
  const headers = {
    cookie: 'a=COOKIE-OUT',
    authorization: 'Bearer TOKEN-OUT',
    'x-key': 'TOKEN-OUT',
    referer: `${secure}/?p=PASS-OUT`,
  };
  expect((await get(`${secure}/form`, { headers })).headers['set-cookie']).toEqual(['session=COOKIE-OUT']);
  expect(heard.at(-1)).toMatchObject(headers);
  await send('/go', form, 'user=me&x7=PASS-OUT');
  await send('/usual', form, 'user%5Bpassword%5D=PASS-OUT');
  await send('/echo', form, 'pwd=PASS-OUT');
  await send('/nested', json, '{"variables": {"userPass": "PASS-OUT"}}');
  await send(
    '/parts',
    'multipart/form-data; boundary=b',
    '--b\r\nContent-Disposition: form-data; name="x7"\r\n\r\nPASS-OUT\r\n--b--',
  );
  await send('/opaque', 'application/x-protobuf', '\x01PASS-OUT');
  await send('/api/login', json, '{"u": "me", "p": "PASS-OUT"}');
  await get(`${secure}/query?x7=PASS-OUT`);
  await get(`${secure}/back`);
  await send('/api/search', json, '{"q": "harmless"}');
  await stop();
  const { text, paths } = await holdings(home);
  expect(text).not.toMatch(/-OUT/);
  expect(text).toContain('{"q": "harmless"}');
  expect(paths).toEqual(['/api/search', '/form', '/go', '/nested', '/opaque', '/parts', '/usual']);
});

it('leaves the sites on the list alone, without opening their TLS', async () => {
  const home = tempFolder();
  tempFile('recorder/never-record.txt', '\ufeff# private\r\n\r\nHTTPS://LocalHost/inbox\r\n', home);
  const { get, stop } = await record(home);
  expect((await get(`${secure}/bank`, { ca: readFileSync(siteAuthority, 'utf8') })).status).toBe(200);
  await get(`${plain.replace('127.0.0.1', 'localhost')}/bank`);
  await get(`${plain}/embedded`, { headers: { referer: `${secure}/bank` } });
  await get(`${plain}/followed`, { headers: { referer: `${secure}/bank`, accept: 'text/html' } });
  await stop();
  const { paths, text } = await holdings(home);
  expect([paths, text.includes('bank')]).toEqual([['/followed'], false]);
});

it('reads the list as people write it', async () => {
  const never = new NeverList();
  await never.addFile(
    tempFile('list', Buffer.from('\ufeffwww.Bank.example, *.mail.example\rbücher.example.', 'utf16le')),
    false,
  );
  const covered = [
    'bank.example:8443',
    'my.bank.example',
    'mail.example',
    'xn--bcher-kva.example',
    'riverbank.example',
  ];
  expect(covered.map((host) => never.covers(`https://${host}/`))).toEqual([true, true, true, true, false]);
  await expect(never.addFile(tempFile('bad', 'ok.example\nbank*.example'), false)).rejects.toThrow(
    /bad, line 2: "bank\*.example"/,
  );
});

it('loses no finished exchange when it is killed', async () => {
  const first = await record();
  const names = Array.from({ length: 20 }, (_, index) => `/${index}`).sort();
  await Promise.all(names.map((name) => first.get(plain + name)));
  await first.stop('SIGKILL');
  const second = await record(first.home);
  expect([second.ca, await second.stop()]).toEqual([first.ca, 0]);
  expect((await holdings(first.home)).paths).toEqual(names);
  const spool = readdirSync(join(first.home, 'recorder')).find((name) => name.startsWith('spool'));
  expect(readdirSync(join(first.home, 'recorder', spool))).toEqual([]);
});

it('demands a password for --listen, and refuses a site with a false certificate', async () => {
  const refused = await fonds(['record', '-c', 'mine', '--home', tempFolder(), '--listen', '127.0.0.1']);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('FONDS_PROXY_PASSWORD')]);
  const password = 'long enough: yes';
  const { get, proxy, ca } = await record(undefined, ['--listen', '127.0.0.1'], {
    FONDS_PROXY_PASSWORD: password,
    NODE_EXTRA_CA_CERTS: '',
  });
  const answers = [
    get(plain),
    get(secure),
    get(plain, { password: 'wrong' }),
    get(plain, { password }),
    get(secure, { password }),
  ];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([407, 407, 407, 200, 502]);
  expect(heard.at(-1)['proxy-authorization']).toBeUndefined();
  expect((await (await fetch(`${proxy}/authority.crt`)).text()).trim()).toBe(ca.trim());
});

it('passes a WebSocket through', async () => {
  const { proxy } = await record();
  const [, socket] = await once(request(proxy, { method: 'CONNECT', path: new URL(plain).host }).end(), 'connect');
  socket.write('GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
  expect(await textOf(socket)).toMatch(/^HTTP\/1.1 101.*frames$/s);
});

it('records to a server, and contributes only what was chosen', async () => {
  const institution = await startFonds();
  const env = { FONDS_TOKEN: institution.token };
  const remote = await record(undefined, ['--endpoint', institution.url], env);
  await remote.get(`${plain}/direct`);
  expect(await remote.stop()).toBe(0);

  const { home, get, stop } = await record();
  await get(`${plain}/given?say=election`);
  await get(`${plain}/withheld?say=diary`);
  await stop();
  const contribute = (query: string) =>
    fonds(['contribute', query, '-c', 'mine', '--to', 'mine', '--home', home, '--endpoint', institution.url], env);
  expect(await contribute('absent')).toMatchObject({ code: 1, stderr: expect.stringContaining('nothing was sent') });
  expect(await contribute('election')).toMatchObject({ code: 0, stdout: 'Sent 1 capture to mine.\n' });
  const { paths, text } = await holdings(institution.home);
  expect([paths, text.includes('diary')]).toEqual([['/direct', '/given'], false]);
});
