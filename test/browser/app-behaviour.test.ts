import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { ingest, startFonds, tempFile } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';
import { addHarbour, button, heading, link, openApp, press, saved, type } from './app-support.js';

let server: Awaited<ReturnType<typeof startFonds>>;

beforeAll(async () => {
  server = await startFonds();
  await addHarbour(server.admin);
});

test('the page has a strict policy, and the API answers as it did', async () => {
  const get = (path: string, accept = 'text/html') => fetch(server.url + path, { headers: { accept } });
  const page = await get('/collections/harbour/search?q=a');
  expect(page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  const script = await get(/\/app\/main[^"]+/.exec(await page.text())[0]);
  expect(script.headers.get('content-type')).toContain('javascript');
  expect(script.headers.get('cache-control')).toContain('immutable');
  for (const missing of [
    get('/api/v1/nothing'),
    get('/nothing', '*/*'),
    get('/app/gone.js'),
    get('/app/..%2Ffonds.js'),
  ])
    expect([(await missing).status, (await missing).headers.get('content-type')]).toEqual([
      404,
      'application/problem+json',
    ]);
  expect((await fetch(`${server.contentUrl}/`)).headers.get('content-security-policy') ?? '').not.toContain(
    'trusted-types',
  );
});

test('the first view needs under 200 kB of gzipped script', async () => {
  const page = await openApp(server.url, server.token);
  await page.goto('/');
  await page.getByText('31 items').waitFor();
  const sizes = await page.evaluate(() =>
    performance.getEntriesByType('resource').flatMap((each) => (each.name.endsWith('.js') ? each.encodedBodySize : [])),
  );
  expect(Math.min(...sizes)).toBeGreaterThan(0);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(200_000);
});

test('archived titles, snippets, addresses and file names stay text', async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const escaped = markup.replaceAll('<', '&lt;');
  const url = 'http://odd.example/a%2Fb?q="><i>&x=1+2';
  const crawl = warcGz(response(url, html(escaped, `marker ${escaped}`)));
  await server.admin.call('createCollection', { name: 'odd', title: markup, description: markup });
  await ingest(server.admin, 'odd', [tempFile('<img src=x onerror=alert(1)>.warc.gz', crawl)]);
  const page = await openApp(server.url, server.token);
  const markupIn = () => page.locator('main :is(img, b, i, script)').count();
  await page.goto('/collections/odd/search?q=marker');
  expect(await page.locator('.hit h3').innerText()).toBe(markup);
  expect(await page.locator('.hit p').first().innerText()).toContain(`marker ${markup}`);
  expect(await page.locator('.hit mark').innerText()).toBe('marker');
  expect(await markupIn()).toBe(0);
  await link(page, 'All captures').click();
  await page.getByText('1 capture, 1 with new content').waitFor();
  expect(await page.getByRole('searchbox').inputValue()).toBe(url);
  await link(page, 'Files').click();
  await page.getByText('<img src=x onerror=alert(1)>.warc.gz').waitFor();
  expect(await markupIn()).toBe(0);
});

test('the query lives in the address, and facets are alternatives', async () => {
  const page = await openApp(server.url);
  const totalOf = async (...filter: string[]) =>
    `${(await server.anonymous.call('search', { collection: 'harbour', q: 'lighthouse', filter })).total} matching items`;
  await page.goto('/collections/harbour/search');
  await type(page.getByRole('searchbox'), 'lighthouse');
  await page.keyboard.press('Enter');
  await heading(page, await totalOf()).waitFor();
  await press(page.getByRole('checkbox', { name: 'text/html' }), 'Space');
  await heading(page, await totalOf('mime=text/html')).waitFor();
  await page.getByRole('checkbox', { name: 'image/svg+xml' }).waitFor();
  await press(link(page, /^2014: /));
  await page.waitForURL(/\?q=lighthouse&filter=mime%3Dtext%2Fhtml&filter=date%3D2014$/);
  await page.reload();
  await heading(page, await totalOf('mime=text/html', 'date=2014')).waitFor();
  await page.goBack();
  await heading(page, await totalOf('mime=text/html')).waitFor();
  expect(await page.getByRole('searchbox').inputValue()).toBe('lighthouse');
});

test('10,000 captures show where the content changed, with one page of rows in the document', async () => {
  const url = 'http://tides.example/';
  const records = Array.from({ length: 10_000 }, (_, index) => {
    const date = new Date(Date.UTC(2020, 0, 1) + index * 1_800_000).toISOString();
    const body = html(`Tide ${Math.floor(index / 1000)}`);
    return response(url, body, { date });
  });
  await ingest(server.admin, 'tides', [tempFile('tides.warc', Buffer.concat(records))]);
  const page = await openApp(server.url, server.token);
  await page.goto(`/collections/tides/captures?url=${url}`);
  await page.getByText('10,000 captures, 10 with new content').waitFor();
  expect(await page.locator('.days .changed').count()).toBe(10);
  expect(await page.locator('tbody tr').count()).toBe(50);
  await button(page, 'Next').click();
  await page.getByText('51 to 100 of 10,000').waitFor();
  await link(page, '21 Jan 2020: 48 captures, 1 with new content').click();
  await heading(page, 'Captures on 21 Jan 2020').waitFor();
  expect(
    await page
      .getByRole('row')
      .filter({ hasText: /Changed/ })
      .innerText(),
  ).toContain('20:00:00');
});

test('an upload shows its progress, outlives a broken connection, and comes back byte for byte', async () => {
  const crawl = response('http://big.example/', randomBytes(9_000_000), { type: 'application/octet-stream' });
  const page = await openApp(server.url, server.token);
  await page.goto('/');
  await press(button(page, 'New collection'));
  await type(page.getByLabel('Short name'), 'not a name');
  await page.keyboard.press('Enter');
  expect(await page.getByRole('alert').innerText()).toMatch(/letters, digits/);
  await type(page.getByLabel('Short name'), 'Big');
  await page.keyboard.press('Enter');
  await press(link(page, 'Add a crawl'));

  const progress = page.getByRole('progressbar', { name: 'Upload' });
  await page.route('**/parts/1', (route) => progress.waitFor().then(() => route.abort()), { times: 1 });
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    press(page.getByLabel('Choose files'), 'Space'),
  ]);
  await chooser.setFiles(tempFile('big.warc', crawl));
  await press(button(page, 'Upload 1 file'));
  await page.getByText('Done', { exact: true }).waitFor();
  await page.goto('/collections/big/files');
  const { name, path } = await saved(page, () => press(button(page, 'Download big.warc')));
  const digest = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
  expect([name, digest(readFileSync(path))]).toEqual(['big.warc', digest(crawl)]);
});

