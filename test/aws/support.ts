import { readFileSync } from 'node:fs';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { afterAll, afterEach, expect } from 'vitest';
import { registry } from '../../bin/registry.js';
import type { Client } from '../../lib/api/client.js';
import { Archive } from '../../lib/archive/archive.js';
import { awsHost } from '../../lib/hosts/aws/host.js';
import { bytesOf, ingest, readCsv, sharedData, startFonds } from '../support/fonds.js';
import { type Rig, startRig } from './rig/rig.js';

export const EXAMPLE = sharedData('web/aut/example.warc.gz');
export const AWKWARD = 'crawl été + 1%2B.warc.gz';
export const FIVE = ['domain-frequency', 'web-pages', 'web-graph', 'image-graph', 'domain-graph'];

/** A rig for the rest of the file. A test fails if any call during it was denied. */
export async function useRig(folder: string): Promise<Rig> {
  const rig = await startRig(folder);
  afterEach(({ task }) => {
    rig.proxy.faults = [];
    rig.events.rewrite = (event) => [event];
    const logged = rig.processes.log.split('\n').filter((line) => !/"status":[1-4]/.test(line));
    if (task.result?.state === 'fail') console.log(logged.join('\n').slice(-6000));
    rig.processes.log = '';
    rig.check();
  });
  afterAll(() => rig.close());
  return rig;
}

/** The AWS host in this process, with the API function's settings and the operator's rights. */
export function archiveOn({ assembly }: Rig): Archive {
  const { FONDS_DEPLOYMENT } = assembly.find('Lambda::Function', /Api/).properties.Environment.Variables;
  process.env.AWS_ENDPOINT_URL = `http://${assembly.addresses.proxy}`;
  const host = awsHost(JSON.parse(assembly.local(FONDS_DEPLOYMENT)), (run, error) => archive.jobs.finish(run, error));
  const archive = new Archive(host, registry);
  return archive;
}

export async function succeeded(client: Client, job: { id: string } | Promise<{ id: string }>) {
  const ended = await client.wait((await job).id);
  expect(ended.error).toBeUndefined();
  expect(ended.state).toBe('succeeded');
  return ended;
}

/** The jobs that uploads have started in a collection, once every event is handled and every job has ended. */
export async function stagedJobs(rig: Rig, collection: string) {
  await rig.events.drained();
  const { entries } = await rig.admin.call('listJobs', { collection });
  return Promise.all(entries.filter(({ id }) => id.startsWith('staged-')).map(({ id }) => rig.admin.wait(id)));
}

export async function stageExample(rig: Rig, collection: string, name = 'example.warc.gz') {
  await rig.admin.call('createCollection', { name: collection });
  await rig.stage(`staging/${collection}/${name}`, readFileSync(EXAMPLE));
  return stagedJobs(rig, collection);
}

export async function keysIn(rig: Rig, bucket: string, Prefix = '') {
  const { Contents = [] } = await rig.s3.send(new ListObjectsV2Command({ Bucket: rig.bucket(bucket), Prefix }));
  return Contents.map(({ Key }) => Key);
}

export const stagedText = async (rig: Rig, Key: string) =>
  (await rig.s3.send(new GetObjectCommand({ Bucket: rig.bucket('Staging'), Key }))).Body.transformToString();

/** The job, and the rows of each of its datasets in order. */
export async function derive(client: Client, collection: string, example = false, datasets = FIVE) {
  const job = await succeeded(client, client.call('derive', { collection, datasets, example }));
  const tables = {};
  for (const name of datasets)
    tables[name] = readCsv(await bytesOf(await client.call('datasetFile', { job: job.id, name: `${name}.csv.gz` })));
  return { job, tables };
}

/** What a search gives that does not depend on how an engine scores. */
export async function searched(client: Client, collection: string) {
  const facet = ['mime', 'domain', 'year', 'language', 'status', 'size'];
  const answers = [];
  for (const q of ['*', 'archive', '"internet archive" -audio', 'libr* mime:text/html']) {
    const { total, facets, hits } = await client.call('search', { collection, q, facet, limit: 500 });
    answers.push({ q, total, facets, hits: hits.map(({ id, snippet }) => `${id} ${snippet}`).sort() });
  }
  return answers;
}

/** The administrator of a local server. */
export async function localClient() {
  // Its SQLite is compiled for the Node that installed it, which need not be the rig's.
  const own = process.execPath;
  process.execPath = process.env.FONDS_LOCAL_NODE;
  const starting = startFonds();
  process.execPath = own;
  return (await starting).admin;
}

/** What the local host makes of the example crawl. */
export async function locally(collection: string) {
  const client = await localClient();
  await ingest(client, collection, [EXAMPLE]);
  return { client, searched: await searched(client, collection), tables: (await derive(client, collection)).tables };
}
