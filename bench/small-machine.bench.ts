import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { httpClient } from '../lib/api/http-client.js';
import { launchBrowser } from '../test/support/browser.js';
import { throughProxy } from '../test/support/proxy.js';
import { FONDS, measure, percentile, report } from './measure.js';
import {
  get,
  type IndexRow,
  indexRows,
  newFolder,
  peakMegabytes,
  type Running,
  runFonds,
  serveFonds,
  startFonds,
  stopServers,
  webData,
} from './replay-servers.js';

const ONE_CORE = ['taskset', '-c', '0'];
const ONE_WORKER = ['--workers', '1'];
const MEMORY_TARGET = 256;

/** The same pages in every run. */
function randomPages(rows: IndexRow[], count: number): IndexRow[] {
  let state = 1;
  return Array.from({ length: count }, () => {
    state = (state * 48_271) % 2_147_483_647;
    return rows[state % rows.length] as IndexRow;
  });
}

async function pageLoads(server: Running, pages: IndexRow[]): Promise<void> {
  const browser = await launchBrowser();
  const tab = await browser.newPage();
  const times: number[] = [];
  for (const { timestamp, url } of pages) {
    const start = performance.now();
    await tab.goto(`${server.url}/main/${timestamp}/${url}`);
    times.push((performance.now() - start) / 1000);
  }
  await browser.close();
  report(
    `page load in Chromium, mean of ${pages.length} (Warcbase: 2.1)`,
    times.reduce((sum, each) => sum + each) / times.length,
    's',
  );
  report('page load in Chromium, 95th percentile', percentile(times, 0.95), 's');
}

/** Records real pages, served from loopback, and then times how soon a new one can be found and replayed. */
async function recording(home: string, server: Running & { api: string }, bodies: Buffer[]): Promise<void> {
  const site = createServer(({ url = '' }, answer) =>
    answer.setHeader('content-type', 'text/html').end(bodies[Number(url.slice(1))] ?? `<p>${url.slice(1)}`),
  ).listen(0, '127.0.0.1');
  await once(site, 'listening');
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
  const recorder = await startFonds(['record', '-c', 'main', '--home', home, '--port', '0'], ONE_CORE);
  const client = httpClient(server.api);
  async function secondsUntilFound(word: string): Promise<number> {
    await throughProxy(recorder.proxy, `${origin}/${word}`);
    const start = performance.now();
    while ((await client.call('search', { collection: 'main', q: word })).total === 0) await sleep(100);
    if ((await get(`${server.url}/main/2100mp_/${origin}/${word}`)).status !== 200)
      throw new Error('It is not replayed.');
    return (performance.now() - start) / 1000;
  }
  const start = performance.now();
  for (const index of bodies.keys()) await throughProxy(recorder.proxy, `${origin}/${index}`);
  const waits = [await secondsUntilFound('afterburst')];
  report(
    `recording: ${bodies.length} real pages, until searchable`,
    (bodies.length * 1000) / (performance.now() - start),
    'a second',
  );
  for (const word of ['quokkaone', 'quokkatwo', 'quokkathree']) waits.push(await secondsUntilFound(word));
  report('recording: longest wait to find and replay a page', Math.max(...waits), 's', 5);
  report('recording: peak memory', peakMegabytes(recorder), 'MB', MEMORY_TARGET);
  site.close();
}

/** Fonds on one core with one worker. The Warcbase paper's figures are of a Raspberry Pi, which is far slower. */
export default async function run(): Promise<void> {
  const home = newFolder();
  const pinned = (...args: string[]) => measure([...ONE_CORE, ...FONDS, '--home', home, ...ONE_WORKER, ...args]);
  const ingest = pinned('ingest', '-c', 'main', ...['pywb/iana.warc.gz', 'aut/example.warc.gz', 'pages'].map(webData));
  const { total } = JSON.parse(runFonds(home, 'search', '-c', 'main', '*', '--json'));
  report(`ingest of ${total} captures with full text (Warcbase: 17.3)`, total / ingest.wall, 'a second');
  report('ingest: peak memory', ingest.megabytes, 'MB', MEMORY_TARGET);
  report(
    'search: peak memory',
    pinned('search', '-c', 'main', 'the', '--facet', 'domain').megabytes,
    'MB',
    MEMORY_TARGET,
  );

  runFonds(home, 'collection', 'set', 'main', '--public');
  const server = await serveFonds(home, ONE_WORKER, ONE_CORE);
  const pagesOf = async (domains: string[]) =>
    (
      await Promise.all(
        domains.map((domain) => indexRows(server, `url=*.${domain}&filter==status:200&filter==mime:text/html`)),
      )
    ).flat();
  // These two crawls have their pages' styles and images.
  await pageLoads(server, randomPages(await pagesOf(['iana.org', 'archive.org']), 100));
  const bodies: Buffer[] = [];
  for (const { timestamp, url } of await pagesOf(['de', 'com', 'org'])) {
    await get(`${server.url}/main/${timestamp}mp_/${url}`);
    bodies.push((await get(`${server.url}/main/${timestamp}dl_/${url}`)).body);
  }
  report(`replay of these and ${bodies.length} more pages: peak memory`, peakMegabytes(server), 'MB', MEMORY_TARGET);
  await recording(home, server, bodies);
  stopServers();
}
