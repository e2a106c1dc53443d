import pMap from 'p-map';
import { FondsError } from '../errors.js';
import { collect } from '../formats/streams.js';
import type { JobRecord } from '../jobs/job.js';
import type { Archive } from './archive.js';
import { settingsOf } from './settings.js';

interface Delivery {
  url: string;
  body: object;
  tries: number;
  due: number;
}

const OUTBOX = 'webhooks';
const TRIES = 10;
const TIMEOUT = 5000;

/** Throws unless an administrator has allowed the URL's host. */
export async function checkWebhook(archive: Archive, url: string): Promise<void> {
  const parsed = URL.parse(url);
  const isPlain = parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password;
  if (!isPlain || !(await settingsOf(archive)).webhookHosts.includes(parsed.host)) {
    throw new FondsError(
      'invalid',
      'Webhooks go only to http and https URLs on hosts that an administrator has allowed.',
      'webhook',
    );
  }
}

/** The call says only that the job has ended; the catalogue fetches the rest with its own token. */
export async function queueWebhook(
  archive: Archive,
  { id, attempt, types, collection, state, ended, webhook }: JobRecord,
): Promise<void> {
  if (!webhook) return;
  const delivery: Delivery = {
    url: webhook,
    body: { job: id, type: types[0], collection, state, ended },
    tries: 0,
    due: 0,
  };
  const sort = `${id} ${attempt}`;
  if (await archive.rows.put({ partition: OUTBOX, sort }, delivery, { ifVersion: null })) await deliver(archive, sort);
}

async function deliver(archive: Archive, sort: string): Promise<void> {
  const key = { partition: OUTBOX, sort };
  const row = await archive.rows.get<Delivery>(key);
  if (!row || row.value.due > Date.now()) return;
  const { url, body, tries } = row.value;
  // Putting off the next try first claims this one.
  if (
    !(await archive.rows.put(
      key,
      { ...row.value, tries: tries + 1, due: Date.now() + 2 * TIMEOUT * 3 ** tries },
      { ifVersion: row.version },
    ))
  )
    return;
  try {
    await checkWebhook(archive, url);
    // A redirect could lead to a host that is not allowed.
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`status ${response.status}`);
  } catch (error) {
    if (!(error instanceof FondsError) && tries + 1 < TRIES) return;
  }
  await archive.rows.delete(key);
}

/** Tries again the calls that failed, at growing intervals, for some days. */
export async function deliverWebhooks(archive: Archive): Promise<void> {
  const due = (await collect(archive.rows.scan<Delivery>(OUTBOX))).filter(({ value }) => value.due <= Date.now());
  await pMap(due.slice(0, 50), ({ sort }) => deliver(archive, sort), { concurrency: 10 });
}
