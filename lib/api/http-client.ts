import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse as parseDisposition } from 'content-disposition';
import pMap from 'p-map';
import type { Download } from '../archive/download.js';
import { fileSource, fingerprint } from '../archive/sources.js';
import { FondsError, messageOf } from '../errors.js';
import { type Client, pollJob } from './client.js';
import { KIND_OF_STATUS, type ProblemDocument } from './http/problems.js';
import { type AnyOperation, usesQuery } from './operation.js';
import { OPERATIONS } from './operations.js';
import { requestOf } from './route.js';

const TRIES = 6;

async function errorOf(response: Response): Promise<FondsError> {
  const problem = (await response.json().catch(() => ({}))) as Partial<ProblemDocument>;
  return new FondsError(
    KIND_OF_STATUS[response.status] ?? 'unavailable',
    problem.detail ?? `The server answered ${response.status} ${response.statusText}.`,
    problem.field,
  );
}

/** Calls operations on a server or deployment. */
export function httpClient(endpoint: string, token?: string): Client {
  if (!/^https?:$/.test(URL.parse(endpoint)?.protocol ?? ''))
    throw new FondsError('invalid', `${endpoint} is not an http or https URL.`, 'endpoint');

  async function send(
    operation: AnyOperation,
    input: Record<string, unknown>,
    bytes?: Uint8Array,
    headers: Record<string, string> = {},
  ): Promise<Response> {
    const { target, ...init } = requestOf({ ...operation, inQuery: usesQuery(operation) }, input, bytes);
    const url = new URL(endpoint.replace(/\/+(?:api\/v1\/?)?$/, '') + target);
    Object.assign(init.headers, headers, token && { authorization: `Bearer ${token}` });
    const isRepeatable = operation.method === 'GET' || operation.method === 'PUT';
    for (let tries = 1; ; tries++) {
      const response = await fetch(url, init).catch((error: Error) => {
        if (isRepeatable && tries < TRIES) return undefined;
        throw new FondsError('unavailable', `${url.origin} cannot be reached (${messageOf(error.cause ?? error)}).`);
      });
      if (response?.ok) return response;
      const isPassing =
        !response || response.status === 429 || (isRepeatable && (response.status === 502 || response.status === 504));
      if (response && (!isPassing || tries === TRIES)) throw await errorOf(response);
      await response?.body?.cancel();
      await sleep(Math.min(60, Number(response?.headers.get('retry-after')) || 0.1 * 2 ** tries) * 1000);
    }
  }

  async function download(operation: AnyOperation, input: Record<string, unknown>): Promise<Download> {
    let first: Response | undefined = await send(operation, input);
    const { headers } = first;
    const length = headers.get('content-length');
    const etag = headers.get('etag');
    return {
      name: parseDisposition(headers.get('content-disposition') ?? 'inline').parameters.filename ?? '',
      type: headers.get('content-type') ?? 'application/octet-stream',
      size: length === null ? undefined : Number(length),
      version: etag?.replaceAll('"', ''),
      // A connection that breaks is taken up again where it broke.
      async *stream(start = 0, end) {
        for (let offset = start, tries = 1; offset < (end ?? Number(length ?? Infinity)); tries++) {
          const isWhole = offset === 0 && end === undefined;
          if (!isWhole) await first?.body?.cancel();
          const range = {
            range: `bytes=${offset}-${end === undefined ? '' : end - 1}`,
            ...(etag && { 'if-range': etag }),
          };
          const response: Response =
            (isWhole && first) || (await send(operation, input, undefined, isWhole ? {} : range));
          first = undefined;
          if (!isWhole && response.status !== 206) throw new FondsError('conflict', 'The download cannot be resumed.');
          try {
            for await (const chunk of response.body ?? []) {
              offset += chunk.length;
              yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
            }
            return;
          } catch (error) {
            if (tries === TRIES) throw new FondsError('unavailable', `The download broke off (${messageOf(error)}).`);
          }
        }
      },
    };
  }

  const client: Client = {
    async call(name, input, body) {
      const operation = OPERATIONS[name] as AnyOperation;
      return (
        typeof operation.output === 'string'
          ? await download(operation, input)
          : await (await send(operation, input, body)).json()
      ) as never;
    },
    async offer(collection, path, onProgress) {
      const source = fileSource(path);
      const { id: sha256 } = await fingerprint(source, false, () => {});
      let upload = await client.call('beginUpload', { collection, name: basename(path), size: source.size, sha256 });
      const { id, partSize } = upload;
      for (; upload.missing.length > 0; upload = await client.call('getUpload', { collection, upload: id })) {
        const sendPart = async (part: number) => {
          await client.call(
            'uploadPart',
            { collection, upload: id, part },
            await source.read(part * partSize, partSize),
          );
          onProgress?.(Math.min(source.size, (part + 1) * partSize));
        };
        await pMap(upload.missing, sendPart, { concurrency: 4 });
      }
      return { upload: id };
    },
    wait(id, onProgress) {
      let pause = 50;
      const backOff = () => {
        pause = Math.min(pause * 1.3, 2000);
        return sleep(pause);
      };
      return pollJob(client, id, backOff, onProgress);
    },
    async close() {},
  };
  return client;
}
