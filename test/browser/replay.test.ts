import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { ingest, sharedData, startFonds } from '../support/fonds.js';
import { APP, scriptedSite } from '../support/scripted-site.js';
import { response, warcGz } from '../support/warc.js';

let server: Awaited<ReturnType<typeof startFonds>>;
let browser: Browser;

/** Stands for the live web. It is the browser's proxy, so it hears of every request for a host other than Fonds. */
const escaped: string[] = [];
const outside = createServer((request, answer) => {
  escaped.push(request.url);
  answer.end();
}).on('connect', (request, socket) => {
  escaped.push(request.url);
  socket.destroy();
});
/** Chromium calls its makers whatever a page does. */
const leaks = () =>
  escaped.filter(
    (url) =>
      !/^(?:http:\/\/(?:update|clients2|edgedl)\.[^/]+\/|[\w.-]+\.(?:google|googleapis|gstatic)\.com:443$)/.test(url),
  );

beforeAll(async () => {
  server = await startFonds();
  await once(outside.listen(0, '127.0.0.1'), 'listening');
  browser = await launchBrowser({ args: [`--proxy-server=127.0.0.1:${outside.address().port}`] });
  const crawls = {
    iana: sharedData('web/pywb/iana.warc.gz'),
    crawl: sharedData('web/aut/example.warc.gz'),
    app: scriptedSite(),
  };
  for (const [collection, file] of Object.entries(crawls)) {
    await ingest(server.admin, collection, [file]);
    await server.admin.call('updateCollection', { collection, public: true });
  }
});

afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));

afterAll(async () => {
  await browser?.close();
  outside.close();
});

const poll = (read: () => unknown) => expect.poll(read, { timeout: 30_000 });
const framed = (page: Page) => page.mainFrame().childFrames()[0];
const heading = (page: Page) => page.frameLocator('iframe').locator('h1').first().textContent();
const notes = async (page: Page) =>
  JSON.parse((await page.frameLocator('iframe').locator('#notes').textContent()) || '{}');

async function open(url: string, context = browser) {
  const page = await context.newPage();
  const [requested, failed] = [[], []];
  page.on('response', (answer) => (answer.status() < 400 ? requested : failed).push(answer.url()));
  await page.goto(url.startsWith('/') ? server.contentUrl + url : url);
  return { page, requested, failed };
}

/** Set FONDS_SCREENSHOTS to a folder to see the pages. */
const keepPicture = (page: Page, name: string) =>
  process.env.FONDS_SCREENSHOTS && page.screenshot({ path: join(process.env.FONDS_SCREENSHOTS, `${name}.png`) });

/** Read through the banner's window, since wombat shows the page's own scripts the original addresses. */
const realLinks = (page: Page) =>
  page.evaluate(() => [...frames[0].document.links].map((link) => Element.prototype.getAttribute.call(link, 'href')));

it('replays iana.org with its styles, fonts and images, and keeps its links in time', async () => {
  const { page, requested, failed } = await open('/iana/20140126200624/http://www.iana.org/');
  await keepPicture(page, 'iana');
  expect(await framed(page).evaluate(() => getComputedStyle(document.body).fontFamily)).toContain('Open Sans');
  expect(requested.join()).toMatch(/screen\.css.*iana-logo-homepage\.png/);
  const links = await realLinks(page);
  expect(links.length).toBeGreaterThan(20);
  expect(links.filter((link) => !link.startsWith('/iana/20140126200624mp_/http'))).toEqual([]);
  await framed(page).click('a:has-text("Domain Names")');
  await poll(() => page.url()).toBe(`${server.contentUrl}/iana/20140126200624/http://www.iana.org/domains`);
  await poll(() => page.textContent('#date')).toBe('2014-01-26 20:08:25 UTC');
  await framed(page).waitForLoadState();
  await keepPicture(page, 'iana-domains');
  expect([failed, leaks()]).toEqual([[], []]);
});

it('replays the crawl of 2008', async () => {
  const { page, requested } = await open('/crawl/20080430204826/http://www.archive.org/');
  await keepPicture(page, 'crawl');
  await poll(() => page.title()).toBe('Internet Archive');
  expect(requested.join()).toContain('archive.css');
  expect(
    await framed(page).evaluate(() => [...document.images].filter((image) => image.naturalWidth > 0).length),
  ).toBeGreaterThan(5);
  await framed(page).click('a[href*="/about/about.php"]');
  await poll(() => page.url()).toBe(`${server.contentUrl}/crawl/20080430204826/http://www.archive.org/about/about.php`);
  await framed(page).waitForLoadState();
  await keepPicture(page, 'crawl-about');
  expect(leaks()).toEqual([]);
});

