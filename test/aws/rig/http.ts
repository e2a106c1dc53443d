import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Answer {
  status: number;
  headers?: Record<string, string | string[]>;
  body?: string | Buffer;
}

export const json = (value: unknown, status = 200): Answer => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(value),
});

/** A server on a free port of loopback. What its handler throws goes to `onFault`. */
export async function serve(
  handle: (request: IncomingMessage, body: Buffer, response: ServerResponse) => Promise<Answer | undefined>,
  onFault: (error: Error) => void,
) {
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const answer = await handle(incoming, body, response).catch((error) => {
      onFault(error);
      return { status: 400, body: String(error) } as Answer;
    });
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** Sends a path as it is, which `fetch` would normalise. */
export async function send(
  origin: string,
  method: string,
  path: string,
  given: object,
  body?: Buffer | string,
  as?: string,
) {
  const { host, expect, connection, 'transfer-encoding': _, 'content-length': __, ...headers } = given as never;
  const { hostname, port } = new URL(origin);
  const [response] = await once(
    request({ hostname, port, method, path, headers: { ...headers, ...(as && { host: as }) } }).end(body),
    'response',
  );
  const { connection: ___, 'transfer-encoding': ____, ...kept } = response.headers;
  return { status: response.statusCode as number, headers: kept, body: await buffer(response) };
}
