import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Client } from '../lib/api/client.js';
import { httpClient } from '../lib/api/http-client.js';
import { FONDS } from './measure.js';

export interface BenchServer {
  url: string;
  contentUrl: string;
  pid: number;
  /** A client for a user, who is created if need be. */
  signIn(user: string, admin?: boolean): Client;
  stop(): Promise<unknown>;
}

/** The built server on a store, without a rate limit to speak of. */
export async function startServer(home: string): Promise<BenchServer> {
  const [node = '', bin = ''] = FONDS;
  const fonds = (...args: string[]) => execFileSync(node, [bin, ...args, '--home', home], { encoding: 'utf8' }).trim();
  fonds('settings', '--requests-per-minute', '10000000');
  const child = spawn(node, [bin, 'serve', '--home', home, '--port', '0', '--replay-port', '0', '--json', '--quiet'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  process.on('exit', () => child.kill());
  const [line] = await once(createInterface(child.stdout), 'line');
  const { url, contentUrl } = JSON.parse(line);
  return {
    url,
    contentUrl,
    pid: child.pid ?? 0,
    signIn(user, admin) {
      fonds('user', 'set', user, ...(admin ? ['--admin'] : []));
      return httpClient(url, fonds('token', 'create', 'bench', '--user', user));
    },
    stop() {
      child.kill();
      return closed;
    },
  };
}

/** Milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
