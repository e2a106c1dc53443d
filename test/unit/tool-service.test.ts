// biome-ignore-all lint/suspicious/noTemplateCurlyInString: toolspecs write placeholders so
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { registry } from '../../bin/registry.js';
import { type Client, entriesOf } from '../../lib/api/client.js';
import { directClient } from '../../lib/api/direct-client.js';
import { Archive } from '../../lib/archive/archive.js';
import { collect } from '../../lib/formats/streams.js';
import { callStep } from '../../lib/jobs/calls.js';
import { bytesOf, fonds, ingest, openStore, startFonds, tempFile, tempFolder } from '../support/fonds.js';
import { toolBench, toolspec, toolspecFolder } from '../support/tools.js';
import { html, response, warcGz } from '../support/warc.js';

const crawl = warcGz(
  response('http://a.example/one.txt', 'kind: apple', { type: 'text/plain' }),
  response('http://a.example/-two%20$(x).txt', '=kind()', { type: 'text/plain' }),
  response('http://b.example/', html('B', '<a href="http://a.example/">a</a>')),
  response('http://b.example/fake.png', html('No picture'), { type: 'image/png' }),
);
const spec = toolspec(
  {
    cat: 'cat ${input}',
    say: 'echo ${p}',
    upper: 'tr a-z A-Z < ${input} > ${output}',
    words: 'sed s/apple/quince/ ${input}',
    unzip: 'gzip -dc < ${input}',
    sizes: { command: 'for f in ${input}; do echo "$f"; done', attributes: 'fonds:batch="list"' },
    fits: `printf '<fits><identification><identity mimetype="text/csv" format="CSV"><tool toolname="Droid"/></identity></identification><filestatus><valid toolname="Jhove">false</valid></filestatus></fits>'; : \${input}`,
  },
  'fonds:version="echo tool 4.2"',
);

async function resultsOf(client: Client, submitted: Promise<{ id: string }>) {
  const { id: job, state, error } = await client.wait((await submitted).id);
  expect({ state, error }).toEqual({ state: 'succeeded' });
  const results = await collect(entriesOf(client, 'toolResults', { job, limit: 3 }));
  return { job, results: results.sort((a, b) => (a.label < b.label ? -1 : 1)) };
}

