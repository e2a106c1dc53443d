import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eld } from 'eld/medium';
import { expect, it } from 'vitest';
import { encodingOfDocument, toUtf8 } from '../../lib/formats/charset.js';
import { readPage } from '../../lib/formats/html/page.js';
import { parseResponseHead } from '../../lib/formats/http.js';
import { detectLanguage } from '../../lib/formats/language.js';
import { LinkResolver } from '../../lib/formats/url.js';
import { sharedData } from '../support/fonds.js';
import { comparable, referencePage } from '../support/page-reference.js';
import { readAll } from '../support/records.js';

const folder = sharedData('web/pages');
const pages: { url: string; html: Buffer }[] = [];
for (const name of readdirSync(folder)) {
  for (const { type, url, block } of (await readAll(readFileSync(join(folder, name)))).records) {
    const body = type === 'response' && block.subarray(parseResponseHead(block).length);
    if (body) pages.push({ url, html: await toUtf8(body, await encodingOfDocument(body, undefined, true)) });
  }
}

it('finds the links, images and text that parse5 finds, on every page', () => {
  expect(pages).toHaveLength(477);
  for (const { url, html } of pages) {
    const [ours, theirs] = [comparable(readPage(html)), referencePage(html.toString())];
    expect(ours.links, url).toEqual(theirs.links);
    expect(ours.images, url).toEqual(theirs.images);
    expect(ours.text === theirs.text ? '' : ours.text, url).toBe(ours.text === theirs.text ? '' : theirs.text);
    expect(readPage(html, false).text.equals(readPage(html).text), url).toBe(true);
  }
});

it('resolves every link as the URL standard does', () => {
  const wrong = pages.flatMap(({ url, html }) => {
    const { base, links, images } = readPage(html);
    const resolver = new LinkResolver(url, base);
    const baseUrl = URL.parse(base ?? url, url)?.href ?? url;
    return [...links, ...images].filter(
      ({ reference }) =>
        (URL.parse(resolver.resolve(reference))?.href ?? '') !== (URL.parse(reference, baseUrl)?.href ?? ''),
    );
  });
  expect(wrong).toEqual([]);
});

it("agrees with eld's own code on the same text", () => {
  const samples = pages
    .map(({ html }) => readPage(html).text.toString())
    .map((text) => text.substr(text.length / 2, 300));
  const agreeing = samples.filter((sample) => detectLanguage(sample) === eld.detect(sample).language);
  expect(agreeing.length / samples.length).toBeGreaterThan(0.98);
});