test('an administrator adds a user, a token, a grant and a restriction by keyboard', async () => {
  await ingest(server.admin, 'staff', [warcGz(response('http://staff.example/pay', html('Pay')))]);
  const page = await openApp(server.url, server.token);
  async function ask(opener: string, fields: Record<string, string>, submit = opener) {
    await press(button(page, opener));
    const dialog = page.getByRole('dialog');
    for (const [label, value] of Object.entries(fields)) await type(dialog.getByLabel(label), value);
    await press(button(dialog, submit));
    await dialog.waitFor({ state: 'detached' });
  }
  await page.goto('/admin');
  await ask('New user', { 'User name': 'grace' }, 'Save');
  expect(await button(page, 'New user').evaluate((element) => element === document.activeElement)).toBe(true);
  await press(link(page, 'Tokens of grace'));
  await ask('New token', { 'What is it for?': 'Reading room' }, 'Make the token');
  const authorization = `Bearer ${await page.locator('.copyable code').innerText()}`;
  const seen = async () =>
    (await (await fetch(`${server.url}/api/v1/search?q=pay`, { headers: { authorization } })).json()).total;
  expect(await seen()).toBe(0);
  await page.goto('/collections/staff/access');
  await ask('Give access', { 'User name': 'grace' });
  expect(await seen()).toBe(1);
  await ask('Restrict', { 'URL, and all below it': 'staff.example/pay', Reason: 'Personal data' });
  expect(await seen()).toBe(0);
  await press(button(page, /^Lift restriction/));
  await press(button(page.getByRole('dialog'), 'Lift'));
  await page.getByText('Nothing is restricted').waitFor();
  expect(await seen()).toBe(1);
});

test('a view says that it is loading, that the server is away, and recovers', async () => {
  const page = await openApp(server.url);
  const loading = page.getByRole('status', { name: 'Loading' });
  await page.route('**/api/v1/collections?*', (route) => loading.waitFor().then(() => route.abort()));
  await page.goto('/');
  expect(await page.getByRole('alert').innerText()).toContain('The server cannot be reached');
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await link(page, 'The harbour on the web').waitFor();
});
