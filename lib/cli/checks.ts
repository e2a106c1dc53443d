import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import type { Client } from '../api/client.js';
import { messageOf } from '../errors.js';
import { warcRecord } from '../formats/records/writer.js';

export interface Check {
  name: string;
  ok: boolean;
  error?: string;
}

/** Long enough for a task on Fargate to start at each step. */
const PATIENCE_MINUTES = 15;
/** Each of these has been lost or changed on the way through some gateway or event. */
const AWKWARD_NAME = 'doctor é+ü %41 a&b=c;d.warc.gz';
const AWKWARD_URL = 'http://doctor.example.org/a//b;c?d=1+2&e={f|g}';

const pageOf = (word: string) => `<!doctype html><title>Doctor</title><p>A page about the ${word}.`;

const warcOf = (word: string, url: string) =>
  warcRecord(
    { type: 'response', url },
    Buffer.from(`HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n${pageOf(word)}`),
  );

function expect(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}

async function until(what: string, isDone: () => Promise<unknown>): Promise<void> {
  const end = Date.now() + PATIENCE_MINUTES * 60_000;
  for (let pause = 100; !(await isDone()); pause = Math.min(pause * 1.5, 3000)) {
    expect(Date.now() < end, `${what} within ${PATIENCE_MINUTES} minutes.`);
    await sleep(pause);
  }
}

/** What `fonds doctor` does, in order. Each relies on those before it. */
function stepsOf(client: Client, collection: string) {
  const succeeded = (job: string) =>
    until(`Job ${job} did not end`, async () => {
      const { state, error, problems } = await client.call('getJob', { job });
      if (state === 'queued' || state === 'running') return false;
      expect(state === 'succeeded' && !problems[0], `Job ${job} ${state}: ${error ?? problems[0]?.cause}`);
      return true;
    });
  const search = (q: string) => client.call('search', { collection, q, facet: ['mime'] });

  const steps: Record<string, () => Promise<unknown>> = {
    async health() {
      expect(
        (await client.call('health', {})).status === 'ok',
        'The object store or the search index does not answer.',
      );
    },
    'create a collection': () => client.call('createCollection', { name: collection }),
    async 'upload and ingest'() {
      const bytes = warcOf('lighthouse', AWKWARD_URL);
      const { id: upload } = await client.call('beginUpload', { collection, name: AWKWARD_NAME, size: bytes.length });
      await client.call('uploadPart', { collection, upload, part: 0 }, bytes);
      for (const { id } of (await client.call('ingest', { collection, files: [{ upload }] })).jobs) await succeeded(id);
    },
    async search() {
      const { total, facets } = await search('lighthouse');
      expect(total === 1 && facets.mime?.[0]?.value === 'text/html', 'The page is not found, or not counted.');
    },
    async 'fetch an item'() {
      const [hit] = (await search('lighthouse')).hits;
      expect(hit?.url === AWKWARD_URL, `Its URL came back as ${hit?.url}.`);
      const content = await client.call('itemContent', { collection, item: hit.id });
      expect(String(await buffer(content.stream())) === pageOf('lighthouse'), 'Its bytes came back changed.');
    },
    async 'ingest from staging'() {
      const name = `staged ${AWKWARD_NAME}`;
      await client.call('stageFile', { collection, name }, warcOf('harbour', 'http://doctor.example.org/staged'));
      const staged = async () =>
        (await client.call('listJobs', { collection })).entries.find(({ id }) => id.startsWith('staged-'));
      await until('The upload started no job', staged);
      await succeeded((await staged())?.id ?? '');
      const { entries } = await client.call('listContainers', { collection });
      expect(
        entries.some((container) => container.name === name),
        'The file has not kept its name.',
      );
    },
    async 'run an example job'() {
      const { id: job } = await client.call('derive', { collection, datasets: ['web-pages'], example: true });
      await succeeded(job);
      const file = await client.call('datasetFile', { job, name: 'web-pages.csv.gz' });
      expect(gunzipSync(await buffer(file.stream())).includes('A page about'), 'The dataset holds no page.');
    },
  };
  async function cleanUp() {
    const { job } = await client.call('removeCollection', { collection, now: true });
    // Only an administrator can see the job that clears a collection.
    if (job && (await client.call('whoAmI', {})).admin) await succeeded(job);
  }
  return { steps, cleanUp };
}

/** Stops at the first check that fails, but always clears what it made. */
export async function examine(client: Client, onStart: (name: string) => void): Promise<Check[]> {
  const { steps, cleanUp } = stepsOf(client, `doctor-${randomBytes(4).toString('hex')}`);
  const checks: Check[] = [];
  async function passes(name: string, step: () => Promise<unknown>): Promise<boolean> {
    onStart(name);
    const error = await step().then(() => undefined, messageOf);
    checks.push({ name, ok: error === undefined, error });
    return error === undefined;
  }
  for (const [name, step] of Object.entries(steps)) if (!(await passes(name, step))) break;
  if (checks.some(({ name, ok }) => ok && name === 'create a collection')) await passes('clean up', cleanUp);
  return checks;
}
