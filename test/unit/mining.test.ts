import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { addFields } from '../../lib/archive/added-fields.js';
import { itemRow } from '../../lib/archive/item-rows.js';
import { collect } from '../../lib/formats/streams.js';

import { registerToolspec } from '../../lib/tools/catalogue.js';
import { fonds, ingest, openStore, readCsv, startFonds, tempFile, tempFolder } from '../support/fonds.js';
import { labelled, labelsCsv, newsCrawl, page, prose, TOPICS } from '../support/mining.js';
import { html, response, revisit, warcGz } from '../support/warc.js';

const paths = (hits) => hits.map(({ url }) => url.split('/').pop()).sort();

async function run(client, operation: string, input: object) {
  const job = await client.wait((await client.call(operation, input)).id);
  if (job.state !== 'succeeded') throw new Error(job.error);
  return { ...(await client.call('jobResult', { job: job.id })).result, problems: job.problems };
}

const found = async (client, collection: string, q: string) =>
  paths((await client.call('search', { collection, q, limit: 100 })).hits);

async function trainTopics(client, collection: string, name = 'topics') {
  return run(client, 'trainModel', {
    collection,
    name,
    labels: await client.offer(collection, tempFile('labels.csv', labelsCsv())),
  });
}

/** Pages whose paths begin with their topic. */
const examplePages = () => warcGz(...labelled(6).map(([topic, text], index) => page(`${topic}/${index}`, text)));

describe('from the command line', () => {
  const home = tempFolder();
  const cli = (...args: string[]) => fonds([...args, '-c', 'news', '--home', home, '--workers', '1']);

  test('ingest, train, mine, search by a category and a place, and get GeoJSON', async () => {
    const folder = tempFolder();
    for (const [index, [topic, text]] of labelled().entries())
      tempFile(`${topic}/${index}.${index % 2 ? 'txt' : 'html'}`, index % 2 ? text : html('', text), folder);
    await cli('ingest', tempFile('news.warc.gz', newsCrawl()));
    const trained = await cli('model', 'train', 'topics', folder);
    expect(trained.stdout).toMatch(
      /^topics@1: right on 100.0% of 24 held-out examples.*\nCATEGORY +EXAMPLES +PRECISION +RECALL\nfarming +8 /,
    );

    const mined = await cli('mine', '--entities', '--model', 'topics', '--json');
    expect(mined.json()).toMatchObject({ items: 5, withEntities: 3, located: 3, otherLanguages: { de: 1 }, unsure: 2 });
    expect(mined.stderr).toContain('other languages: de 1');
    expect(mined.code).toBe(0);
    const hits = async (...args: string[]) => paths((await cli('search', ...args, '--json')).json().hits);
    expect(await hits('place:Hamburg', '--filter', 'category=music')).toEqual(['choir']);
    expect(await hits('location:"Paris, Texas, United States"')).toEqual(['ranch']);

    const { features, periods, attribution } = (await cli('places', 'NOT category:farming', '--json')).json();
    expect(periods).toEqual([
      { period: '2019', count: 1 },
      { period: '2021', count: 1 },
    ]);
    expect(features[0]).toMatchObject({
      geometry: { coordinates: [expect.closeTo(10, 1), expect.closeTo(53.55, 1)] },
      properties: { location: 'Hamburg, Germany', count: 2, periods: { 2019: 1, 2021: 1 } },
    });
    expect(attribution).toContain('GeoNames');
  });

  test('a CSV file of texts and one of file names give the same model, as its next version', async () => {
    const folder = tempFolder();
    const rows = labelled().map(
      ([topic, text], index) => `${topic},${tempFile(`${index}.txt`, text, folder).split('/').pop()}\n`,
    );
    const train = async (file: string) => (await cli('model', 'train', 'topics', file, '--json')).json();
    const [a, b] = [
      await train(tempFile('a.csv', labelsCsv())),
      await train(tempFile('b.csv', `label,file\n${rows.join('')}`, folder)),
    ];
    expect([a.version + 1, a.sha256]).toEqual([b.version, b.sha256]);
  });

  test('too few examples fail with the number that is needed', async () => {
    const { code, stderr } = await cli(
      'model',
      'train',
      'few',
      tempFile('few.csv', labelsCsv([...labelled(3), ['music', '']])),
    );
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/"farming" has 3 and needs 2 more.*few.csv: row 11 has no text/),
    ]);
  });

  test('WANE, entities and places are derived straight from files', async () => {
    const out = tempFolder();
    const { code } = await fonds([
      'derive',
      'wane,entities,places',
      tempFile('news.warc.gz', newsCrawl()),
      '--out',
      out,
    ]);
    expect(code).toBe(0);
    const lines = gunzipSync(readFileSync(join(out, 'news.warc.wane.gz')))
      .toString()
      .trim()
      .split('\n');
    expect(lines).toHaveLength(3);
    expect(lines[0]).toMatch(
      /^{"url":"http:\/\/news.example\/ferry","timestamp":"20190301000000","digest":"sha1:\w+","named_entities":{"locations"/,
    );
    expect(JSON.parse(lines[0]).named_entities).toEqual({
      locations: ['Hamburg', 'Oslo'],
      organizations: ['Baltic Ferry Company'],
      persons: ['Nora Lindqvist'],
    });
    const { rows } = readCsv(join(out, 'entities.csv.gz'));
    expect(rows.filter(({ name }) => name === 'Paris').map(({ location }) => location)).toEqual([
      'Paris, France',
      'Paris, Texas, United States',
    ]);
    const { features } = JSON.parse(readFileSync(join(out, 'places.geojson'), 'utf8'));
    expect(features[0].properties).toMatchObject({
      location: 'Hamburg, Germany',
      count: 2,
      periods: { 2019: 1, 2021: 1 },
    });
  });
});

