import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import type { Client } from '../../lib/api/client.js';
import { launchBrowser } from '../support/browser.js';
import { ingest } from '../support/fonds.js';

export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 360, height: 740 };

let browser: Browser;
const faults: string[] = [];

beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());
afterEach(() => expect(faults.splice(0)).toEqual([]));

/**
 * A new browser profile, signed in if there is a token. The test fails if a script throws, if the policy blocks
 * anything, or if the app asks another host than loopback for anything.
 */
export async function openApp(url: string, token?: string, options: BrowserContextOptions = {}) {
  const session = [{ name: 'fonds.session', value: JSON.stringify({ token }) }];
  const context = await browser.newContext({
    baseURL: url,
    viewport: DESKTOP,
    storageState: { cookies: [], origins: token ? [{ origin: url, localStorage: session }] : [] },
    ...options,
  });
  context.setDefaultTimeout(60_000);
  context.on('weberror', (error) => faults.push(String(error.error().stack)));
  context.on('console', (message) => {
    if (message.page()?.url().startsWith(url) && /Content.Security.Policy|Trusted/i.test(message.text()))
      faults.push(message.text());
  });
  context.on('request', (request) => {
    if (!/^(?:blob:)?http:\/\/(?:127\.0\.0\.1|(?:[\w-]+\.)?localhost):/.test(request.url())) faults.push(request.url());
  });
  return context.newPage();
}

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });
export const link = (within: Page | Locator, name: string | RegExp) => within.getByRole('link', { name, exact: true });
export const heading = (page: Page, name: string | RegExp) => page.getByRole('heading', { name, exact: true });

/** Reaches a control with the Tab key alone, as someone without a mouse does. */
export async function tabTo(target: Locator) {
  const { keyboard } = target.page();
  await target.waitFor();
  // Keys are sent in bursts, so the page drops those that come once the control has the focus.
  const walk = await target.evaluateHandle((element) => {
    const isThere = () => element === document.activeElement;
    const hold = (event: KeyboardEvent) => isThere() && event.preventDefault();
    addEventListener('keydown', hold, true);
    const isBehind = element.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING;
    return { isBehind, isThere, end: () => removeEventListener('keydown', hold, true) };
  });
  if (await walk.evaluate(({ isBehind }) => isBehind)) await keyboard.down('Shift');
  for (let bursts = 0; !(await walk.evaluate(({ isThere }) => isThere())); bursts++) {
    if (bursts === 30) throw new Error(`The Tab key does not reach ${target}`);
    await Promise.all(Array.from({ length: 8 }, () => keyboard.down('Tab')));
  }
  await Promise.all([keyboard.up('Tab'), keyboard.up('Shift'), walk.evaluate(({ end }) => end())]);
}

export async function press(target: Locator, key = 'Enter') {
  await tabTo(target);
  await target.page().keyboard.press(key);
}

export async function type(target: Locator, text: string) {
  await press(target, 'Control+a');
  await target.page().keyboard.insertText(text);
}

export async function saved(page: Page, start: () => Promise<unknown>) {
  const [download] = await Promise.all([page.waitForEvent('download'), start()]);
  return { name: download.suggestedFilename(), path: await download.path() };
}

export const EXAMPLE_CRAWL = readdirSync('examples/crawl').map((name) => join('examples/crawl', name));

/** The example crawl, as the public collection `harbour`. */
export async function addHarbour(admin: Client) {
  await admin.call('createCollection', {
    name: 'harbour',
    title: 'The harbour on the web',
    description: 'The sites of a port town, crawled in 2004, 2014 and 2024.',
    public: true,
  });
  return ingest(admin, 'harbour', EXAMPLE_CRAWL);
}
