import type * as z from 'zod';
import type { OutputOf } from './operation.js';
import type { FileReference } from './operations/ingest.js';
import type { Job } from './operations/jobs.js';
import type { Operations } from './operations.js';

export type OperationName = keyof Operations;
export type InputOf<Name extends OperationName> = z.input<Operations[Name]['input']>;
export type ResultOf<Name extends OperationName> = OutputOf<Operations[Name]['output']>;

/** Fonds, whether it runs in this process or behind a server. Errors that concern the user are `FondsError`s. */
export interface Client {
  /** `body` is for the operations that take bytes. */
  call<Name extends OperationName>(name: Name, input: InputOf<Name>, body?: Uint8Array): Promise<ResultOf<Name>>;
  /** Makes a local file available to an operation on a collection: by uploading it, if there is a server. */
  offer(collection: string, path: string, onProgress?: (bytes: number) => void): Promise<FileReference>;
  /** Resolves with the job once it has ended, however it ended. */
  wait(job: string, onProgress?: (job: Job) => void): Promise<Job>;
  close(): Promise<void>;
}

type PagedName = {
  [Name in OperationName]: ResultOf<Name> extends { entries: unknown[] } ? Name : never;
}[OperationName];
type EntryOf<Name extends PagedName> = ResultOf<Name> extends { entries: (infer Entry)[] } ? Entry : never;

/** Every entry of a paged operation. */
export async function* entriesOf<Name extends PagedName>(
  client: Client,
  name: Name,
  input: InputOf<Name>,
): AsyncGenerator<EntryOf<Name>> {
  for (let page = await client.call(name, input); ; ) {
    const { entries, next } = page as { entries: EntryOf<Name>[]; next?: string };
    yield* entries;
    if (!next) return;
    page = await client.call(name, { ...input, cursor: next });
  }
}

/** Polls a job until it ends, pausing as `pause` says. */
export async function pollJob(
  client: Client,
  id: string,
  pause: () => Promise<unknown>,
  onProgress?: (job: Job) => void,
): Promise<Job> {
  for (; ; await pause()) {
    const job = await client.call('getJob', { job: id });
    if (job.state !== 'queued' && job.state !== 'running') return job;
    onProgress?.(job);
  }
}
