import { readFileSync } from 'node:fs';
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
