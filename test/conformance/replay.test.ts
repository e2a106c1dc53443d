import { readFileSync } from 'node:fs';
import { parse } from 'parse5';
import { beforeAll, expect, it } from 'vitest';
import { ingest, sharedData, startFonds } from '../support/fonds.js';

let server: Awaited<ReturnType<typeof startFonds>>;
const get = (path: string, options: RequestInit = {}) =>
  fetch(server.contentUrl + path, {
    ...options,
    headers: { authorization: `Bearer ${server.token}`, ...options.headers },
  });

beforeAll(async () => {
  server = await startFonds();
});

it.each(['iana', 'dupes', 'example', 'post-test'])("answers with the lines of pywb's own index of %s", async (name) => {
  await ingest(server.admin, name, [sharedData(`web/pywb/${name}.warc.gz`)]);
  const answers = ['org', 'com'].map(async (domain) => (await get(`/${name}/cdx?url=*.${domain}`)).text());
  const rows = (text: string) =>
    text
      .split('\n')
      .filter(Boolean)
      .sort()
      .map((line) => ({ start: line.split(' ', 2), ...JSON.parse(line.slice(line.indexOf(' {'))) }));
  // Some of these indexes were made by a pywb that wrote fewer fields.
  expect(rows((await Promise.all(answers)).join(''))).toMatchObject(
    rows(readFileSync(sharedData(`web/pywb/${name}.cdxj`), 'utf8')),
  );
});

it('replays the body of every odd record', async () => {
  const expected = JSON.parse(readFileSync(sharedData('web/odd/expected.json'), 'utf8'));
  let checked = 0;
  for (const [index, [file, { whole }]] of Object.entries(expected.files).entries()) {
    await ingest(server.admin, `odd${index}`, [sharedData(`web/odd/${file}`)]);
    for (const url of whole) {
      const answer = await get(`/odd${index}/20210101000000im_/${url}`, {
        headers: { 'x-pywb-requested-with': 'XMLHttpRequest' },
      });
      expect([file, answer.status, await answer.text()]).toEqual([file, 200, expected.body]);
      checked++;
    }
  }
  expect(checked).toBeGreaterThan(50);
});

function* elementsOf(node) {
  if (node.tagName) yield node;
  for (const child of (node.content ?? node).childNodes ?? []) yield* elementsOf(child);
}

it('leaves the structure of real pages as it was, with no reference to the live web', async () => {
  await ingest(server.admin, 'pages', [sharedData('web/pages/trafilatura-even-00.warc.gz')]);
  const { hits } = await server.admin.call('search', {
    collection: 'pages',
    filter: ['mime=text/html'],
    limit: 60,
    order: 'oldest',
  });
  expect(hits).toHaveLength(60);
  for (const { url } of hits) {
    const read = async (modifier: string) => {
      const bytes = Buffer.from(await (await get(`/pages/2100${modifier}/${url}`)).arrayBuffer());
      return [...elementsOf(parse(bytes.toString(), { scriptingEnabled: false }))];
    };
    const [original, rewritten] = [await read('dl_'), await read('mp_')];
    const own = rewritten.filter(({ attrs }) => !attrs.some(({ name }) => name === 'data-replay'));
    expect([url, rewritten.length - own.length]).toEqual([url, 1]);
    expect(own.map(({ tagName }) => tagName).join(), url).toBe(original.map(({ tagName }) => tagName).join());
    const references = own
      .flatMap(({ attrs }) => attrs)
      .filter(({ name }) => /^(?:href|src|srcset|poster)$/.test(name));
    expect(
      references.filter(({ value }) => /^\s*(?:https?:)?\/\//i.test(value) && URL.canParse(value, url)),
      url,
    ).toEqual([]);
  }
});
