import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { ingest, startFonds, tempFile } from '../support/fonds.js';
import { html, record, response, revisit, warcGz } from '../support/warc.js';

const SITE = 'http://a.example';
const at = (year: number) => ({ date: `${year}-06-01T00:00:00Z` });
const redirect = (url: string, location: string, date = '2020-01-01T00:00:00Z') =>
  response(url, '', { status: 302, headers: { Location: location }, date });
const text = (url: string, body: string | Buffer, more = {}) => response(url, body, { type: 'text/plain', ...more });

function post(body: string, answer: string) {
  const id = `<urn:uuid:${crypto.randomUUID()}>`;
  const sent = `POST /api HTTP/1.1\r\nContent-Type: application/json\r\n\r\n${body}`;
  return [
    text(`${SITE}/api`, answer, { fields: { 'WARC-Record-ID': id } }),
    record('request', { 'WARC-Target-URI': `${SITE}/api`, 'WARC-Concurrent-To': id }, sent),
  ];
}

const CRAWL = warcGz(
  response(`${SITE}/`, html('First', '<a href="/about">About</a>'), at(2010)),
  response(`${SITE}/`, html('Second', '<a href="/about">About</a>'), at(2015)),
  revisit(`${SITE}/`, html('Second', '<a href="/about">About</a>'), at(2020)),
  response(`${SITE}/about`, html('About <script>'), {
    headers: {
      'Set-Cookie': 'a=1',
      'Content-Security-Policy': "script-src 'none'",
      'X-Total': '7',
      Link: '<//x.example>',
    },
  }),
  response(`${SITE}/old`, Buffer.from('<p>caf\xe9 <a href="/caf\xe9?q=\xe9">x</a>', 'latin1'), {
    type: 'text/html; charset=iso-8859-1',
  }),
  response(`${SITE}/wide`, Buffer.from('\ufeff<p>é<img src="/i.png">', 'utf16le')),
  text(`${SITE}/packed`, gzipSync('packed'), { headers: { 'Content-Encoding': 'gzip' } }),
  text(`${SITE}/brotli`, brotliCompressSync('brotli'), { headers: { 'Content-Encoding': 'br' } }),
  text(`${SITE}/false`, 'not packed', { headers: { 'Content-Encoding': 'gzip', 'Content-Length': '3' } }),
  response(`${SITE}/film`, '0123456789', { type: 'video/mp4' }),
  text(`${SITE}/film`, '45', { status: 206, headers: { 'Content-Range': 'bytes 4-5/10' }, ...at(2021) }),
  text(`${SITE}/kept`, 'kept', at(2010)),
  revisit(`${SITE}/kept`, 'lost', at(2020)),
  revisit(`${SITE}/orphan`, 'lost'),
  redirect(`${SITE}/moved`, '/about'),
  redirect(`${SITE}/dir`, `${SITE}/dir/`),
  response(`${SITE}/dir/`, html('Folder'), at(2021)),
  redirect(`${SITE}/gate`, '/cookie'),
  redirect(`${SITE}/cookie`, '/gate'),
  text(`${SITE}/gate`, 'through', { date: '2020-01-01T00:00:02Z' }),
  redirect(`${SITE}/ping`, '/pong'),
  redirect(`${SITE}/pong`, '/ping'),
  redirect(`${SITE}/self`, 'https://a.example/self'),
  response(`${SITE}/s.css?v=1`, 'p{background:url(/i.png)}', { type: 'text/css' }),
  text(`${SITE}/data?id=1&_=1400000000000`, 'one'),
  response(`${SITE}/p?callback=cb1`, 'cb1({})', { type: 'text/javascript' }),
  text(`${SITE}/a//b?x=1|2;y={3}`, 'fragile'),
  text(`${SITE}/q?words=a+b&flag`, 'spelt'),
  response(`${SITE}/app.js`, 'location = "/about"', { type: 'text/javascript' }),
  ...post('{"n":1}', 'first answer'),
  ...post('{"n":2}', 'second answer'),
  text('http://sub.a.example:8080/', 'sub'),
  response(`${SITE}/large`, randomBytes(1 << 20), { type: 'video/mp4' }),
  response(`${SITE}/lib.js`, 'export const at = location.href', { type: 'text/javascript' }),
  text(`${SITE}/closed/x`, 'closed words'),
);