describe('mined fields', () => {
  let store: Awaited<ReturnType<typeof openStore>>;
  beforeAll(async () => {
    store = await openStore();
  });

  test('record their model, survive a rebuild with it, and obey restrictions', async () => {
    const { client } = store;
    const collection = 'kept';
    await ingest(client, collection, [newsCrawl()]);
    const { sha256 } = await trainTopics(client, collection);
    await run(client, 'mine', { collection, entities: true, model: 'topics' });
    await run(client, 'rebuild', {});
    const [{ id }] = (await client.call('search', { collection, q: 'person:"Nora Lindqvist" category:shipping' })).hits;
    expect((await client.call('getItem', { collection, item: id })).fieldSources).toMatchObject({
      person: 'mined by fonds-entities 1',
      location: expect.stringContaining('GeoNames'),
      category: `mined by the model topics@1 (${sha256.slice(0, 12)})`,
    });
    expect(await run(client, 'mine', { collection, model: 'topics@1' })).toMatchObject({ categories: { shipping: 1 } });

    await client.call('addRestriction', { collection, item: id, reason: 'private' });
    const { facets } = await client.call('search', { collection, facet: ['person'] });
    expect(facets.person).toEqual([{ value: 'Ada Okafor', count: 1 }]);
    const names = async (restricted?: boolean) =>
      (await client.call('places', { collection, restricted })).features.map(({ properties }) => properties.name);
    expect(await names()).not.toContain('Oslo');
    expect(await names(true)).toContain('Oslo');
  });

  test('are made for a search alone, without a full-text index, and never replace what a person set', async () => {
    const { client } = store;
    const collection = 'plain';
    await client.call('createCollection', { name: collection, fullText: false });
    await ingest(client, collection, [newsCrawl()]);
    const [{ id }] = (await client.call('search', { collection, q: 'title:choir' })).hits;
    await client.call('setItemFields', { collection, item: id, fields: { person: ['Okafor, Ada'] } });
    expect(await run(client, 'mine', { collection, filter: ['year=2021'] })).toMatchObject({ items: 2, kept: 1 });
    expect(await found(client, collection, 'place:Hamburg person:"Okafor, Ada"')).toEqual(['choir']);
    expect(await found(client, collection, 'place:Oslo')).toEqual([]);
  });

  test('come from the beginning of a huge text, which is reported, and from no binary one', async () => {
    const { client } = store;
    const huge = `They sailed to Oslo. ${'And then the wind rose again. '.repeat(100_000)} They landed in Lisbon.`;
    const binary = Buffer.from(Array.from({ length: 500_000 }, (_, index) => (index * index * 31) % 256));
    await ingest(client, 'odd', [warcGz(page('huge', huge), response('http://news.example/bin', binary))]);
    const { items, problems } = await run(client, 'mine', { collection: 'odd' });
    expect([items, problems]).toMatchObject([
      1,
      [{ level: 'cut', cause: expect.stringContaining('first 100000 characters of http://news.example/huge') }],
    ]);
    expect((await client.call('search', { collection: 'odd', facet: ['person'] })).facets).toEqual({ person: [] });
    expect((await client.call('places', { collection: 'odd' })).features).toMatchObject([
      { properties: { name: 'Oslo' } },
    ]);
  });

  test('take in text that was added, and go from a revisit when its original is cleared', async () => {
    const { client, archive } = store;
    const collection = 'later';
    const body = html('', 'The letter was sent to Oslo by Nora Lindqvist in the spring.');
    await ingest(client, collection, [warcGz(response('http://news.example/letter', body))]);
    const [{ id: container }] = (await client.call('listContainers', { collection })).entries;
    const scan = response('http://news.example/scan', Buffer.from('GIF89a\x01\0\x01\0\0\0\0;'), { type: 'image/gif' });
    await ingest(client, collection, [warcGz(revisit('http://news.example/letter', body), scan)]);
    const [{ id }] = (await client.call('search', { collection, q: 'mime:image/gif' })).hits;
    const item = await itemRow(archive.rows, collection, id);
    await addFields(archive, [{ item, source: 'ocr', text: 'The ship will leave for Lisbon in the morning.' }]);
    await run(client, 'mine', { collection });
    expect(await found(client, collection, 'place:(Oslo OR Lisbon)')).toEqual(['letter', 'letter', 'scan']);
    await client.wait(
      (await client.call('removeContainer', { collection, container, now: true, orphanRevisits: true })).job,
    );
    expect(await found(client, collection, 'kind:revisit')).toEqual(['letter']);
    expect(await found(client, collection, 'place:* OR person:*')).toEqual(['scan']);
  });

  test('are made at ingest for what is new, and an ingest outlives its model', async () => {
    const { client } = store;
    const collection = 'standing';
    await ingest(client, collection, [warcGz(page('old', prose('music', 8)))]);
    await trainTopics(client, collection);
    expect(await client.call('setIngestMining', { collection, entities: true, model: 'topics' })).toMatchObject({
      model: 'standing/topics',
    });
    await ingest(client, collection, [newsCrawl()]);
    expect(await found(client, collection, 'category:music')).toEqual(['choir']);
    expect(await found(client, collection, 'country:Norway')).toEqual(['ferry']);

    await client.wait((await client.call('deleteModel', { collection, name: 'topics' })).id);
    expect(await collect(store.archive.objects.list('archive/models/standing/'))).toEqual([]);
    const { problems } = await ingest(client, collection, [
      warcGz(page('later', `${prose('music', 9)} It was in Lisbon.`)),
    ]);
    expect(problems).toMatchObject([{ level: 'skipped', cause: expect.stringContaining('no model standing/topics') }]);
    expect(await found(client, collection, 'place:Lisbon')).toEqual(['later']);
    expect((await trainTopics(client, collection)).version).toBe(2);
    await client.call('stopIngestMining', { collection });
    expect((await ingest(client, collection, [warcGz(page('last', prose('music', 7)))])).stages).not.toContain('mine');
  });

  test('may come from a toolspec, in any language, and then fill the datasets too', async () => {
    const { client, archive } = store;
    const collection = 'tooled';
    const script = tempFile(
      'ner.cjs',
      `const text = require('node:fs').readFileSync(process.argv[2], 'utf8');
       if (text.includes('proof')) throw new Error('too hard');
       for (const [name] of text.matchAll(/Angela Merkel|Hamburg/g)) console.log(name + '\\t' + (name[0] === 'A' ? 'PER' : 'LOC'));`,
    );
    const toolspec = `<tool xmlns="http://scape-project.eu/tool" name="ner" version="1"><operations><operation name="find">
      <command>${process.execPath} ${script} \${input}</command><inputs><input name="input" required="true"/></inputs>
      </operation></operations></tool>`;
    await registerToolspec(archive, 'test', 'ner', Buffer.from(toolspec));
    await ingest(client, collection, [newsCrawl()]);
    const result = await run(client, 'mine', { collection, tool: 'ner' });
    expect(result).toMatchObject({
      withEntities: 3,
      problems: [{ level: 'failed', cause: expect.stringContaining('ner failed on http://news.example/maths') }],
    });
    expect(await found(client, collection, 'person:"Angela Merkel" location:"Hamburg, Germany"')).toEqual(['hafen']);
    expect(await run(client, 'mine', { collection, tool: 'ner', languages: ['de'] })).toMatchObject({
      withEntities: 1,
      otherLanguages: { en: 4 },
    });
    const { id } = await client.call('derive', { collection, datasets: ['entities'] });
    await client.wait(id);
    const file = await client.call('datasetFile', { job: id, name: 'entities.csv.gz' });
    expect(readCsv(Buffer.concat(await collect(file.stream()))).rows.map(({ name }) => name)).toContain(
      'Angela Merkel',
    );
    await expect(client.call('mine', { collection, tool: 'absent' })).rejects.toThrow('no toolspec');
  });
});

