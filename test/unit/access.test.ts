import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { type Client, entriesOf } from '../../lib/api/client.js';
import { httpClient } from '../../lib/api/http-client.js';
import { collect } from '../../lib/formats/streams.js';
import { bytesOf, fonds, ingest, readCsv, startFonds } from '../support/fonds.js';
import { html, response, revisit, sha1, warcGz } from '../support/warc.js';

const server = await startFonds();
const [owner, curator, reader, stranger] = await Promise.all(
  ['owner', 'curator', 'reader', 'stranger'].map(server.signIn),
);

const SECRET = html('Dossier', 'classified <a href="http://hidden.example/">x</a>');
const CRAWLS = [
  warcGz(
    response('http://example.org/time', SECRET),
    response('http://example.org/time/zones', html('Zones', 'classified')),
    response('http://example.org/time-zones', html('Open', 'harbour')),
  ),
  warcGz(
    revisit('http://mirror.example/copy', SECRET),
    response('http://example.org/', html('Home', 'harbour'), { date: '2010-01-01T00:00:00Z' }),
  ),
  warcGz(response('http://other.example/', html('Other', 'harbour'))),
];
const ALL = [
  'example.org/',
  'example.org/time',
  'example.org/time-zones',
  'example.org/time/zones',
  'mirror.example/copy',
  'other.example/',
];

async function makeCollection(collection: string) {
  await ingest(owner.client, collection, CRAWLS);
  for (const role of ['curator', 'reader'] as const)
    await owner.client.call('setGrant', { collection, user: role, role });
  const { hits } = await owner.client.call('search', { collection });
  return Object.fromEntries(hits.map((hit) => [hit.url.slice(7), hit]));
}

async function derive(client: Client, collection: string, more = {}) {
  const { id } = await client.call('derive', { collection, datasets: ['web-pages'], ...more });
  await client.wait(id);
  return id;
}
const pagesOf = async (client: Client, job: string) =>
  readCsv(await bytesOf(await client.call('datasetFile', { job, name: 'web-pages.csv.gz' }))).rows;
const names = (entries: { url?: string }[]) => entries.map(({ url }) => url.slice(7)).sort();

/** Checks that every way out shows just these items. */
async function expectVisible(
  client: Client,
  collection: string,
  items: Record<string, { id: string }>,
  expected: string[],
  more = {},
) {
  const scope = { collection, ...more };
  const { total, hits, facets } = await client.call('search', { ...scope, facet: ['host'] });
  expect([total, names(hits), facets.host.reduce((sum, { count }) => sum + count, 0)]).toEqual([
    expected.length,
    expected,
    expected.length,
  ]);
  expect((await client.call('getCollection', scope)).items).toBe(expected.length);
  const captures = await Promise.all(
    ['org', 'example'].map((url) => collect(entriesOf(client, 'listCaptures', { ...scope, url, match: 'domain' }))),
  );
  expect(names(captures.flat())).toEqual(expected);
  for (const [url, { id }] of Object.entries(items)) {
    const ways = [
      client.call('getItem', { ...scope, item: id }),
      client.call('itemContent', { ...scope, item: id }).then(bytesOf),
      client.call('findCapture', { ...scope, url }),
    ];
    expect(
      (await Promise.allSettled(ways)).map(({ status }) => status),
      url,
    ).toEqual(Array(3).fill(expected.includes(url) ? 'fulfilled' : 'rejected'));
  }
  expect(names(await pagesOf(client, await derive(client, collection, more)))).toEqual(expected);
}

const without = (...urls: string[]) => ALL.filter((url) => !urls.includes(url));

