import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent, type IncomingMessage, request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { FONDS, SHARED, scratch } from './measure.js';

export const webData = (path: string): string => join(SHARED, 'data/web', path);
export const newFolder = (): string => mkdtempSync(join(scratch, 'replay-'));

const children: ChildProcess[] = [];
export function stopServers(): void {
  for (const child of children.splice(0)) child.kill('SIGKILL');
}
process.on('exit', stopServers).on('SIGTERM', () => process.exit(1));

export interface Running {
  url: string;
  pid: number;
}

/** The user and system time of a process so far, all its threads included. Linux counts it in hundredths. */
export function cpuSeconds({ pid }: Running): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

export const peakMegabytes = ({ pid }: Running): number =>
  (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;

const agent = new Agent({ keepAlive: true });

export async function get(url: string, headers = {}): Promise<{ status?: number; body: Buffer }> {
  const [answer] = (await once(request(url, { agent, headers }).end(), 'response')) as [IncomingMessage];
  return { status: answer.statusCode, body: await buffer(answer) };
}

export const runFonds = (home: string, ...args: string[]): string =>
  execFileSync(process.execPath, [...FONDS.slice(1), '--home', home, ...args], { stdio: 'pipe', encoding: 'utf8' });

/** A store with these files in the public collection `main`. */
export function storeOf(files: string[]): string {
  const home = newFolder();
  runFonds(home, 'ingest', '-c', 'main', ...files);
  runFonds(home, 'collection', 'set', 'main', '--public');
  return home;
}

/** Starts a command of Fonds that prints its addresses and goes on running. */
export async function startFonds(
  args: string[],
  before: string[] = [],
): Promise<Running & Record<'contentUrl' | 'proxy', string>> {
  const [program = '', ...rest] = [...before, ...FONDS, '--json', ...args];
  const child = spawn(program, rest, { stdio: ['ignore', 'pipe', 'ignore'] });
  children.push(child);
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), once(child, 'exit')]);
  return { ...JSON.parse(line), pid: child.pid };
}

/** Its `url` is the content origin. */
export async function serveFonds(
  home: string,
  args: string[] = [],
  before: string[] = [],
): Promise<Running & { api: string }> {
  const server = await startFonds(
    ['serve', '--home', home, '--port', '0', '--replay-port', '0', '--quiet', ...args],
    before,
  );
  return { url: server.contentUrl, api: server.url, pid: server.pid };
}

/** The folder of pywb's programs. */
export const PYWB = process.env.FONDS_PEER_PYWB;

/** pywb with these files in the collection `main`, or with this configuration. */
export async function servePywb(files: string[], config = 'framed_replay: true'): Promise<Running> {
  if (!PYWB) throw new Error("Set FONDS_PEER_PYWB to the folder that holds pywb's `wayback` and `wb-manager`.");
  const cwd = newFolder();
  writeFileSync(join(cwd, 'config.yaml'), config);
  for (const args of files.length > 0
    ? [
        ['init', 'main'],
        ['add', 'main', ...files],
      ]
    : [])
    execFileSync(join(PYWB, 'wb-manager'), args, { cwd, stdio: 'pipe' });
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const child = spawn(join(PYWB, 'wayback'), ['-b', '127.0.0.1', '-p', String(port)], { cwd, stdio: 'ignore' });
  children.push(child);
  const url = `http://127.0.0.1:${port}`;
  while (!(await get(url).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error('pywb did not start.');
    await sleep(200);
  }
  return { url, pid: child.pid as number };
}

export type IndexRow = Record<'urlkey' | 'timestamp' | 'url' | 'mime' | 'status' | 'length', string>;

export async function indexRows({ url }: Running, query: string): Promise<IndexRow[]> {
  const { body } = await get(`${url}/main/cdx?output=json&${query}`);
  return body
    .toString()
    .split('\n')
    .flatMap((line) => (line ? [JSON.parse(line)] : []));
}
