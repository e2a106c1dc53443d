import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors.js';
import { shortHash } from '../formats/digest.js';
import { Authority } from './authority.js';
import { NeverList } from './never.js';
import { type ProxyOptions, RecordingProxy } from './proxy.js';
import { SecretFinder } from './secrets.js';
import { Spool } from './spool.js';

export interface RecorderOptions extends Pick<ProxyOptions, 'host' | 'port' | 'password' | 'earlierCaptures' | 'warn'> {
  /** Holds the certificate authority, the standing list of sites never to record, and the spools. */
  folder: string;
  /** Names the collection and its server, so that what was left undelivered goes nowhere else. */
  destination: string;
  never: string[];
  neverFile?: string;
  /** Takes a WARC file into the collection, or throws. */
  ingest(file: string): Promise<void>;
}

export interface Recorder {
  port: number;
  certificateFile: string;
  /** Resolves with false if something recorded is still waiting to be delivered. */
  close(): Promise<boolean>;
}

const DELIVERY_PAUSE = 2000;
const RETRY_PAUSE = 30_000;

export async function startRecorder({ folder, ingest, ...options }: RecorderOptions): Promise<Recorder> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const never = new NeverList();
  await never.addFile(join(folder, 'never-record.txt'), true);
  if (options.neverFile) await never.addFile(options.neverFile, false);
  for (const entry of options.never) never.add(entry, '--never');
  const authority = await Authority.open(folder);
  const spool = new Spool(join(folder, `spool-${shortHash(options.destination, 16)}`));
  const proxy = new RecordingProxy({ ...options, authority, never, spool, secrets: new SecretFinder() });
  await proxy.start();

  const deliver = () =>
    spool.deliver(ingest).then(
      () => true,
      (error) => {
        options.warn(`What was recorded waits in ${spool.folder}, since it could not be ingested: ${messageOf(error)}`);
        return false;
      },
    );
  const stop = new AbortController();
  const delivering = (async () => {
    while (!stop.signal.aborted)
      await sleep((await deliver()) ? DELIVERY_PAUSE : RETRY_PAUSE, undefined, stop).catch(() => {});
  })();
  return {
    port: proxy.port,
    certificateFile: authority.certificateFile,
    async close() {
      stop.abort();
      await Promise.all([proxy.close(true), delivering]);
      return deliver();
    },
  };
}
