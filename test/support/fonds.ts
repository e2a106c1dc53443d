import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { afterAll } from 'vitest';
import { openHome } from '../../bin/local.js';
import type { Client } from '../../lib/api/client.js';
import { directClient } from '../../lib/api/direct-client.js';
import { httpClient } from '../../lib/api/http-client.js';
import type { Download } from '../../lib/archive/download.js';

// All that these helpers open is closed, and all that they write is removed, when the test file ends.
const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export const BIN = resolve('dist/fonds.js');

/** A path in the public test data, which only the conformance, AWS and browser suites may use. */
export function sharedData(path: string) {
  const found = resolve(process.env.FONDS_SHARED ?? '../shared', 'data', path);
  if (!existsSync(found)) throw new Error(`${found} is missing. Set FONDS_SHARED to the folder that holds data/.`);
  return found;
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'fonds-test-'));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function tempFile(name: string, content: string | Uint8Array, folder = tempFolder()) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export const spawnFonds = (args: string[], env: Record<string, string> = {}) =>
  spawn(process.execPath, [BIN, ...args], {
    env: { ...process.env, FONDS_HOME: undefined, FONDS_ENDPOINT: undefined, FONDS_TOKEN: undefined, ...env },
  });

/** Runs the built command. */
export async function fonds(args: string[], env: Record<string, string> = {}) {
  const child = spawnFonds(args, env);
  const [bytes, errors, [code]] = await Promise.all([buffer(child.stdout), buffer(child.stderr), once(child, 'close')]);
  return { code, bytes, stdout: bytes.toString(), stderr: errors.toString(), json: () => JSON.parse(bytes.toString()) };
}

export const bytesOf = (download: Download) => buffer(download.stream());

/** Ingests files given by path or by content, creating the collection if need be. Gives the first job, ended. */
export async function ingest(client: Client, collection: string, files: (string | Buffer)[], options = {}) {
  await client.call('getCollection', { collection }).catch(() => client.call('createCollection', { name: collection }));
  const paths = files.map((file, index) =>
    typeof file === 'string' ? file : tempFile(`crawl-${index}.warc.gz`, file),
  );
  const offered = await Promise.all(paths.map((path) => client.offer(collection, path)));
  const { jobs } = await client.call('ingest', { collection, files: offered, ...options });
  const ended = await Promise.all(jobs.map(({ id }) => client.wait(id)));
  for (const job of ended) if (job.state !== 'succeeded') throw new Error(`Ingest ${job.state}: ${job.error}`);
  return ended[0];
}

/** A store in this process. Its jobs run on the built worker. */
export async function openStore(home = tempFolder(), workers = 1) {
  const opened = await openHome({ home, workers });
  const client = directClient(opened);
  cleanups.push(() => client.close());
  return { home, client, archive: opened.archive };
}

/** The built server on free ports of loopback, with an administrator. */
export async function startFonds(home = tempFolder(), args: string[] = []) {
  const child = spawnFonds(['serve', '--home', home, '--port', '0', '--replay-port', '0', '--json', ...args]);
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const closed = once(child, 'close');
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return closed;
  };
  cleanups.push(stop);
  const [line] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    closed.then(() => Promise.reject(new Error(log))),
  ]);
  const { url, contentUrl, setupLink } = JSON.parse(line);
  const anonymous = httpClient(url);
  const token = setupLink
    ? (await anonymous.call('setup', { code: setupLink.split('=')[1], user: 'admin' })).token
    : (await fonds(['token', 'create', 'test', '--user', 'admin', '--home', home])).stdout.trim();
  const admin = httpClient(url, token);
  /** Creates a user, and signs them in. */
  async function signIn(user: string) {
    await admin.call('saveUser', { user });
    const { token: own } = await admin.call('createToken', { user, name: 'test' });
    return { user, token: own, client: httpClient(url, own) };
  }
  return { home, url, contentUrl, setupLink, token, admin, anonymous, signIn, stop, log: () => log };
}

/** The rows of a gzipped CSV file, by its header. */
export function readCsv(file: string | Buffer) {
  const text = gunzipSync(typeof file === 'string' ? readFileSync(file) : file).toString();
  const rows: string[][] = [[]];
  const pattern = /(?:"([^"]*(?:""[^"]*)*)"|([^",\r\n]*))([,\n])/gy;
  let read = 0;
  for (const [whole, quoted, bare, end] of text.matchAll(pattern)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === '\n') rows.push([]);
    read += whole.length;
  }
  if (read !== text.length) throw new Error(`Not CSV from character ${read} on.`);
  const [header, ...body] = rows.slice(0, -1);
  if (body.some((row) => row.length !== header.length)) throw new Error('A row has the wrong number of cells.');
  return { header, rows: body.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]]))) };
}
