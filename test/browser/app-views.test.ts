import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { tarOf } from '../support/containers.js';
import { ingest, startFonds, tempFile } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';
import { addHarbour, button, DESKTOP, openApp, PHONE } from './app-support.js';

// With FONDS_SCREENSHOTS set to a folder, a picture of each view is left there.
const SCREENSHOTS = process.env.FONDS_SCREENSHOTS;

/** Fails for each file that lacks the word. */
const TOOLSPEC = `<tool name="words" schemaVersion="1.0"><operations><operation name="count">
  <command>grep -c harbour \${input} || { echo "No harbour here" >&amp;2; exit 3; }</command>
  <inputs><input name="input" required="true"/></inputs></operation></operations></tool>`;

const BROKEN_BAG = tarOf({
  'bag/bagit.txt': 'BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n',
  'bag/manifest-sha256.txt': `${'0'.repeat(64)}  data/letter.txt\n`,
  'bag/data/letter.txt': 'Dear Sir',
});

let server: Awaited<ReturnType<typeof startFonds>>;
let [signedIn, visitor]: Page[] = [];
const ids: Record<string, string> = {};

beforeAll(async () => {
  server = await startFonds();
  const { admin } = server;
  await addHarbour(admin);
  await admin.call('createCollection', { name: 'empty', title: 'Parish newsletters' });
  await admin.call('createCollection', { name: 'papers', title: 'Harbour board papers' });
  const crawl = warcGz(response('http://board.example/', html('Board')), response('http://board.example/a', html('A')));
  ids.damaged = (await ingest(admin, 'papers', [crawl.subarray(0, -30)])).id;
  await server.signIn('ada');
  await admin.call('setGrant', { collection: 'papers', user: 'ada', role: 'reader' });
  await admin.call('addRestriction', {
    collection: 'papers',
    urlPrefix: 'http://board.example/staff',
    reason: 'Personal data',
  });
  const run = async (name: string, started: Promise<{ id: string }>) => {
    const job = await admin.wait((await started).id);
    ids[name] = job.id;
  };
  const collection = 'harbour';
  await admin.call('registerToolspec', { tool: 'words' }, Buffer.from(TOOLSPEC));
  await admin.call('createSubCollection', {
    name: 'ferries',
    title: 'Ferries',
    from: [collection],
    q: 'ferries',
    since: '2010',
  });
  const papers = { collection: 'papers' };
  const sipOf = async (title: string, options: object) => {
    const names = ['Minutes/1921.txt', 'Minutes/1922.txt', 'Letters/To the harbour master.txt'];
    const files = names.map(async (path) => ({
      path,
      file: await admin.offer('papers', tempFile('a.txt', `${title}: the pilots met. ${path}`)),
    }));
    const description = { title, creator: ['Harbour board'], date: '1921 to 1922' };
    return admin.call('createSip', {
      ...papers,
      description,
      submitter: 'Town archive',
      files: await Promise.all(files),
      ...options,
    });
  };
  const loose = await admin.offer('papers', tempFile('accounts.tar', tarOf({ 'dredging.txt': 'Accounts' })));
  const bag = await admin.offer('papers', tempFile('bag.tar', BROKEN_BAG));
  await Promise.all([
    run('aip', sipOf('Minutes of the board', { ingest: true })),
    run('steps', admin.call('depositPackage', { ...papers, file: loose, until: 'scan' })),
    run('sip', sipOf('Plans', {})),
    run('validation', admin.call('validatePackage', { ...papers, file: bag })).then(() =>
      run('refusal', admin.call('depositPackage', { ...papers, file: bag })),
    ),
    run(
      'derive',
      admin.call('derive', { collection, datasets: ['domain-frequency', 'web-graph', 'image-information'] }),
    ),
    run('export', admin.call('exportCollection', { collection, format: 'wacz' })),
    run('tool', admin.call('runTool', { collection, tool: 'words', q: 'year:2004' })),
    run('profile', admin.call('startProfile', { collection })),
    run('mine', admin.call('mine', { collection })),
  ]);
  for (const { id, state } of (await admin.call('listPackages', papers)).entries) ids[state] = id;
  await run('audit', admin.call('auditFixity', papers));
  const [hit] = (await admin.call('search', { collection: 'harbour', q: 'harbour', group: true })).hits;
  [ids.item, ids.url] = [hit.id, encodeURIComponent(hit.url)];
  [signedIn, visitor] = [await openApp(server.url, server.token), await openApp(server.url)];
});

/** Each view: its address, a text that shows that it has loaded, and perhaps a button to press first. */
type View = [address: string, text: string | RegExp, button?: string];

