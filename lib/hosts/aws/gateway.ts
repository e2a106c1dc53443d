import { hash, timingSafeEqual } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import type { APIGatewayProxyEvent } from 'aws-lambda';
import { EDGE_HEADERS } from './names.js';

interface Details {
  clientAddress: string;
  rawTarget: string;
}

export interface Origin {
  /** What CloudFront sends to show that a request came through it. */
  secret: string;
  fetch(request: Request, details: Details): Response | Promise<Response>;
}

/** The request as the browser sent it. Undefined if it did not come through CloudFront. */
function requestOf(event: APIGatewayProxyEvent, secret: string): [Request, Details] | undefined {
  const headers = new Headers();
  for (const [name, values] of Object.entries(event.multiValueHeaders ?? {}))
    for (const value of values ?? []) headers.append(name, /[^\0-\xff]/.test(value) ? encodeURI(value) : value);
  const take = (name: keyof typeof EDGE_HEADERS) => {
    const value = headers.get(EDGE_HEADERS[name]) ?? '';
    headers.delete(EDGE_HEADERS[name]);
    return value;
  };
  if (!timingSafeEqual(hash('sha256', take('secret'), 'buffer'), hash('sha256', secret, 'buffer'))) return undefined;
  const [host, target, address] = [take('host'), Buffer.from(take('target'), 'base64url').toString(), take('address')];
  headers.set('host', host);
  const { httpMethod: method, body, isBase64Encoded } = event;
  const hasBody = body && method !== 'GET' && method !== 'HEAD';
  const init = { method, headers, body: hasBody ? Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8') : undefined };
  return [new Request(`https://${host}${target}`, init), { clientAddress: address, rawTarget: target }];
}

/** A function behind a REST API that streams its answers, so that they are not held to Lambda's 6 MB. */
export const gatewayHandler = (open: () => Promise<Origin>) =>
  awslambda.streamifyResponse<APIGatewayProxyEvent>(async (event, stream) => {
    const origin = await open();
    const request = requestOf(event, origin.secret);
    const response = request
      ? await origin.fetch(...request)
      : new Response('Use the public address.', { status: 403 });
    const headers = Object.fromEntries([...response.headers].filter(([name]) => name !== 'set-cookie'));
    const metadata = { statusCode: response.status, headers, cookies: response.headers.getSetCookie() };
    const output = awslambda.HttpResponseStream.from(stream, metadata);
    // The runtime sends the status and headers with the first write, so there must be one.
    output.write('');
    await pipeline(response.body ?? [], output);
  });