describe('through a server', () => {
  let server: Awaited<ReturnType<typeof startFonds>>;
  let reader: Client;
  const itemIn = async (collection: string) =>
    (await server.admin.call('search', { collection, q: 'apple' })).hits[0].id;

  beforeAll(async () => {
    server = await startFonds();
    await ingest(server.admin, 'crawl', [crawl]);
    await ingest(server.admin, 'closed', [
      warcGz(response('http://c.example/', 'secret apple', { type: 'text/plain' })),
    ]);
    await server.admin.call('registerToolspec', { tool: 't' }, Buffer.from(spec));
    reader = (await server.signIn('reader')).client;
    await server.admin.call('setGrant', { collection: 'crawl', user: 'reader', role: 'reader' });
  });

  test('only administrators register or bring toolspecs, and only curators write to items', async () => {
    const forbidden = { kind: 'forbidden' };
    await expect(reader.call('registerToolspec', { tool: 'u' }, Buffer.from(spec))).rejects.toMatchObject(forbidden);
    const toolspecs = { u: Buffer.from(spec).toString('base64') };
    await expect(reader.call('runControlFile', { text: 'u say', toolspecs })).rejects.toMatchObject(forbidden);
    const saving = { collection: 'crawl', tool: 't', operation: 'cat', saveText: true };
    await expect(reader.call('runTool', saving)).rejects.toMatchObject(forbidden);
  });

  test("a control file reaches neither the server's files nor its network, even an administrator's", async () => {
    const own = tempFile('own.txt', 'mine');
    const lines = [own, `file://${own}`, `${server.url}/`, 's3://bucket/key', 'hdfs:///own.txt', 'own.txt'].map(
      (at) => `t cat --input="${at}"`,
    );
    for (const text of [...lines, `t say > "${own}"`, 't say > "../up"', `t say --p="${own}"`]) {
      const submitted = server.admin.call('runControlFile', { collection: 'crawl', text, hdfsRoot: '/', folder: '/' });
      await expect(submitted, text).rejects.toThrow(/line 1: .*(out of reach|no option, path)/);
    }
    await expect(server.admin.call('runControlFile', { collection: 'crawl', file: { path: own } })).rejects.toThrow(
      /own files/,
    );
  });

  test('a control file reads only the items that its submitter may', async () => {
    const text = `t upper --input=item:${await itemIn('crawl')} --output=a/b.txt\nt cat --input=item:${await itemIn('closed')}`;
    const { job, results } = await resultsOf(reader, reader.call('runControlFile', { collection: 'crawl', text }));
    expect(results).toMatchObject([
      { ok: true, outputs: [{ name: 'a/b.txt' }] },
      { ok: false, error: 'There is no such item.' },
    ]);
    const output = await reader.call('toolOutput', { job, output: results[0].outputs[0].id });
    expect((await bytesOf(output)).toString()).toBe('KIND: APPLE');
    await expect(reader.call('runControlFile', { collection: 'closed', text })).rejects.toMatchObject({
      kind: 'not-found',
    });
  });

  test('results become searchable text and fields, with the tool and its version', async () => {
    const { admin } = server;
    const request = { collection: 'crawl', tool: 't', operation: 'words', filter: ['mime=text/plain'] };
    const saving = { saveText: true, saveFields: true, columns: { fruit: 'kind', said: '' } };
    const { job, results } = await resultsOf(admin, admin.call('runTool', { ...request, ...saving }));
    expect(results).toHaveLength(2);
    const { hits } = await admin.call('search', { collection: 'crawl', q: 'quince', filter: ['fruit=quince'] });
    expect(hits).toMatchObject([{ url: 'http://a.example/one.txt', fields: { fruit: ['quince'] } }]);
    const item = await admin.call('getItem', { collection: 'crawl', item: hits[0].id });
    expect(JSON.stringify(item)).toContain('"t 4.2"');
    expect((await bytesOf(await admin.call('toolTable', { job }))).toString()).toContain(`,"'=kind()"`);
  });

  test('a tool can follow a dataset in a chain', async () => {
    const request = { collection: 'crawl', tool: 't', operation: 'unzip', datasets: ['domain-frequency'] };
    const { results } = await resultsOf(reader, reader.call('runTool', request));
    expect(results).toMatchObject([
      { label: 'domain-frequency.csv.gz', stdout: expect.stringContaining('b.example,') },
    ]);
  });

  test('the command line uploads local inputs and brings the outputs back', async () => {
    const bench = toolBench({ 'a b.txt': 'here' }, toolspecFolder({ own: spec }));
    const control = '# first\nown upper --input="a b.txt" --output="out/up.txt"\nt cat --input="a b.txt" > "copy"';
    const run = await bench.run(control, ['--endpoint', server.url, '-c', 'crawl'], { FONDS_TOKEN: server.token });
    expect([run.code, run.results.map(({ line }) => line)], run.stderr).toEqual([0, [2, 3]]);
    expect(['out/up.txt', 'copy'].map((name) => readFileSync(join(bench.folder, name), 'utf8'))).toEqual([
      'HERE',
      'here',
    ]);
  });

  test('a profile shows where sources disagree', async () => {
    const profile = async (request: object) => {
      const { id } = await reader.wait((await reader.call('startProfile', { collection: 'crawl', ...request })).id);
      return reader.call('contentProfile', { job: id });
    };
    expect(await profile({})).toMatchObject({
      files: 4,
      disputed: 1,
      conflicts: [
        {
          example: 'http://b.example/fake.png',
          values: [{ value: 'text/html' }, { source: 'declared', value: 'image/png' }],
        },
      ],
    });
    expect(await profile({ tool: 't', operation: 'fits', filter: ['mime=text/html'] })).toMatchObject({
      validity: [{ label: 'invalid', files: 1 }],
      conflicts: [{ values: expect.arrayContaining([{ source: 'Droid', value: 'text/csv' }]) }],
    });
  });

  test('a restriction keeps an item from tools, and closes results that hold it', async () => {
    const request = { collection: 'crawl', tool: 't', operation: 'cat' };
    const before = await resultsOf(reader, reader.call('runTool', request));
    await server.admin.call('addRestriction', { collection: 'crawl', item: await itemIn('crawl'), reason: 'test' });
    await expect(reader.call('toolResults', { job: before.job })).rejects.toThrow(/withheld/);
    await expect(reader.call('runTool', { ...request, resume: before.job })).rejects.toThrow(/cannot be resumed/);
    const after = await resultsOf(reader, reader.call('runTool', request));
    expect([before.results.length, after.results.length]).toEqual([4, 3]);
  });
});