let server: Awaited<ReturnType<typeof startFonds>>;

/** Sends the target as it is written, which `fetch` would not. */
async function get(path: string, headers: Record<string, string> = {}, body?: string, method = body ? 'POST' : 'GET') {
  const sent = request(server.contentUrl, { path, headers, method }).end(body);
  const [answer] = await once(sent, 'response');
  const bytes = await buffer(answer);
  return { status: answer.statusCode, headers: answer.headers, bytes, text: bytes.toString() };
}
const body = async (...args: Parameters<typeof get>) => (await get(...args)).text;
const cdx = async (query: string, name = 'open') =>
  (await body(`/${name}/cdx?output=json&${query}`))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const years = async (query: string) => (await cdx(`url=a.example/&${query}`)).map((row) => row.timestamp.slice(0, 4));

beforeAll(async () => {
  server = await startFonds();
  await ingest(server.admin, 'open', [tempFile('crawl.warc.gz', CRAWL)]);
  await ingest(server.admin, 'open', [tempFile('crawl.warc.gz', warcGz(text('http://b.example/', 'namesake')))]);
  await ingest(server.admin, 'part', [tempFile('crawl.warc.gz', CRAWL)]);
  for (const collection of ['open', 'part']) await server.admin.call('updateCollection', { collection, public: true });
  await server.admin.call('addRestriction', { collection: 'part', urlPrefix: `${SITE}/closed`, reason: 'test' });
  for (const name of ['secret', 'other']) await ingest(server.admin, name, [warcGz(text(`${SITE}/`, `${name} words`))]);
});

