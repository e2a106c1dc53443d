import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { upkeep } from '../../lib/archive/upkeep.js';
import { collect } from '../../lib/formats/streams.js';
import { takeStaged } from '../../lib/imports/staging.js';
import { fonds, openStore, tempFolder } from '../support/fonds.js';
import { html, response, warcGz } from '../support/warc.js';

const { client, archive } = await openStore();
const warcs = Object.fromEntries(
  [...'abcde'].map((name) => [name, warcGz(response(`http://${name}.org/`, html(name)))]),
);
const namesIn = async (collection: string) =>
  (await client.call('listContainers', { collection })).entries.map(({ name }) => name).sort();

describe('WASAPI', async () => {
  let requests: { server: string; path: string; authorization?: string }[];
  let pages: object[][];
  let breaks: number;
  beforeEach(() => {
    [requests, breaks] = [[], 0];
  });

  async function listen(name: string) {
    const server = createServer(({ url: path, headers: { authorization } }, answer) => {
      requests.push({ server: name, path, authorization });
      const page = Number(/^\/webdata(?:\?page=(\d))?/.exec(path)?.[1] ?? 0);
      const bytes = warcs[path.replace('/files/', '')];
      if (name === 'own' && authorization !== `Basic ${btoa('ann:secret')}`) answer.writeHead(401).end();
      else if (path.startsWith('/webdata'))
        answer.end(
          JSON.stringify({ files: pages[page], next: pages[page + 1] ? `${own}/webdata?page=${page + 1}` : null }),
        );
      else if (!bytes) answer.writeHead(404).end();
      else if (breaks-- > 0)
        answer.writeHead(200, { 'content-length': bytes.length }).write('x', () => answer.destroy());
      else answer.end(bytes);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    afterAll(() => void server.close());
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
  const [own, other] = [await listen('own'), await listen('other')];
  const file = (name: string, more = {}) => ({
    filename: `${name}.warc.gz`,
    size: warcs[name].length,
    checksums: { md5: hash('md5', warcs[name]), sha1: hash('sha1', warcs[name]) },
    locations: [`${own}/files/${name}`],
    ...more,
  });
  async function run(collection: string, password = 'secret') {
    await client.call('createCollection', { name: collection }).catch(() => {});
    return client.wait(
      (await client.call('importFiles', { collection, source: `${own}/webdata`, user: 'ann', password })).id,
    );
  }

  it('copies every page once, checks what it copies, and keeps the password to its own site', async () => {
    pages = [
      [file('a'), file('b', { checksums: { sha1: '0'.repeat(40) } }), file('a', { filename: 'a.cdx.gz' })],
      [
        file('c', {
          checksums: [`SHA-256:${hash('sha256', warcs.c).toUpperCase()}`],
          locations: [`${own}/gone`, `${other}/files/c`],
        }),
        file('d', { checksums: {} }),
        file('e', { locations: ['file:///crawls/e.warc.gz'] }),
      ],
    ];
    breaks = 1;
    const job = await run('paged');
    expect(job.problems.map(({ level, file, cause }) => `${level} ${file}: ${cause}`).sort()).toEqual([
      expect.stringMatching(/^failed b.warc.gz: its sha1 is \w+, not the 0+ that/),
      expect.stringMatching(/^failed e.warc.gz: .* not an https URL/),
      expect.stringMatching(/^skipped d.warc.gz: .* no checksum/),
      expect.stringMatching(/^skipped http.*: 1 of its files/),
    ]);
    expect(await namesIn('paged')).toEqual(['a.warc.gz', 'c.warc.gz', 'd.warc.gz']);
    expect(requests.filter(({ server }) => server === 'other')).toEqual([{ server: 'other', path: '/files/c' }]);
    expect(JSON.stringify(await archive.jobs.linksOf(job.id))).not.toContain('secret');
    expect(await collect(archive.rows.scan('import-credentials'))).toEqual([]);

    requests = [];
    pages[0][1] = file('b');
    await run('paged');
    expect(requests.map(({ path }) => path).filter((path) => path.startsWith('/files'))).toEqual(['/files/b']);
    expect(await namesIn('paged')).toContain('b.warc.gz');
  });

  it('says so when the password is wrong, and forgets it', async () => {
    expect((await run('refused', 'wrong')).error).toContain('401; check the user and password');
    await upkeep(archive);
    expect(await collect(archive.rows.scan('import-credentials'))).toEqual([]);
  });

  it('does not call an empty list a success', async () => {
    pages = [[]];
    expect((await run('empty')).error).toContain('lists no WARC');
  });

  it.each(['file:///crawls', 's3://', 'https://ann:secret@127.0.0.1/webdata', 'crawls'])(
    'refuses %s',
    async (source) => {
      await expect(client.call('importFiles', { collection: 'paged', source })).rejects.toThrow(/^source: must be/);
    },
  );

  it('works from the command line', async () => {
    pages = [[file('a')]];
    const args = ['import', '-c', 'new', `${own}/webdata`, '--user', 'ann', '--home', tempFolder()];
    expect(await fonds(args, { WASAPI_PASSWORD: 'secret' })).toMatchObject({
      code: 0,
      stdout: 'Added 1 item from 1 new file to new.\n',
    });
  });
});

describe('staging', () => {
  async function jobsIn(collection: string) {
    const { entries } = await client.call('listJobs', { collection });
    await expect
      .poll(
        async () => (await Promise.all(entries.map(({ id }) => archive.jobs.get(id)))).every(({ ended }) => ended),
        { timeout: 100_000 },
      )
      .toBe(true);
    return entries;
  }

  it('takes a file once, whatever it is announced with', async () => {
    await client.call('createCollection', { name: 'staged' });
    const [a, b] = ['staging/staged/a.warc.gz', 'staging/staged/b.warc.gz'];
    await Promise.all([archive.objects.put(a, warcs.a), archive.objects.put(b, warcs.b)]);
    await takeStaged(archive, [a, b, a]);
    await Promise.all([[a], [b, a], ['staging/staged/gone']].map((keys) => takeStaged(archive, keys)));
    expect(await jobsIn('staged')).toHaveLength(1);
    expect(await namesIn('staged')).toEqual(['a.warc.gz', 'b.warc.gz']);
  });

  it('reports a key that names no collection, or that no object can have', async () => {
    await archive.objects.put('staging/loose.warc.gz', warcs.c);
    await takeStaged(archive, ['staging/loose.warc.gz', 'staging/staged//twice.warc.gz']);
    expect(String(await archive.objects.get('staging/_reports/loose.warc.gz.txt'))).toContain('staging/COLLECTION/');
    expect(String(await archive.objects.get('staging/_reports/staged/%2Ftwice.warc.gz.txt'))).toContain('empty part');
  });
});
