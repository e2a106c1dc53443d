import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { pathTree } from '../../lib/packages/tree/open.js';
import { fonds, ingest, readCsv, startFonds, tempFile, tempFolder } from '../support/fonds.js';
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

test('an archivist goes from loose files to a SIP, an AIP and a DIP', async () => {
  const { token, client } = await server.signIn('archivist');
  await client.call('createCollection', { name: 'papers', title: 'Pilots’ papers' });
  const minutes = 'The pilots met, and agreed to buy a second cutter.\n';
  const folder = join(tempFolder(), 'Box 1');
  tempFile('1921/minutes #1 100%.txt', minutes, folder);
  tempFile('letter.txt', 'A letter about the fog signal.\n', folder);
  const page = await openApp(server.url, token);
  async function choose(name: string, files: string) {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), press(page.getByLabel(name), 'Space')]);
    await chooser.setFiles(files);
  }
  const pickOption = (label: string, first: string) => press(page.getByLabel(label, { exact: true }), first);
  const isValid = async (path: string) =>
    (await fonds(['package', 'validate', path, '--json', '--home', tempFolder()])).json().valid;

  await page.goto('/collections/papers');
  await press(link(page, 'make a package from loose files'));
  await choose('Choose a folder: Content', folder);
  const dataTransfer = await page.evaluateHandle(() => {
    const carried = new DataTransfer();
    carried.items.add(new File(['Two boxes, from the pilots’ office.'], 'finding aid.txt'));
    return carried;
  });
  await page.getByRole('group', { name: 'Documentation' }).dispatchEvent('drop', { dataTransfer });
  await page.getByText(/^3 files, /).waitFor();
  await type(page.getByLabel('Title'), 'Minutes of the pilots');
  await type(page.getByLabel('Submitted by'), 'Pilots’ Association');
  await pickOption('Then', 'O');
  await press(button(page, 'Create the SIP'));
  const sip = await saved(page, () => press(button(page, 'Download the SIP')));
  const sipFile = tempFile(sip.name, readFileSync(sip.path));
  expect(await isValid(sipFile)).toBe(true);

  await page.goto('/collections/papers/packages/deposit');
  await choose('Choose files: Packages', sipFile);
  await pickOption('What to do', 'ArrowDown');
  await press(button(page, 'Upload and start'));
  await press(link(page, 'Open the package'));
  const [, second, third] = (await client.call('listPackageTasks', {})).entries.map(
    ({ name }) => new RegExp(`^Run the task ${name.replaceAll('-', ' ')}$`, 'i'),
  );
  await press(button(page, second));
  await button(page, third).waitFor();
  await press(button(page, 'Run all remaining tasks'));
  await page.getByText('Stored', { exact: true }).waitFor();

  await press(link(page, 'History'));
  await page.getByRole('cell', { name: 'Ingestion', exact: true }).waitFor();
  await press(link(page, 'Fixity'));
  await press(button(page, 'Check now'));
  await page.getByText('Sound', { exact: true }).first().waitFor();
  await press(link(page, 'Versions'));
  await press(button(page, 'Correct the description'));
  await type(page.getByLabel('Title'), 'Minutes of the pilots, 1921');
  await page.keyboard.press('Enter');
  await heading(page, 'Minutes of the pilots, 1921').waitFor();
  const aip = await saved(page, () => press(button(page, 'Download the AIP, version 2')));
  expect(await isValid(tempFile(aip.name, readFileSync(aip.path)))).toBe(true);

  await press(link(page.getByRole('navigation', { name: 'Package', exact: true }), 'Files'));
  await press(page.locator('summary', { hasText: '1921' }));
  await press(page.getByRole('checkbox', { name: /minutes #1 100%\.txt/ }), 'Space');
  await press(button(page, 'Make a DIP of 1 file'));
  await press(button(page, 'Make it'));
  const dip = await saved(page, () => press(button(page, 'Download the DIP')));
  const dipFile = tempFile(dip.name, readFileSync(dip.path));
  expect(await isValid(dipFile)).toBe(true);
  const tree = await pathTree(dipFile);
  const held = [...tree.files.values()].filter(({ path }) => path.includes('/data/'));
  expect(held.map(({ path }) => path)).toEqual([expect.stringMatching(/Box 1\/1921\/minutes #1 100%\.txt$/)]);
  expect(await text(held[0].stream())).toBe(minutes);
  await tree.close();

  await page.goto('/collections/papers/search?q=fog');
  await press(button(page, 'Make a DIP'));
  await press(button(page, 'Make it'));
  await page.getByText(/^1 file, 31 B$/).waitFor();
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