describe('replay', () => {
  it('serves the nearest capture with links at the time asked for', async () => {
    const page = await get(`/open/2011mp_/${SITE}/`);
    expect(page.text).toContain(`<title>First</title><body><a href="/open/2011mp_/${SITE}/about">`);
    expect(page.headers['memento-datetime']).toBe('Tue, 01 Jun 2010 00:00:00 GMT');
    expect(page.headers['content-location']).toBe(`/open/20100601000000mp_/${SITE}/`);
    expect(page.headers.link).toContain(
      `<${SITE}/>; rel="original", <${server.contentUrl}/open/${SITE}/>; rel="timegate"`,
    );
    const repeated = await get(`/open/2030id_/${SITE}/`);
    expect([repeated.text, repeated.headers['memento-datetime']]).toEqual([
      html('Second', '<a href="/about">About</a>'),
      'Mon, 01 Jun 2020 00:00:00 GMT',
    ]);
  });

  it('gives a browser the banner, and tells it the neighbours', async () => {
    expect(await body(`/open/2015/${SITE}/`, { accept: 'text/html' })).toContain(`src="/open/2015mp_/${SITE}/"`);
    expect(await body(`/open/2020/${SITE}/about`, { accept: 'text/html' })).not.toContain('About <script>');
    expect(JSON.parse(await body(`/open/banner/2015/${SITE}/`))).toMatchObject({
      date: '2015-06-01T00:00:00Z',
      previous: '20100601000000',
      next: '20200601000000',
    });
    expect(await body(`/open/*/${SITE}/`)).toMatch(/2010-06-01.*2015-06-01.*2020-06-01.*unchanged/);
  });

  it('disarms archived headers and confines the page', async () => {
    const { headers } = await get(`/open/2020mp_/${SITE}/about`);
    expect(headers).toMatchObject({ 'x-archive-orig-set-cookie': 'a=1', 'x-total': '7' });
    expect(headers['set-cookie']).toBeUndefined();
    expect(headers['content-security-policy']).toMatch(/^default-src 'self'[^;]*; form-action 'self'/);
    expect((await get(`/open/2020id_/${SITE}/about`)).headers['content-security-policy']).toContain('sandbox');
    expect((await get(`/open/2020js_/${SITE}/app.js`, { 'service-worker': 'script' })).status).toBe(403);
    expect((await get(`/open/2020mp_/${SITE}/about`, { 'if-none-match': headers.etag })).status).toBe(304);
  });

  it('keeps a charset, and converts only one that is not compatible with ASCII', async () => {
    const old = await get(`/open/2020mp_/${SITE}/old`);
    expect(old.headers['content-type']).toBe('text/html; charset=windows-1252');
    expect(old.bytes.toString('latin1')).toContain(`caf\xe9 <a href="/open/2020mp_/${SITE}/caf%C3%A9?q=&#233;">`);
    expect(await body(`/open/2020mp_/${SITE}/wide`)).toContain(`<p>é<img src="/open/2020im_/${SITE}/i.png">`);
  });

  it('rewrites scripts, but not what a script fetches', async () => {
    expect(await body(`/open/2020js_/${SITE}/app.js`)).toContain('__WB_check_loc');
    expect(await body(`/open/2020mp_/${SITE}/lib.js`, { 'sec-fetch-dest': 'script' })).toMatch(/^import /);
    expect(await body(`/open/2020mp_/${SITE}/app.js`, { 'sec-fetch-dest': 'empty' })).toBe('location = "/about"');
  });

  it('keeps a real content coding under id_, and drops a false one', async () => {
    const packed = await get(`/open/2020id_/${SITE}/packed`);
    expect([packed.headers['content-encoding'], gunzipSync(packed.bytes).toString()]).toEqual(['gzip', 'packed']);
    expect((await get(`/open/2020id_/${SITE}/brotli`)).headers['content-encoding']).toBe('br');
    expect(await body(`/open/2020mp_/${SITE}/brotli`)).toBe('brotli');
    const plain = await get(`/open/2020id_/${SITE}/false`);
    expect([plain.headers['content-encoding'], plain.text]).toEqual([undefined, 'not packed']);
  });

  it('serves ranges from the whole capture, not from a nearer partial one', async () => {
    const part = await get(`/open/2021oe_/${SITE}/film`, { range: 'bytes=2-4' });
    expect([part.status, part.text, part.headers['content-range']]).toEqual([206, '234', 'bytes 2-4/10']);
    expect((await get(`/open/2021oe_/${SITE}/film`, { range: 'bytes=20-' })).status).toBe(416);
    expect((await get(`/open/2021oe_/${SITE}/film`, {}, undefined, 'HEAD')).headers['content-length']).toBe('10');
  });

  it('passes over a revisit whose original is missing', async () => {
    const kept = await get(`/open/2020mp_/${SITE}/kept`);
    expect([kept.text, kept.headers['memento-datetime']]).toEqual(['kept', 'Tue, 01 Jun 2010 00:00:00 GMT']);
    expect(await get(`/open/2020mp_/${SITE}/orphan`)).toMatchObject({
      status: 404,
      text: expect.stringContaining('repeats an earlier'),
    });
  });

  it('follows redirects within the archive, and never in a circle', async () => {
    const time = '/open/20200101000000';
    expect((await get(`${time}mp_/${SITE}/moved`)).headers.location).toBe(`${time}mp_/${SITE}/about`);
    expect((await get(`${time}id_/${SITE}/moved`)).headers.location).toBe('/about');
    expect((await get(`${time}id_/${SITE}/moved`, { accept: 'text/html' })).headers.location).toBe(
      `${time}id_/${SITE}/about`,
    );
    expect(await body(`${time}mp_/${SITE}/dir`)).toContain(`<base href="${time}mp_/${SITE}/dir/"/><title>Folder`);
    expect(await body(`${time}mp_/${SITE}/gate`)).toBe('through');
    expect((await get(`${time}mp_/${SITE}/cookie`)).status).toBe(302);
    for (const name of ['ping', 'self']) expect((await get(`${time}mp_/${SITE}/${name}`)).status).toBe(404);
  });

  it('answers a POST by its body, and never with the answer to another', async () => {
    const send = (json: string) => get(`/open/2020mp_/${SITE}/api`, { 'content-type': 'application/json' }, json);
    expect((await send('{ "n": 2 }')).text).toBe('second answer');
    expect((await send('{"n":3}')).status).toBe(404);
    expect((await get(`/open/2020mp_/${SITE}/api`)).status).toBe(404);
  });

  it('ignores parameters that defeat caches, and says so', async () => {
    const style = await get(`/open/2020cs_/${SITE}/s.css?v=9`);
    expect([style.text, style.headers['x-fonds-match']]).toEqual([
      `p{background:url(/open/2020oe_/${SITE}/i.png)}`,
      'fuzzy',
    ]);
    expect(await body(`/open/2020mp_/${SITE}/data?_=1700000000000&id=1`)).toBe('one');
    expect((await get(`/open/2020mp_/${SITE}/data?_=1700000000000&id=2`)).status).toBe(404);
    expect((await get(`/open/2020js_/${SITE}/app.js?cnt=0`)).headers['x-fonds-match']).toBe('fuzzy');
    expect((await get(`/open/2020cs_/${SITE}/s.css?theme=dark`)).status).toBe(404);
    expect(await body(`/open/2020js_/${SITE}/p?callback=cb77`)).toBe('cb77({})');
  });

  it.each([
    'http://a.example/a//b?x=1|2;y={3}',
    'http:/a.example/a/b?x=1%7c2%3by=%7b3%7d',
    'http:/a.example/a/b?x=1%7C2&y=%7B3%7D',
    encodeURIComponent('http://a.example/a//b?x=1|2;y={3}'),
    `~${Buffer.from('http://a.example/a//b?x=1|2;y={3}').toString('base64url')}`,
  ])('finds a URL that a gateway passed on as %s', async (url) => {
    expect(await body(`/open/2020id_/${url}`)).toBe('fragile');
  });

  it('finds a query that a gateway decoded and put together again', async () => {
    expect(await body('/open/2020id_/a.example/q?flag=&words=a%20b')).toBe('spelt');
  });

  it('leads a stray request back by its referrer', async () => {
    const referer = `${server.contentUrl}/open/2015mp_/${SITE}/dir/`;
    for (const path of ['/i.png', '/open/i.png', '/img/2019/i.png?x'])
      expect((await get(path, { referer })).headers.location).toBe(`/open/2015mp_/${SITE}${path}`);
    expect(await body('/open/2015mp_///a.example/kept', { referer })).toBe('kept');
  });

  it('offers the nearest pages for a missing one', async () => {
    const missing = await get(`/open/2011/${SITE}/absent<b>`);
    expect(missing.status).toBe(404);
    expect(missing.text).toContain(`<a href="/open/20100601000000/${SITE}/">First</a>`);
    expect(missing.text).not.toContain('<b>');
  });

  it.each([
    ['/none/2020/http://a.example/', 404, 'no such collection'],
    ['/secret/2020/http://a.example/', 404, 'no such collection'],
    ['/open/20201399/http://a.example/', 400, 'not a date'],
    ['/open/202/http://a.example/', 400, 'not a date'],
    ['/open/yesterday/http://a.example/', 400, 'not a timestamp'],
    ['/open/2020/', 400, 'without a URL'],
    ['/open/cdx', 400, 'url:'],
    ['/none/cdx?url=a', 404, 'no such collection'],
    ['/open/cdx?url=a&limit=x', 400, 'limit:'],
    ['/open/cdx?url=a&matchType=x', 400, 'matchType:'],
    ['/open/cdx?url=a&output=x', 400, 'output:'],
    ['/open/cdx?url=a&from=x', 400, 'not a date'],
    ['/open/cdx?url=a&filter=~url:(', 400, 'filter:'],
    ['/open/cdx?url=a&resumeKey=x', 400, 'resumeKey:'],
    ['/open/cdx?url=a&limt=1', 400, 'limt:'],
  ])('refuses %s', async (path, status, message) => {
    expect(await get(path)).toMatchObject({ status, text: expect.stringContaining(message) });
  });
});