test('confined tools need nothing but their scratch area, which is emptied afterwards', async () => {
  const { archive: open, client: setUp } = await openStore();
  await ingest(setUp, 'crawl', [crawl]);
  await setUp.call('registerToolspec', { tool: 't' }, Buffer.from(spec));
  const scratchOnly = new Proxy(open.objects, {
    get:
      (objects, method) =>
      (key: string, ...rest) => {
        expect(key).toMatch(/^work\/\w+\/tools\//);
        return objects[method](key, ...rest);
      },
  });
  const confined = { objects: scratchOnly, host: { confinesTools: true, scratchFolder: tempFolder() } };
  const stages = (await registry.jobTypes.tool()).stages.map((stage) =>
    stage.needs === 'tools'
      ? {
          ...stage,
          map: ({ job, signal, progress }, shard) => stage.map({ archive: confined, job, signal, progress }, shard),
        }
      : stage,
  );
  const left: string[] = [];
  let running: Promise<void>;
  async function drive(run) {
    for (let more = true; more; ) {
      const plan = await archive.steps.plan(run);
      for await (const task of archive.steps.tasksOf(plan))
        await callStep(archive.steps, { step: 'map', run, stage: plan.stage, task });
      more = await archive.steps.reduce(run, plan);
    }
    for await (const { key } of open.objects.list(`work/${run.job}/tools/`)) left.push(key);
  }
  const runner = {
    async start(run) {
      running = drive(run).then(
        () => archive.jobs.finish(run),
        (error) => archive.jobs.finish(run, error.message),
      );
    },
    cancel: async () => {},
    isRunning: async () => true,
  };
  const jobTypes = { ...registry.jobTypes, tool: async () => ({ stages }) };
  const archive = new Archive({ ...open.host, confinesTools: true, runner }, { ...registry, jobTypes });
  const client = directClient({ archive, whenDone: () => running, close: async () => {} });
  const run = (operation: string) =>
    resultsOf(client, client.call('runTool', { collection: 'crawl', tool: 't', operation }));

  const { job, results } = await run('upper');
  expect(results[1]).toMatchObject({ label: 'http://a.example/one.txt', ok: true, outputs: [{ name: 'one.txt' }] });
  expect((await bytesOf(await client.call('toolOutput', { job, output: results[1].outputs[0].id }))).toString()).toBe(
    'KIND: APPLE',
  );
  expect((await run('sizes')).results.map(({ stdout }) => stdout)).toEqual([
    './-two_x_.txt\n',
    './one.txt\n',
    './index\n',
    './fake.png\n',
  ]);
  const text = `"item:${results[1].item}" > t say --p=x\nt cat --input=item:none`;
  const lines = await resultsOf(client, client.call('runControlFile', { collection: 'crawl', text }));
  expect(lines.results).toMatchObject([{ stdout: 'x\n' }, { ok: false, error: 'There is no such item.' }]);
  expect(left).toEqual([]);
  await client.close();
});

test('a profile is made from reports that FITS and ExifTool have written', async () => {
  const folder = tempFolder();
  tempFile(
    'a.fits.xml',
    `<fits xmlns="http://hul.harvard.edu/ois/xml/ns/fits/fits_output"><identification status="CONFLICT">
      <identity format="Portable Document Format" mimetype="application/pdf"><tool toolname="Jhove"/>
        <version toolname="Jhove">1.4</version><version toolname="Droid">1.5</version>
        <externalIdentifier toolname="Droid" type="puid">fmt/19</externalIdentifier></identity></identification>
      <fileinfo><size>2000</size><filepath>/a.pdf</filepath></fileinfo>
      <filestatus><well-formed toolname="Jhove">true</well-formed><valid toolname="Jhove">true</valid></filestatus></fits>`,
    folder,
  );
  const record = {
    SourceFile: 'b.jpg',
    'File:FileSize': '12 kB',
    'File:FileType': 'JPEG',
    'File:MIMEType': 'image/jpeg',
    'ExifTool:Warning': 'x',
  };
  tempFile('b.json', `\ufeff${JSON.stringify([record])}`, folder);
  tempFile('c.xml', '<fits>', folder);
  const { code, stderr, json } = await fonds(['profile', '--reports', folder, '--json']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('c.xml')]);
  expect(json()).toMatchObject({
    files: 2,
    bytes: 14_000,
    formats: [{ mime: 'application/pdf', puid: 'fmt/19', version: '1.4' }, { mime: 'image/jpeg' }],
    validity: [{ label: 'valid' }, { label: 'warnings' }],
    conflicts: [{ property: 'version', example: '/a.pdf' }],
  });
});