async function inspect(page: Page, name: string, [address, text, opener]: View) {
  await page.setViewportSize(DESKTOP);
  if (page.url() === 'about:blank') await page.goto('/nowhere').then(() => page.evaluate(axe.source));
  // Moving within the app spares loading it, and axe, for every view.
  const go = (to: string) =>
    page.evaluate((url) => {
      history.pushState(null, '', url);
      dispatchEvent(new PopStateEvent('popstate'));
      scrollTo(0, 0);
    }, to);
  await go('/nowhere');
  await page.getByText('Page not found').waitFor();
  await go(address.replace(/\{(\w+)\}/g, (_, id) => ids[id]));
  if (opener) await button(page, opener).first().click();
  await page.getByRole('main').getByText(text).filter({ visible: true }).first().waitFor();
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  for (const viewport of [DESKTOP, PHONE]) {
    await page.setViewportSize(viewport);
    // Colours are the same at both widths, and are the slowest to check.
    const options = { resultTypes: ['violations'], rules: { 'color-contrast': { enabled: viewport === DESKTOP } } };
    const { violations } = await page.evaluate((options) => window.axe.run(options), options);
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    expect.soft(found, `${name} at ${viewport.width}`).toEqual([]);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect.soft(overflow, `${name} at ${viewport.width} scrolls sideways`).toBeLessThanOrEqual(0);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}-${viewport.width}.png`, fullPage: !opener });
  }
}

const SIGNED_IN: Record<string, View> = {
  collections: ['/', /\d items, /],
  'new-collection': ['/', 'Short name', 'New collection'],
  overview: ['/collections/harbour', 'text/html'],
  'overview-empty': ['/collections/empty', 'Nothing here yet'],
  search: ['/collections/harbour/search?q=harbour&filter=status%3D200', 'English'],
  'search-empty': ['/collections/harbour/search?q=zeppelin', 'Nothing was found'],
  'search-error': ['/collections/harbour/search?filter=colour%3Dred', 'There is no field'],
  'search-all': ['/search', 'English'],
  'captures-start': ['/collections/harbour/captures', 'Pages to start from'],
  captures: ['/collections/harbour/captures?url={url}', 'December'],
  item: ['/collections/harbour/items/{item}', 'Digest'],
  map: ['/collections/harbour/search?view=map', 'Natural Earth'],
  'map-empty': ['/collections/papers/search?view=map', 'No places are known'],
  'save-search': ['/collections/harbour/search?q=ferries', 'Short name', 'Save as a sub-collection'],
  'new-sub-collection': ['/', 'Several make a union', 'New sub-collection'],
  'sub-collection': ['/collections/ferries', 'Selected from'],
  catalogue: ['/collections/harbour/datasets', 'Full run of'],
  'dataset-bars': ['/collections/harbour/datasets/domain-frequency', 'Most frequent'],
  'dataset-network': ['/collections/harbour/datasets/web-graph', 'Save as an image'],
  'dataset-formats': ['/collections/harbour/datasets/image-information', /^Formats$/],
  'dataset-options': ['/collections/harbour/datasets/domain-graph', 'Format of tables', 'Options'],
  export: ['/jobs/{export}', 'SHA-256'],
  tools: ['/collections/harbour/tools', 'Tool and operation'],
  'tool-run': ['/jobs/{tool}', 'No harbour here'],
  profile: ['/collections/harbour/tools/profile', 'Where sources disagree'],
  mining: ['/collections/harbour/tools/mining', 'No models yet'],
  toolspecs: ['/admin/tools', 'Withdraw'],
  packages: ['/collections/papers/packages', 'Paused'],
  'packages-empty': ['/collections/empty/packages', 'No packages here'],
  'sip-creator': ['/collections/papers/packages/new', 'Describe the package'],
  deposit: ['/collections/papers/packages/deposit', 'What to do'],
  'package-files': ['/collections/papers/packages/{stored}', 'Letters'],
  'package-history': ['/collections/papers/packages/{stored}?show=history', 'Ingestion'],
  'package-versions': ['/collections/papers/packages/{stored}?show=versions', 'As ingested'],
  'package-fixity': ['/collections/papers/packages/{stored}?show=fixity', 'Sound'],
  'package-tasks': ['/collections/papers/packages/{paused}', 'Undo'],
  'package-refused': ['/collections/papers/packages/{refused}', 'Findings'],
  'package-job': ['/jobs/{aip}', 'Open the package'],
  'package-search': ['/collections/papers/search?q=pilots&each=yes', 'Make a DIP'],
  'made-sip': ['/jobs/{sip}', 'The SIP is ready'],
  validation: ['/jobs/{validation}', 'Not valid'],
  fixity: ['/collections/papers/packages/fixity', 'Sound'],
  'ingest-rules': ['/collections/papers/packages/rules', 'No migration rules'],
  files: ['/collections/harbour/files', 'harbour-2004.warc'],
  access: ['/collections/papers/access', 'Personal data'],
  'new-restriction': ['/collections/papers/access', 'Captured from', 'Restrict'],
  settings: ['/collections/harbour/settings', 'Ownership'],
  jobs: ['/jobs', 'Done'],
  job: ['/jobs/{damaged}', 'Added'],
  users: ['/admin', 'ada'],
  queues: ['/admin/queues', 'Idle'],
  'global-restrictions': ['/admin/restrictions', 'Nothing is restricted'],
  log: ['/admin/log', 'harbour'],
  'admin-settings': ['/admin/settings', 'Requests a minute'],
  account: ['/account', 'When revoked'],
};

const VISITING: Record<string, View> = {
  visitor: ['/', /\d items, /],
  'sign-in': ['/sign-in', 'API token'],
  setup: ['/sign-in#setup=code', 'first administrator'],
  closed: ['/collections/papers', 'if you have been given access'],
  'not-found': ['/nowhere', 'There is nothing at this address'],
};

test.for(Object.entries(SIGNED_IN))('%s passes axe and fits a phone', async ([name, view]) => {
  await inspect(signedIn, name, view);
});

test.for(Object.entries(VISITING))('%s passes axe and fits a phone, for a visitor', async ([name, view]) => {
  await inspect(visitor, name, view);
});

test('the dark scheme passes axe', async () => {
  await inspect(await openApp(server.url, server.token, { colorScheme: 'dark' }), 'dark', SIGNED_IN.search);
});