describe('a restriction', () => {
  it('by URL prefix holds on path boundaries, on every way out, and in revisits elsewhere', async () => {
    const collection = 'prefix';
    const items = await makeCollection(collection);
    const [before, untouched] = [
      await derive(reader.client, collection),
      await derive(reader.client, (await ingest(reader.client, 'own', [CRAWLS[2]])).collection),
    ];
    const link = await reader.client.call('createLink', {
      operation: 'itemContent',
      input: { collection, item: items['example.org/time'].id },
    });
    const { id } = await curator.client.call('addRestriction', {
      collection,
      urlPrefix: 'https://www.example.org/time',
      reason: 'Court order',
    });
    const open = without('example.org/time', 'example.org/time/zones', 'mirror.example/copy');

    await expectVisible(reader.client, collection, items, open);
    await expectVisible(curator.client, collection, items, open);
    await expectVisible(curator.client, collection, items, ALL, { restricted: true });
    await expect(reader.client.call('search', { collection, restricted: true })).rejects.toMatchObject({
      kind: 'forbidden',
    });
    const probe = await reader.client.call('searchAll', {
      q: 'classified OR title:dossier OR domain:mirror.example',
      facet: ['domain'],
    });
    expect(probe).toEqual({ total: 0, hits: [], facets: { domain: [] } });
    expect(await reader.client.call('getCollection', { collection })).not.toHaveProperty('bytes');
    expect((await fetch(link.url)).status).toBe(404);

    const container = (url: string) =>
      reader.client.call('containerContent', { collection, container: items[url].container }).then(bytesOf);
    for (const url of ['example.org/time-zones', 'example.org/'])
      await expect(container(url)).rejects.toMatchObject({ kind: 'not-found' });
    expect(await container('other.example/')).toEqual(CRAWLS[2]);

    await expect(pagesOf(reader.client, before)).rejects.toThrow(/withheld/);
    expect((await reader.client.call('getJob', { job: before })).withheld).toBe(true);
    expect(await pagesOf(reader.client, untouched)).toHaveLength(1);
    const again = await reader.client.wait((await reader.client.call('rerunJob', { job: before })).id);
    expect([again.replaces, names(await pagesOf(reader.client, again.id))]).toEqual([before, open]);

    await curator.client.call('liftRestriction', { collection, id });
    expect(await pagesOf(reader.client, before)).toHaveLength(6);
    const log = await collect(entriesOf(owner.client, 'collectionAudit', { collection, limit: 2 }));
    expect(log.map(({ action }) => action)).toEqual([
      'restriction.lift',
      'restriction.add',
      'grant.set',
      'grant.set',
      'collection.create',
    ]);
    expect(log[1]).toMatchObject({ actor: 'curator', detail: { reason: 'Court order' } });
  });

  it('by item follows it, withholds only what it touches, and an embargo lifts itself', async () => {
    const collection = 'item';
    const items = await makeCollection(collection);
    const before = await derive(reader.client, collection);
    await curator.client.call('addRestriction', { collection, urlPrefix: 'elsewhere.example', reason: 'None here' });
    expect(await pagesOf(reader.client, before)).toHaveLength(6);
    await curator.client.call('addRestriction', {
      collection,
      item: items['example.org/time'].id,
      reason: 'Personal data',
    });
    await curator.client.call('addRestriction', { collection, to: '2010', until: '2999', reason: 'Embargo' });
    const open = without('example.org/time', 'mirror.example/copy', 'example.org/');
    await expectVisible(reader.client, collection, items, open);

    const until = new Date(Date.now() + 4000).toISOString();
    await curator.client.call('addRestriction', { collection, until, reason: 'Everything, briefly' });
    const seen = (await reader.client.call('search', { collection })).total;
    expect(seen === 0 || Date.now() >= Date.parse(until) - 1000).toBe(true);
    await expect
      .poll(async () => (await reader.client.call('search', { collection })).total, { timeout: 30_000 })
      .toBe(open.length);
  });

  it('keeps what a curator made with restricted items from them once they are a mere reader', async () => {
    const collection = 'demoted';
    await makeCollection(collection);
    await curator.client.call('addRestriction', { collection, urlPrefix: '*.example.org', reason: 'Closed' });
    const job = await derive(curator.client, collection, { restricted: true });
    expect(await pagesOf(curator.client, job)).toHaveLength(6);
    await owner.client.call('setGrant', { collection, user: 'curator', role: 'reader' });
    await expect(pagesOf(curator.client, job)).rejects.toThrow(/withheld/);
    await owner.client.call('revokeGrant', { collection, user: 'curator' });
    await expect(curator.client.call('getJob', { job })).rejects.toMatchObject({ kind: 'not-found' });
  });

  it('by digest holds in every collection, however the content was sent, even against their owners', async () => {
    const text = html('Banned', 'everywhere');
    await ingest(owner.client, 'plain', [warcGz(response('http://a.example/', text))]);
    await ingest(stranger.client, 'packed', [
      warcGz(response('http://b.example/', gzipSync(text), { headers: { 'Content-Encoding': 'gzip' } })),
    ]);
    await server.admin.call('addGlobalRestriction', { digest: sha1(text), reason: 'Illegal' });
    const totals = [
      owner.client.call('search', { collection: 'plain', restricted: true }),
      stranger.client.call('search', { collection: 'packed' }),
      server.admin.call('search', { collection: 'packed', restricted: true }),
    ];
    expect((await Promise.all(totals)).map(({ total }) => total)).toEqual([0, 0, 1]);
  });
});

