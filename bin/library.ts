import type { Client } from '../lib/api/client.js';

export { type Client, entriesOf, type InputOf, type OperationName, type ResultOf } from '../lib/api/client.js';
export type { Job } from '../lib/api/operations/jobs.js';
export type { Download } from '../lib/archive/download.js';
export { type ErrorKind, FondsError } from '../lib/errors.js';

export interface OpenOptions {
  /** The folder of the store. Default: `FONDS_HOME`, or else the user's data folder. */
  home?: string;
  /** Worker threads. Default: one a core. */
  workers?: number;
}

/** Opens a local store in this process, with the operator's rights. Close it when done. */
export async function open({ home = process.env.FONDS_HOME, workers }: OpenOptions = {}): Promise<Client> {
  const [{ openHome }, { directClient }] = await Promise.all([
    import('./local.js'),
    import('../lib/api/direct-client.js'),
  ]);
  return directClient(await openHome({ home, workers }));
}

/** The same interface to a server or deployment. Without a token, only what is public can be read. */
export async function connect(endpoint: string, token?: string): Promise<Client> {
  return (await import('../lib/api/http-client.js')).httpClient(endpoint, token);
}
