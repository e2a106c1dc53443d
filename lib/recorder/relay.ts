import { once } from 'node:events';
import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { type Duplex, pipeline } from 'node:stream';
import { pipeline as piped } from 'node:stream/promises';
import { messageOf } from '../errors.js';
import { MIB } from '../formats/bytes.js';
import type { Field } from '../formats/fields.js';
import type { Recording } from './recording.js';

// Passes one exchange between the browser and a site.

const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|alt-svc|host)$/i;
const REQUEST_LIMIT = MIB;

const fieldsOf = ({ rawHeaders }: IncomingMessage): Field[] =>
  rawHeaders.flatMap((name, index) => (index % 2 ? [] : [[name, rawHeaders[index + 1] ?? ''] as const]));

const endToEnd = (message: IncomingMessage) => fieldsOf(message).filter(([name]) => !HOP_BY_HOP.test(name));

/** Asks for the whole body, in a coding that Fonds can decode everywhere. */
const forRecording = (headers: Field[]): Field[] =>
  headers.flatMap(([name, value]): Field[] => {
    if (/^if-(?:none-match|modified-since)$/i.test(name) || (/^range$/i.test(name) && value === 'bytes=0-')) return [];
    if (!/^accept-encoding$/i.test(name)) return [[name, value]];
    return [[name, value.match(/\b(?:gzip|deflate|br|identity)\b[^,]*/gi)?.join(', ') ?? 'identity']];
  });

function send(url: URL, method: string | undefined, headers: Field[]): ClientRequest {
  const isSecure = url.protocol === 'https:';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const options = {
    host,
    port: url.port,
    path: url.pathname + url.search,
    method,
    headers: headers.flat(),
    maxHeaderSize: 128 * 1024,
  };
  return (isSecure ? https : http).request(options as never);
}

export async function relay(
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  recording?: Recording,
): Promise<void> {
  const passed: Field[] = [['Host', url.host], ...endToEnd(request)];
  const requestHeaders = recording && request.method === 'GET' ? forRecording(passed) : passed;
  try {
    const upstream = send(url, request.method, requestHeaders);
    response.once('close', () => response.writableFinished || upstream.destroy());
    const sent: Buffer[] = [];
    let sentSize = 0;
    request.on('data', (chunk: Buffer) => {
      sentSize += chunk.length;
      if (recording && sentSize <= REQUEST_LIMIT) sent.push(chunk);
    });
    request.pipe(upstream.on('error', () => {}));
    const [answer] = (await once(upstream, 'response')) as [IncomingMessage];
    const { statusCode: status = 502, statusMessage = '', httpVersion, socket } = answer;
    const address = socket.remoteAddress;
    response.sendDate = false;
    response.writeHead(
      status,
      endToEnd(answer)
        .filter(([name]) => !/^transfer-encoding$/i.test(name))
        .flat(),
    );
    if (!recording?.wants(answer)) {
      response.flushHeaders();
      return await piped(answer, response);
    }
    await piped(async function* () {
      let left = Number(answer.headers['content-length']);
      let last: Buffer | undefined;
      for await (const chunk of answer) {
        await recording.add(chunk);
        left -= chunk.length;
        // The browser gets the end of a response only once all of it is safe on the disk.
        if (left <= 0) last = chunk;
        else yield chunk;
      }
      await recording.finish({
        requestHeaders,
        requestBody: request.complete && sentSize <= REQUEST_LIMIT ? Buffer.concat(sent) : undefined,
        address,
        statusLine: `HTTP/${httpVersion} ${status} ${statusMessage}`,
        responseHeaders: fieldsOf(answer),
      });
      if (last) yield last;
    }, response);
  } catch (error) {
    if (response.headersSent) response.destroy();
    else
      response
        .writeHead(502, { 'content-type': 'text/plain; charset=utf-8' })
        .end(`Fonds could not fetch from ${url.host}: ${messageOf(error)}\n`);
  } finally {
    await recording?.discard();
  }
}

/** A WebSocket is passed through, and not recorded. */
export function relayUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer, url: URL): void {
  const close = () => socket.destroy();
  const upstream = send(
    url,
    request.method,
    fieldsOf(request).filter(([name]) => !/^proxy-/i.test(name)),
  );
  socket.on('error', close).once('close', () => upstream.destroy());
  upstream.on('error', close).on('response', close);
  upstream.on('upgrade', (answer, site, early) => {
    const lines = fieldsOf(answer).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(
      Buffer.concat([Buffer.from(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1'), early]),
    );
    site.write(head);
    pipeline(socket, site, socket, close);
  });
  upstream.end();
}