describe('Memento', () => {
  it('negotiates at the TimeGate', async () => {
    const { status, headers } = await get(`/open/${SITE}/`, { 'accept-datetime': 'Thu, 01 Jan 2015 00:00:00 GMT' });
    expect([status, headers.location, headers.vary, headers['memento-datetime']]).toEqual([
      302,
      `${server.contentUrl}/open/20150601000000/${SITE}/`,
      'accept-datetime',
      undefined,
    ]);
    expect((await get(`/open/${SITE}/`)).headers.location).toContain('/20200601000000/');
    expect((await get(`/open/${SITE}/`, { 'accept-datetime': 'soon' })).status).toBe(400);
  });

  it('gives a TimeMap', async () => {
    const map = await get(`/open/timemap/link/${SITE}/`);
    expect(map.headers['content-type']).toBe('application/link-format');
    expect(map.text.match(/(?<=rel=")[^"]+/g)).toEqual([
      'self',
      'timegate',
      'original',
      'first memento',
      'memento',
      'last memento',
    ]);
    expect((await get(`/open/timemap/link/${SITE}/absent`)).status).toBe(404);
  });

  it('lists a timeline through the API', async () => {
    const ask = (more = {}) =>
      server.anonymous.call('captureTimeline', { collection: 'open', url: `${SITE}/`, ...more });
    expect((await ask()).entries.map(({ changed }) => changed)).toEqual([true, true, false]);
    expect((await ask({ from: '2016' })).entries).toMatchObject([{ timestamp: '20200601000000', changed: false }]);
  });
});