describe('models', () => {
  const searches = TOPICS.map((category) => ({ category, q: `url:news.example/${category}/*` }));

  test('learn from searches, sub-collections and URLs, but never from restricted items, and go with what they learnt from', async () => {
    const { client, archive } = await openStore();
    await ingest(client, 'source', [examplePages()]);
    await client.call('createCollection', { name: 'other' });
    await client.call('createSubCollection', { name: 'saved', from: ['source'], q: 'year:2020' });
    const bySearch = await run(client, 'trainModel', {
      collection: 'other',
      name: 'a',
      searches: searches.map((each) => ({ ...each, collection: 'saved' })),
    });
    const rows = labelled(6).map(([topic], index) => `${topic},http://news.example/${topic}/${index}\n`);
    const labels = await client.offer(
      'source',
      tempFile('urls.csv', `category,url\n${rows.join('')}music,http://gone.example/\n`),
    );
    const byUrl = await run(client, 'trainModel', { collection: 'source', name: 'b', labels });
    expect(byUrl).toMatchObject({
      sha256: bySearch.sha256,
      problems: [{ cause: expect.stringContaining('row 20 was left out') }],
    });

    await client.call('addRestriction', {
      collection: 'source',
      urlPrefix: 'http://news.example/music/',
      reason: 'private',
    });
    await expect(run(client, 'trainModel', { collection: 'source', name: 'c', searches })).rejects.toThrow(
      '"music" has 0 and needs 5 more',
    );

    await trainTopics(client, 'other');
    const stored = async () =>
      new Set((await collect(archive.objects.list('archive/models/'))).map(({ key }) => key.split('/', 4).join('/')))
        .size;
    expect(await stored()).toBe(3);
    const [{ id: container }] = (await client.call('listContainers', { collection: 'source' })).entries;
    await client.wait((await client.call('removeContainer', { collection: 'source', container, now: true })).job);
    expect((await client.call('listModels', { collection: 'other' })).entries.map(({ name }) => name)).toEqual([
      'topics',
    ]);
    expect(await stored()).toBe(1);
    await client.wait((await client.call('removeCollection', { collection: 'other', now: true })).job);
    await client.call('createCollection', { name: 'other' });
    expect([await stored(), await client.call('listModels', { collection: 'other' })]).toEqual([0, { entries: [] }]);
  });

  test('serve only those who can read their examples, and only curators write to items', async () => {
    const { admin, signIn } = await startFonds();
    await ingest(admin, 'secret', [examplePages()]);
    const { client: guest } = await signIn('guest');
    await ingest(guest, 'own', [newsCrawl()]);
    const fromSecret = {
      collection: 'own',
      name: 'topics',
      searches: searches.map((each) => ({ ...each, collection: 'secret' })),
    };
    await expect(guest.call('trainModel', fromSecret)).rejects.toThrow('no such collection');
    await run(admin, 'trainModel', fromSecret);
    await run(admin, 'trainModel', { collection: 'secret', name: 'topics', searches });
    await expect(guest.call('mine', { collection: 'own', model: 'secret/topics' })).rejects.toThrow(
      'no such collection',
    );
    await expect(guest.call('mine', { collection: 'own', model: 'topics' })).rejects.toThrow(
      'items that you cannot read',
    );

    await admin.call('setGrant', { collection: 'secret', user: 'guest', role: 'reader' });
    expect(await run(guest, 'mine', { collection: 'own', model: 'topics' })).toMatchObject({
      categories: { music: 1 },
    });
    expect((await trainTopics(guest, 'own')).version).toBe(2);
    await guest.call('createSubCollection', { name: 'window', from: ['secret'], q: '*' });
    await expect(guest.call('mine', { collection: 'window' })).rejects.toThrow('every collection that holds the items');
  });
});
