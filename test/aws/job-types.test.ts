import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { GetObjectTaggingCommand } from '@aws-sdk/client-s3';
import { expect, it } from 'vitest';
import { bytesOf, fonds, ingest, tempFile } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';
import { send } from './rig/http.js';
import { ON_LAMBDA } from './rig/rig.js';
import { keysIn, localClient, succeeded, useRig } from './support.js';

const [rig, local] = await Promise.all([useRig(ON_LAMBDA), localClient()]);
const { admin } = rig;
const collection = 'harbour';
const ODD_URL = 'http://www.harbour.example/a//b;c?z=1|2&a={3};+%2F';
const crawl = [
  ...readdirSync('examples/crawl').map((name) => join('examples/crawl', name)),
  warcGz(response(ODD_URL, html('odd', 'An odd address'))),
];
await Promise.all([admin, local].map((client) => ingest(client, collection, crawl)));

/** What both hosts give for the same work. */
async function onBoth<T>(work: (client: typeof admin) => Promise<T>): Promise<T> {
  const [aws, own] = await Promise.all([admin, local].map(work));
  expect(aws).toEqual(own);
  return aws;
}

it('serves the web app', async () => {
  const page = await (await fetch(`${rig.url}/`)).text();
  const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(page)[1], `${rig.url}/`));
  expect((await script.text()).length).toBeGreaterThan(1000);
});

it('makes every dataset, and lets only its results expire', async () => {
  await onBoth(async (client) => {
    const { id: job } = await succeeded(client, client.call('derive', { collection, datasets: ['all'] }));
    return (await client.call('listDatasetFiles', { job })).entries.map(({ name, rows }) => [name, rows]);
  });
  const [{ id }] = (await admin.call('listJobs', { type: 'derive' })).entries;
  const tagsOf = async (name: string) =>
    (
      await rig.s3.send(
        new GetObjectTaggingCommand({ Bucket: rig.bucket('Results'), Key: `results/${id}/job/${name}` }),
      )
    ).TagSet;
  expect(await tagsOf('result-0.json')).toEqual([{ Key: 'expires', Value: 'true' }]);
  expect(await tagsOf('links.json')).toEqual([]);
});

it('picks a sub-collection, and exports it', async () => {
  const urls = await onBoth(async (client) => {
    const { job: picking } = await client.call('createSubCollection', {
      name: 'then',
      from: [collection],
      nearest: '2014',
    });
    await succeeded(client, { id: picking });
    const { id: job } = await succeeded(client, client.call('exportCollection', { collection: 'then' }));
    const [{ name }] = (await client.call('listDatasetFiles', { job })).entries;
    const warc = String(gunzipSync(await bytesOf(await client.call('datasetFile', { job, name }))));
    return warc.match(/^WARC-Target-URI: .+/gm).sort();
  });
  expect(urls.length).toBeGreaterThan(5);
});

it('mines places', async () => {
  const { features } = await onBoth(async (client) => {
    await succeeded(client, client.call('mine', { collection }));
    return client.call('places', { collection });
  });
  expect(features.length).toBeGreaterThan(0);
});

it('trains a model on Batch, since that may take long', async () => {
  const rows = [1, 2, 3, 4, 5, 6].flatMap((n) => [
    `sea,tide and ship number ${n}`,
    `land,field and plough number ${n}`,
  ]);
  const labels = await admin.offer(collection, tempFile('labels.csv', ['category,text', ...rows].join('\n')));
  const { id } = await succeeded(admin, admin.call('trainModel', { collection, name: 'topics', labels }));
  expect(rig.batch.tasks.filter(({ run }) => run.job === id)).toMatchObject([{ step: 'map', exitCode: 0 }]);
  await succeeded(admin, admin.call('deleteModel', { collection, name: 'topics' }));
  expect(await keysIn(rig, 'Archive', 'archive/models/')).toEqual([]);
});

it('profiles with ExifTool, under a role that reaches only its scratch area', async () => {
  const args = ['profile', '-c', collection, '--tool', 'exiftool', '--json', '--endpoint', rig.url];
  const { code, stderr, json } = await fonds(args, { FONDS_TOKEN: rig.token });
  expect(code, stderr).toBe(0);
  const { id: job } = await succeeded(local, local.call('startProfile', { collection, tool: 'exiftool' }));
  const { files, formats } = await local.call('contentProfile', { job });
  expect(json()).toMatchObject({ files, formats });
  expect(rig.batch.tasks.at(-1)).toMatchObject({ definition: expect.stringContaining('tools'), exitCode: 0 });
  const reached = rig.proxy.calls.filter(({ role }) => role.includes('toolsrole')).map(({ resource }) => resource);
  expect(reached.length).toBeGreaterThan(0);
  expect(reached.filter((resource) => !/:work-[^/]+(?:$|\/work\/[^/]+\/tools\/)/.test(resource))).toEqual([]);
});

it('replays a public collection, with a URL that API Gateway would change', async () => {
  await admin.call('updateCollection', { collection, public: true });
  const get = (path: string) => send(rig.contentUrl, 'GET', path, {});
  const { timestamp } = JSON.parse(
    String((await get(`/harbour/cdx?output=json&url=${encodeURIComponent(ODD_URL)}`)).body),
  );
  expect(String((await get(`/harbour/${timestamp}id_/${ODD_URL}`)).body)).toBe(html('odd', 'An odd address'));
  const rewritten = String((await get(`/harbour/${timestamp}mp_/${ODD_URL}`)).body);
  expect((await get(/<script src="([^"]+)"/.exec(rewritten)[1])).status).toBe(200);
});

it('rebuilds the index', async () => {
  const search = () => admin.call('search', { collection, q: 'harbour', limit: 0, facet: ['year'] });
  const before = await search();
  await succeeded(admin, admin.call('rebuild', {}));
  expect(await search()).toEqual(before);
});
