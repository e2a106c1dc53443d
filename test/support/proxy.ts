import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { connect } from 'node:tls';

export interface ProxiedRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** The certificate to trust. */
  ca?: string;
  password?: string;
}

/** Makes a request through a proxy, as a browser would. */
export async function throughProxy(
  proxy: string,
  url: string,
  { body, ca, password, ...options }: ProxiedRequest = {},
) {
  const { host, hostname, protocol, pathname, search } = new URL(url);
  const credentials = password ? { 'proxy-authorization': `Basic ${btoa(`me:${password}`)}` } : {};
  let route: object = { path: url, agent: false, headers: { host, ...credentials, ...options.headers } };
  if (protocol === 'https:') {
    const [opened, socket] = await once(
      request(proxy, { method: 'CONNECT', path: host, headers: credentials }).end(),
      'connect',
    );
    if (opened.statusCode !== 200)
      return { status: opened.statusCode, headers: opened.headers, bytes: Buffer.alloc(0), text: '' };
    const createConnection = () => connect({ socket, ca, servername: hostname });
    route = { path: pathname + search, headers: { host, ...options.headers }, createConnection };
  }
  const method = options.method ?? (body === undefined ? 'GET' : 'POST');
  const [answer] = await once(request(proxy, { method, ...route }).end(body), 'response');
  const bytes = await buffer(answer);
  return { status: answer.statusCode, headers: answer.headers, bytes, text: bytes.toString() };
}
