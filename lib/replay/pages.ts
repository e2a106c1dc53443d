import { escapeUTF8 as text } from 'entities/escape';
import type { Item } from '../archive/item.js';
import { timestampOf } from '../formats/dates.js';
import { type Address, replayPath } from './address.js';
import type { Site } from './rewrite/document.js';

// The pages that Fonds itself shows on the content origin.

/** No inline script runs in them, and the frame cannot be led to another origin. */
export const OWN_POLICY = "default-src 'self'; frame-src 'self' blob: data:; form-action 'self'; base-uri 'none'";

const shell = ({ assets }: Site, title: string, body: string, kind = 'notice') =>
  `<!doctype html><html lang="en" class="${kind}"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${text(title)}</title><link rel="icon" href="data:,"><link rel="stylesheet" href="${assets}style.css">\n${body}`;

export const shownDate = (date: string) => `${date.slice(0, 10)} ${date.slice(11, 19)} UTC`;

const link = ({ root }: Site, address: Address, label: string) =>
  `<a href="${text(replayPath(root, address))}">${text(label)}</a>`;

const captureLink = (site: Site, { date, url }: Item, label: string) =>
  link(site, { timestamp: timestampOf(date), modifier: '', url }, label);

/** The banner, over a frame that holds the page. browser/frame.js keeps it up to date. */
export function framePage(site: Site, collection: string, address: Address, item: Item): string {
  const step = (id: string, label: string, sign: string) =>
    `<a id="${id}" role="link" aria-disabled="true" aria-label="${label}" title="${label}">${sign}</a>`;
  const body = `<header data-root="${site.root}">
<b>${text(collection)}</b><span id="url">${text(item.url)}</span>
<nav aria-label="Captures of this page">${step('first', 'First capture', '«')}${step('previous', 'Earlier capture', '‹ Earlier')}
<time id="date" aria-live="polite" datetime="${item.date}">${shownDate(item.date)}</time>
${step('next', 'Later capture', 'Later ›')}${step('last', 'Last capture', '»')}
<a id="all" href="${text(replayPath(site.root, { ...address, timestamp: '*' }))}">All captures</a></nav></header>
<iframe title="The archived page" allow="autoplay; fullscreen" src="${text(replayPath(site.root, { ...address, modifier: 'mp_' }))}"></iframe>
<script src="${site.assets}frame.js"></script>`;
  return shell(site, item.title || item.url, body, 'framed');
}

export const noticePage = (site: Site, title: string, message: string, more = ''): string =>
  shell(site, title, `<base target="_top"><main><h1>${text(title)}</h1><p>${text(message)}</p>${more}</main>`);

export function missingPage(
  site: Site,
  url: string,
  offers: Item[],
  cause = 'The collection has no capture of this address.',
): string {
  const entries = offers.map(
    (item) =>
      `<li>${captureLink(site, item, item.title || item.url)}<small>${text(item.url)}, ${shownDate(item.date)}</small></li>`,
  );
  const nearest = offers.length > 0 ? `<h2>The nearest pages that it has</h2><ul>${entries.join('')}</ul>` : '';
  return noticePage(site, 'Not in this collection', cause, `<p><code>${text(url)}</code></p>${nearest}`);
}

/** The captures of a URL by year or, with `isPrefix`, of all URLs that begin alike. `next` leads to more. */
export function calendarPage(site: Site, url: string, captures: Item[], isPrefix: boolean, next?: string): string {
  const groups = new Map<string, string[]>();
  for (const [index, item] of captures.entries()) {
    const before = captures[index - 1];
    const isSame = before?.key === item.key && item.digest !== undefined && before.digest === item.digest;
    const note = item.redirect
      ? 'redirect'
      : (item.status ?? 200) >= 400
        ? `error ${item.status}`
        : isSame
          ? 'unchanged'
          : '';
    const heading = isPrefix ? item.url : item.date.slice(0, 4);
    if (!groups.has(heading)) groups.set(heading, []);
    groups.get(heading)?.push(`<li>${captureLink(site, item, shownDate(item.date))} <small>${note}</small></li>`);
  }
  const lists = [...groups].map(
    ([heading, entries]) => `<h2>${text(heading)}</h2><ul class="dates">${entries.join('')}</ul>`,
  );
  return noticePage(
    site,
    'Captures',
    url,
    `${lists.join('')}${next ? `<p><a href="${text(next)}">More captures</a></p>` : ''}`,
  );
}