const NOTES = {
  location: `${APP}/`,
  domain: 'app.example',
  year: 2020,
  top: true,
  fetch: 'data of 2020',
  'odd query': 'found',
  post: 'results',
  xhr: '<img id="late" src="/5.png" height="20">',
  image: 3,
  written: 'ran',
  srcdoc: 'ran',
  message: 'https://cdn.example',
  worker: 'helped data of 2020',
  'module worker': 'imported data of 2020',
  module: 'imported app.example',
  'inline module': 'imported',
  'import map': 'mapped',
  'dynamic import': 'late',
};

it('runs a site of scripts as it ran', async () => {
  const { page, failed } = await open(`/app/2020/${APP}/`);
  await poll(() => notes(page)).toEqual(NOTES);
  const widths = () => framed(page).evaluate(() => [...document.images].map((image) => image.naturalWidth));
  await poll(widths).toEqual([3, 5, 5]);
  expect(await framed(page).evaluate(() => getComputedStyle(document.querySelector('h1')).color)).toBe(
    'rgb(0, 0, 128)',
  );
  await keepPicture(page, 'app');
  await framed(page).click('#push');
  await poll(async () => (await notes(page)).pushed).toBe(`${APP}/view/2?a=1;b`);
  await poll(() => page.url()).toBe(`${server.contentUrl}/app/2020/${APP}/view/2?a=1%3bb`);
  expect([failed, leaks()]).toEqual([[], []]);
});

it.each([
  ['#link', 'Next 2020'],
  ['#go', 'Next 2020'],
  ['#top', 'Next 2020'],
  ['#vote', 'Thanks'],
])('stays in time on a click of %s', async (control, title) => {
  const { page } = await open(`/app/2020/${APP}/`);
  await framed(page).click(control);
  await poll(() => heading(page)).toBe(title);
});

it('steps through time by the banner', async () => {
  const { page } = await open(`/app/2020mp_/${APP}/next`);
  await page.click('#next[href]');
  await poll(() => heading(page)).toBe('Next 2024');
  await page.click('#previous[href]');
  await poll(() => heading(page)).toBe('Next 2020');
  await page.click('#all');
  await poll(() => page.locator('li').count()).toBe(2);
  await keepPicture(page, 'calendar');
  await page.goto(`${server.contentUrl}/app/2020/${APP}/nest`);
  await keepPicture(page, 'missing');
  await page.click('text=Next 2020');
  await poll(() => heading(page)).toBe('Next 2020');
});

it('replays a private collection by its link', async () => {
  await ingest(server.admin, 'mine', [scriptedSite()]);
  const { page } = await open(
    (await server.admin.call('replayLink', { collection: 'mine', url: `${APP}/`, at: '2020' })).url,
  );
  expect(page.url()).toMatch(/^http:\/\/mine\.localhost:\d+\/mine\/20201231235959\/https:\/\/app\.example\/$/);
  await poll(() => notes(page)).toEqual(NOTES);
});

it('confines a script that gets round the rewriting', async () => {
  await ingest(server.admin, 'secret', [warcGz(response('http://s.example/', '<h1>secret words</h1>'))]);
  const context = await browser.newContext();
  const secret = await open(
    (await server.admin.call('replayLink', { collection: 'secret', url: 's.example/' })).url,
    context,
  );
  expect(await heading(secret.page)).toBe('secret words');
  const secretUrl = secret.page.url().replace(/(\d)\/http/, '$1id_/http');
  const [health, live] = [`${server.url}/api/v1/health`, 'http://live.example/'];
  const healthCalls = () => server.log().split('/api/v1/health').length;
  const before = healthCalls();

  const { page } = await open(`/app/2020/${APP}/next`, context);
  // Native functions from the banner's window, which is of the same origin, still act under the page's policy.
  const reached = await framed(page).evaluate(
    (urls) =>
      Promise.all(
        urls.map((url) =>
          top.fetch.call(window, url, { credentials: 'include', mode: 'no-cors' }).then(
            ({ ok, type }) => ok || type === 'opaque',
            () => false,
          ),
        ),
      ),
    [
      `${server.contentUrl}/app/2020id_/${APP}/next`,
      secretUrl,
      secretUrl.replace('secret.localhost', '127.0.0.1'),
      health,
      live,
    ],
  );
  expect(reached).toEqual([true, false, false, false, false]);
  const [popup] = await Promise.all([
    context.waitForEvent('page'),
    page.evaluate((url) => void Object.assign(window, { opened: open(url) }), secretUrl),
  ]);
  await popup.waitForLoadState();
  await expect(page.evaluate(() => window.opened.document.body.textContent)).rejects.toThrow();
  await framed(page).evaluate((url) => {
    top.location.href = url;
  }, live);
  await poll(() => heading(page)).toBe('Not in this collection');
  await framed(page).evaluate((url) => {
    location.href = url;
  }, live);
  await poll(() => framed(page).url()).toContain('chrome-error');
  expect([healthCalls(), leaks()]).toEqual([before, []]);
});
