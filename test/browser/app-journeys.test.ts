import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { ingest, readCsv, startFonds } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';
import { addHarbour, button, heading, link, openApp, PHONE, press, saved, type } from './app-support.js';

// Every journey is made with the keyboard alone.

let server: Awaited<ReturnType<typeof startFonds>>;

beforeAll(async () => {
  server = await startFonds();
  await addHarbour(server.admin);
  await server.admin.call('createCollection', { name: 'board', title: 'Board intranet' });
  await ingest(server.admin, 'board', [
    warcGz(response('http://board.example/', html('Dredging', 'Lighthouse lease'))),
  ]);
});

test('a researcher goes from a search to a sub-collection, an example and a downloaded dataset', async () => {
  const { token, client } = await server.signIn('historian');
  const page = await openApp(server.url, token);
  await page.goto('/');
  await press(link(page, 'The harbour on the web'));
  await press(link(page.getByRole('navigation', { name: 'Collection' }), 'Search'));
  await type(page.getByRole('searchbox'), 'logbooks');
  await page.keyboard.press('Enter');
  await page.locator('mark').first().waitFor();
  await press(page.getByRole('checkbox', { name: 'maritime-museum.example' }), 'Space');
  await link(page, /^Remove the filter Domain/).waitFor();

  await press(button(page, 'Save as a sub-collection'));
  await type(page.getByLabel('Title'), 'Logbooks');
  await type(page.getByLabel('Short name'), 'logbooks');
  await page.keyboard.press('Enter');
  await heading(page, 'Logbooks').waitFor();
  await page.getByText('domain=maritime-museum.example').waitFor();

  await press(link(page, 'Datasets'));
  const { title } = (await client.call('listDatasets', {})).entries.find(({ id }) => id === 'web-pages');
  await press(button(page, `Run an example of ${title}`));
  const preview = page.getByRole('region', { name: 'Preview' });
  expect(await preview.innerText()).toContain('maritime-museum.example');
  await page.getByText('This example was made from a small sample').waitFor();

  await press(button(page, 'Run in full'));
  await link(page, /^Full run of/)
    .first()
    .waitFor();
  const { name, path } = await saved(page, () => press(button(page, 'Download web-pages.csv.gz')));
  expect(name).toBe('web-pages.csv.gz');
  const { hits } = await client.call('search', { collection: 'logbooks' });
  expect(hits.length).toBeGreaterThan(1);
  const urlsOf = (rows: { url: string }[]) => rows.map(({ url }) => url).sort();
  expect(urlsOf(readCsv(path).rows)).toEqual(urlsOf(hits));
  expect(await page.locator('.copyable code').first().innerText()).toMatch(
    /^fonds derive web-pages -c logbooks --out /,
  );

  await page.goto('/collections/logbooks/search');
  await press(button(page, 'Export'));
  await press(button(page.getByRole('dialog'), 'Export'));
  const exported = await saved(page, () => press(button(page, /^Download .*\.warc\.gz$/)));
  expect(gunzipSync(readFileSync(exported.path)).toString()).toContain('http://maritime-museum.example/logbooks');
});

test('a network zooms, and is saved as a large image', async () => {
  const job = await server.admin.call('derive', { collection: 'harbour', datasets: ['web-graph'] });
  const page = await openApp(server.url, server.token);
  await page.goto(`/collections/harbour/datasets/web-graph?job=${job.id}`);
  const drawing = () => page.locator('canvas').evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  await press(button(page, 'Show all'));
  const whole = await drawing();
  await press(button(page, 'Zoom in'));
  await expect.poll(drawing).not.toBe(whole);
  const near = await drawing();
  await press(page.getByRole('img', { name: /^A network of/ }), 'ArrowLeft');
  await expect.poll(drawing).not.toBe(near);
  const { name, path } = await saved(page, () => press(button(page, 'Save as an image')));
  expect([name, readFileSync(path).readUInt32BE(16)]).toEqual(['web-graph.png', 6000]);
});

test('a visitor on a phone replays a public page, and cannot see a private one', async () => {
  const page = await openApp(server.url, undefined, { viewport: PHONE });
  await page.goto('/');
  await link(page, 'The harbour on the web').waitFor();
  expect(await page.getByRole('main').innerText()).not.toMatch(/board/i);
  await press(link(page, 'Search'));
  await type(page.getByRole('searchbox'), 'dredging');
  await page.keyboard.press('Enter');
  await page.getByText('Nothing was found').waitFor();
  await type(page.getByRole('searchbox'), 'title:"Example Harbour"');
  await page.keyboard.press('Enter');
  await press(link(page, '3 matching captures'));
  await press(link(page, /^2004: /));
  await press(link(page, /^1 Jun 2004: /));
  await page.frameLocator('iframe').getByText('the lighthouse is still kept by hand').waitFor();
  expect(page.url()).toMatch(`${server.contentUrl}/harbour/20040601`);
  await page.goBack();
  await heading(page, 'Captures in 2004').waitFor();

  const privatePage = '/collections/board/replay?url=http://board.example/';
  for (const address of ['/collections/board', '/collections/no-such', privatePage]) {
    await page.goto(address);
    expect(await page.getByRole('alert').innerText()).toMatch(/^There is no such collection/);
  }
  const refused = await page.goto(`${server.contentUrl}/board/2020/http://board.example/`);
  expect(refused.status()).toBe(404);
  expect(page.frames()).toHaveLength(1);

  const owner = await openApp(server.url, server.token);
  await owner.goto(privatePage);
  await owner.frameLocator('iframe').getByText('Lighthouse lease').waitFor();
  const replayed = owner.url();
  expect(new URL(replayed).hostname).toBe('board.localhost');
  expect((await page.goto(replayed)).ok()).toBe(false);
  expect(page.frames()).toHaveLength(1);
});
