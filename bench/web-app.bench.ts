import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { launchBrowser } from '../test/support/browser.js';
import { FONDS, measure, percentile, report, scratch } from './measure.js';
import { startServer, timed } from './server.js';

const ROWS = 10_000;

function capture(index: number): string {
  const block = `HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<title>Tide ${Math.floor(index / 100)}</title>High water`;
  const date = new Date(Date.UTC(2020, 0, 1) + index * 1_800_000).toISOString();
  return `WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: ${date}\r\nWARC-Target-URI: http://tides.example/\r\nContent-Length: ${block.length}\r\n\r\n${block}\r\n\r\n`;
}

/** The weight of the first view, and lists of 10,000 rows, in Chromium. Each time ends when the result is on the screen. */
export default async function run(): Promise<void> {
  const [home, crawl] = [join(scratch, 'app'), join(scratch, 'tides.warc')];
  writeFileSync(crawl, Array.from({ length: ROWS }, (_, index) => capture(index)).join(''));
  measure([...FONDS, 'ingest', '--home', home, '-c', 'tides', crawl]);
  const server = await startServer(home);
  const { token } = await server.signIn('bench', true).call('createToken', { name: 'browser' });
  const browser = await launchBrowser();
  const page = await browser.newPage({ baseURL: server.url });
  await page.addInitScript(`sessionStorage['fonds.session'] = '${JSON.stringify({ token })}'`);

  // Playwright's own waiting backs off to half a second; this looks at every frame.
  const shows = (text: string) =>
    page.evaluate(`new Promise(function look(done, fail, frames = 3600) {
      if (document.querySelector('main')?.textContent.includes(${JSON.stringify(text)})) done();
      else if (frames === 0) fail(new Error('The text did not appear'));
      else requestAnimationFrame(() => look(done, fail, frames - 1));
    })`);
  const until = (text: string, act: () => Promise<unknown>) => timed(() => act().then(() => shows(text)));
  async function turning(next: Locator, size: number): Promise<number> {
    const times: number[] = [];
    for (let turn = 1; turn <= 15; turn++)
      times.push(await until(`${turn * size + 1} to ${(turn + 1) * size}`, () => next.dispatchEvent('click')));
    return percentile(times, 0.5);
  }
  const next = page.locator('.pager button:last-child');

  try {
    report('first view, with an empty cache', await until('10,000 items', () => page.goto('/')), 'ms');
    const scripts = await page.evaluate<number[]>(
      "performance.getEntriesByType('resource').flatMap((each) => each.name.endsWith('.js') ? each.encodedBodySize : [])",
    );
    report('its script, gzipped', scripts.reduce((sum, size) => sum + size) / 1000, 'kB', 200);

    const captures = () => page.goto('/collections/tides/captures?url=http://tides.example/');
    report('10,000 captures of a URL: all on the calendar', await until('10,000 captures', captures), 'ms');
    report('  next page, median', await turning(next, 50), 'ms');

    const search = () => page.goto('/collections/tides/search?q=water&each=yes');
    report('10,000 search results: first page', await until('1 to 20', search), 'ms');
    report('  next page, median', await turning(next, 20), 'ms');

    await page.goto('/collections/tides/files');
    await shows('tides.warc');
    await page.evaluate(`window.picked = new DataTransfer();
      for (let index = 0; index < ${ROWS}; index++) picked.items.add(new File(['x'], 'scan-' + index + '.tif'));`);
    const pick = `const input = document.querySelector('[type=file]');
      input.files = picked.files; input.dispatchEvent(new Event('change'))`;
    report('10,000 files to upload: listed', await until('1 to 10 of 10,000', () => page.evaluate(pick)), 'ms');
    report('  filtered', await until('scan-9999.tif', () => page.locator('.filter').fill('9999')), 'ms');
  } finally {
    await browser.close();
    await server.stop();
  }
}