describe('the CDX server', () => {
  it('orders, bounds, filters and collapses', async () => {
    expect(await years('sort=reverse')).toEqual(['2020', '2015', '2010']);
    expect(await years('closest=2016&sort=closest')).toEqual(['2015', '2020', '2010']);
    expect(await years('closest=&sort=closest&limit=1')).toEqual(['2010']);
    expect(await years('from=2015&to=2015')).toEqual(['2015']);
    expect(await years('filter=!mime:revisit&filter==status:200&offset=1')).toEqual(['2015']);
    expect(await years('filter=~timestamp:20[12]0')).toEqual(['2010', '2020']);
    expect(await years('collapse=digest')).toEqual(['2010', '2015']);
    expect(await years('collapse=timestamp:3&closest=2030')).toEqual(['2020', '2010']);
    expect(await body('/open/cdx?url=a.example/&from=2020&output=text&fl=statuscode,timestamp')).toBe(
      '- 20200601000000\n',
    );
    const [, second, third] = await cdx('url=a.example/&resolveRevisits=true');
    expect(third['orig.offset']).toBe(second.offset);
  });

  it('resumes where it stopped', async () => {
    const query = 'url=*.a.example&collapse=urlkey';
    const paged = [];
    for (let resumeKey = ''; resumeKey !== undefined; ) {
      const rows = await cdx(`${query}&limit=2&showResumeKey=true&resumeKey=${resumeKey}`);
      resumeKey = rows.at(-1).resumeKey;
      paged.push(...rows.filter((row) => row.url));
    }
    expect(paged).toEqual(await cdx(query));
    expect(paged.at(-1).urlkey).toBe('example,a,sub:8080)/');
  });

  it('answers a pattern that would make a backtracking engine run for ever', async () => {
    expect(await cdx(`url=*.a.example&filter=${encodeURIComponent('~(.*)*(.*)*(.*)*!')}`)).toEqual([]);
  });

  it('streams a long answer whole', async () => {
    await ingest(server.admin, 'open', [
      warcGz(...Array.from({ length: 1200 }, (_, n) => text(`http://many.example/${n}`, 'x'))),
    ]);
    expect(await cdx('url=many.example/*')).toHaveLength(1200);
  });

  it("speaks OpenWayback's XML", async () => {
    const ask = (type: string, url: string) =>
      body(`/open/xml?q=${encodeURIComponent(`type:${type} url:${encodeURIComponent(url)}`)}`);
    expect((await ask('urlquery', `${SITE}/`)).match(/(?<=<capturedate>)\d{4}/g)).toEqual(['2010', '2015', '2020']);
    expect(await ask('prefixquery', `${SITE}/da`)).toContain(`<originalurl>${SITE}/data?id=1&amp;_=1400000000000<`);
    expect(await ask('urlquery', `${SITE}/absent`)).toContain('<error><title>Resource Not In Archive');
  });

  const recordOf = async (name: string, { filename, offset, length }, headers = {}) =>
    get(`/${name}/warcs/${filename}`, { range: `bytes=${offset}-${+offset + +length - 1}`, ...headers });

  it('serves records by range, and tells apart files of one name', async () => {
    const [[first], [namesake]] = [await cdx('url=a.example/'), await cdx('url=b.example/')];
    expect(first.filename).toBe('crawl.warc.gz');
    expect(gunzipSync((await recordOf('open', first)).bytes).toString()).toContain('<title>First');
    expect(gunzipSync((await recordOf('open', namesake)).bytes).toString()).toContain('namesake');
  });

  it('keeps a restricted capture from every way in', async () => {
    const [[closed], [open]] = [await cdx('url=a.example/closed/x'), await cdx('url=sub.a.example:8080/', 'part')];
    expect(await cdx('url=a.example/closed/*', 'part')).toEqual([]);
    expect((await get(`/part/2020id_/${SITE}/closed/x`)).status).toBe(404);
    expect((await recordOf('part', closed)).status).toBe(404);
    expect((await recordOf('part', { ...open, offset: +open.offset + 1, length: 9999 })).status).toBe(404);
    expect((await get('/part/warcs/crawl.warc.gz')).status).toBe(404);
    const [large] = await cdx('url=a.example/large', 'part');
    expect((await recordOf('part', large)).bytes).toHaveLength(+large.length);
    expect((await recordOf('part', { ...open, length: 9999 }, { 'if-range': '"x"' })).bytes).toHaveLength(+open.length);
  });
});