describe('removal', () => {
  const stored = (folder: string) => readdirSync(join(server.home, 'objects', folder), { recursive: true }).join(' ');

  it('of a container hides it at once, can be undone, and does not orphan a revisit unannounced', async () => {
    const collection = 'removal';
    const items = await makeCollection(collection);
    const { container } = items['example.org/time'];
    const job = await derive(reader.client, collection);
    await expect(owner.client.call('removeContainer', { collection, container })).rejects.toThrow(
      /1 revisits.*mirror.example\/copy/,
    );
    await owner.client.call('removeContainer', { collection, container, orphanRevisits: true });
    expect(names((await reader.client.call('search', { collection, q: 'harbour OR classified' })).hits)).toEqual([
      'example.org/',
      'other.example/',
    ]);
    await expect(
      reader.client.call('itemContent', { collection, item: items['mirror.example/copy'].id }),
    ).rejects.toMatchObject({ kind: 'not-found' });
    await expect(pagesOf(reader.client, job)).rejects.toThrow(/withheld/);
    await owner.client.call('restoreContainer', { collection, container });
    await expectVisible(reader.client, collection, items, ALL);

    const cleared = await owner.client.call('removeContainer', {
      collection,
      container,
      orphanRevisits: true,
      now: true,
    });
    expect((await owner.client.wait(cleared.job)).state).toBe('succeeded');
    expect((await owner.client.call('search', { collection, q: 'classified OR dossier' })).total).toBe(0);
    await expect(reader.client.call('getJob', { job })).rejects.toMatchObject({ kind: 'not-found' });
    expect(stored('results')).not.toContain(job);
    // Other collections hold the same file.
    expect(await bytesOf(await owner.client.call('containerContent', { collection: 'prefix', container }))).toEqual(
      CRAWLS[0],
    );
    await ingest(owner.client, collection, [CRAWLS[0]]);
    await expectVisible(reader.client, collection, items, ALL);
  });

  it('of a collection clears all of it once its grace period is over, and frees its name', async () => {
    const collection = 'gone';
    await ingest(owner.client, collection, [warcGz(response('http://only-here.example/', html('Unique')))]);
    await owner.client.call('setGrant', { collection, user: 'reader', role: 'reader' });
    const [{ id }] = (await owner.client.call('listContainers', { collection })).entries;
    await owner.client.call('removeCollection', { collection });
    await expect(owner.client.call('search', { collection })).rejects.toMatchObject({ kind: 'not-found' });
    expect((await server.admin.call('purge', {})).jobs).toEqual([]);
    await owner.client.call('restoreCollection', { collection });
    expect((await reader.client.call('search', { collection })).total).toBe(1);

    await server.admin.call('changeSettings', { graceDays: 0 });
    await owner.client.call('removeCollection', { collection });
    for (const job of (await server.admin.call('purge', {})).jobs) await server.admin.wait(job.id);
    await server.admin.call('changeSettings', { graceDays: 30 });
    expect(stored('archive')).not.toContain(id);
    await stranger.client.call('createCollection', { name: collection });
    expect((await stranger.client.call('search', { collection })).total).toBe(0);
    expect((await stranger.client.call('listCaptures', { collection, url: '*.example' })).entries).toEqual([]);
    expect((await stranger.client.call('collectionAudit', { collection })).entries).toHaveLength(1);
    await expect(reader.client.call('search', { collection })).rejects.toMatchObject({ kind: 'not-found' });
  });
});

it('gives the same answers and the same decisions after rows and index are lost and rebuilt', async () => {
  const items = await makeCollection('rebuilt');
  await curator.client.call('setItemFields', {
    collection: 'rebuilt',
    item: items['example.org/'].id,
    fields: { identifier: ['Cat/12 é'] },
  });
  await owner.client.call('removeContainer', { collection: 'rebuilt', container: items['other.example/'].container });
  await owner.client.call('updateCollection', { collection: 'item', public: true });
  const revoked = await stranger.client.call('createToken', { name: 'revoked' });
  await stranger.client.call('revokeToken', { token: revoked.id });

  async function answers(url: string) {
    const all = [];
    for (const token of [
      undefined,
      owner.token,
      curator.token,
      reader.token,
      stranger.token,
      revoked.token,
      server.token,
    ]) {
      const client = httpClient(url, token);
      const ask = (name, input) =>
        client.call(name, input).then(
          (result) => ({
            ...result,
            hits: result.hits?.sort((a, b) => (a.id + a.collection < b.id + b.collection ? -1 : 1)),
          }),
          String,
        );
      all.push(await ask('listCollections', {}), await ask('findByIdentifier', { identifier: 'Cat/12 é' }));
      for (const collection of ['prefix', 'item', 'demoted', 'packed', 'removal', 'gone', 'rebuilt']) {
        all.push(
          await ask('getCollection', { collection }),
          await ask('search', { collection, q: 'harbour OR classified', facet: ['domain', 'kind'] }),
          await ask('listCaptures', { collection, url: '*.example' }),
        );
        all.push(
          await ask('getItem', { collection, item: items['mirror.example/copy'].id }),
          await ask('collectionAudit', { collection }),
          await ask('listContainers', { collection }),
        );
      }
    }
    return all;
  }
  const before = await answers(server.url);
  expect(before.filter((answer) => answer.entries?.[0]?.fields?.identifier)).toHaveLength(4);
  await server.stop();
  for (const name of ['rows.sqlite', 'rows.sqlite-wal', 'rows.sqlite-shm', 'index'])
    rmSync(join(server.home, name), { recursive: true, force: true });
  expect(await fonds(['rebuild', '--home', server.home])).toMatchObject({ code: 0 });
  const restarted = await startFonds(server.home);
  expect(await answers(restarted.url)).toEqual(before);

  // A rebuild of a store in use leaves the old index serving until the new one is whole.
  const { id } = await restarted.admin.call('rebuild', {});
  const totals = new Set();
  for (
    let state = 'queued';
    state === 'queued' || state === 'running';
    { state } = await restarted.admin.call('getJob', { job: id })
  ) {
    totals.add((await restarted.admin.call('search', { collection: 'prefix', q: 'classified' })).total);
  }
  expect([...totals]).toEqual([3]);
  expect(await answers(restarted.url)).toEqual(before);
});