describe('a private collection', () => {
  const page = (name: string) => `/${name}/2020id_/${SITE}/`;

  async function enter(client = server.admin) {
    const link = new URL((await client.call('replayLink', { collection: 'secret', url: `${SITE}/`, at: '2020' })).url);
    const { headers } = await get(link.pathname, { host: link.host });
    return { link, headers, as: { host: link.host, cookie: headers['set-cookie'][0].split(';')[0] } };
  }

  it('opens by a grant, on its own host alone', async () => {
    const { link, headers, as } = await enter();
    expect([link.hostname, headers.location]).toEqual(['secret.localhost', `/secret/20201231235959/${SITE}/`]);
    expect(headers['set-cookie'][0]).toMatch(/HttpOnly; SameSite=Lax/);
    expect(await body(page('secret'), as)).toBe('secret words');
    const otherHost = link.host.replace('secret', 'other');
    const refused = [
      await get(page('secret'), { host: link.host }),
      await get(page('secret'), { cookie: as.cookie }),
      await get(page('other'), as),
      await get(page('open'), as),
      await get(page('other'), { ...as, host: otherHost }),
      await get(link.pathname, { host: otherHost }),
      await get(page('secret'), { ...as, 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' }),
    ];
    expect(refused.map(({ status }) => status)).toEqual([403, 404, 404, 404, 403, 403, 403]);
  });

  it('closes as soon as the reader loses their role', async () => {
    const { client, user } = await server.signIn('reader');
    await server.admin.call('setGrant', { collection: 'secret', user, role: 'reader' });
    const { as } = await enter(client);
    expect((await get(page('secret'), as)).status).toBe(200);
    await server.admin.call('revokeGrant', { collection: 'secret', user });
    expect((await get(page('secret'), as)).status).toBe(404);
  });

  it("takes a machine's token, and is not put off by a site's own", async () => {
    const basic = `Basic ${btoa(`pywb:${server.token}`)}`;
    expect(await body(page('secret'), { authorization: `Bearer ${server.token}` })).toBe('secret words');
    expect(await body(page('secret'), { authorization: basic })).toBe('secret words');
    expect((await get(page('secret'), { authorization: basic, 'sec-fetch-site': 'same-origin' })).status).toBe(401);
    expect((await get(page('secret'), { authorization: 'Bearer wrong' })).status).toBe(401);
    expect((await get(page('open'), { authorization: 'Bearer of-the-site' })).status).toBe(200);
  });

  it('is not replayed without a wildcard domain', async () => {
    const proxied = await startFonds(server.home, ['--replay-url', 'https://content.example']);
    const link = (collection: string) => proxied.admin.call('replayLink', { collection, url: 'a.example/?a|b' });
    await expect(link('secret')).rejects.toThrow('no wildcard domain');
    expect(await link('open')).toEqual({ url: 'https://content.example/open/http://a.example/?a%7cb' });
  });
});
