import { hash, timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { RequestError, Server } from 'proxy-chain';
import { codeOf, FondsError, messageOf } from '../errors.js';
import type { Authority } from './authority.js';
import type { NeverList } from './never.js';
import { Recording, type RecordingSetting } from './recording.js';
import { relay, relayUpgrade } from './relay.js';

export interface ProxyOptions extends RecordingSetting {
  host: string;
  port: number;
  /** Asked of every client, with any user name. */
  password?: string;
  authority: Authority;
  never: NeverList;
}

const TLS_HANDSHAKE = 22;

const isSame = (a: string, b: string) => timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));

/**
 * proxy-chain listens, checks the password, and tunnels to the sites that are never recorded, whose TLS is left
 * unopened. Every other exchange comes to `handle`.
 */
export class RecordingProxy extends Server {
  /** Parses the requests within tunnels. It listens on no port. */
  private readonly inner = createServer({ maxHeaderSize: 128 * 1024, requestTimeout: 0 });
  private readonly origins = new WeakMap<object, string>();

  constructor(private readonly options: ProxyOptions) {
    super({ host: options.host, port: options.port, authRealm: 'Fonds' });
    const { password, never } = options;
    this.prepareRequestFunction = ({ password: given, hostname, port, isHttp }) => {
      if (password !== undefined && !isSame(given, password)) return { requestAuthentication: true };
      if (isHttp || never.covers(`http://${hostname}/`)) return {};
      const entrance = createServer().removeAllListeners('connection');
      return { customConnectServer: entrance.on('connection', (socket) => this.openTunnel(socket, hostname, port)) };
    };
    this.server.requestTimeout = 0;
    const urlOf = ({ socket, url }: IncomingMessage) =>
      url?.startsWith('/') ? URL.parse(this.origins.get(socket) + url) : null;
    this.inner.on('request', (request, response) => this.handle(request, response, urlOf(request)));
    this.inner.on('upgrade', (request, socket, head) => {
      const url = urlOf(request);
      if (url) relayUpgrade(request, socket, head, url);
      else socket.destroy();
    });
  }

  async start(): Promise<void> {
    const { host, port } = this.options;
    await this.listen().catch((error) => {
      const cause = codeOf(error) === 'EADDRINUSE' ? 'the port is in use' : messageOf(error);
      throw new FondsError('conflict', `Cannot listen on ${host}:${port}: ${cause}.`);
    });
  }

  override async onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // Other devices fetch the certificate from here. It is no secret.
    if (request.url === '/authority.crt') {
      response
        .writeHead(200, { 'content-type': 'application/x-x509-ca-cert' })
        .end(this.options.authority.certificate.toString('pem'));
      return;
    }
    await this.prepareRequestHandling(request).then(
      ({ trgParsed }) => this.handle(request, response, trgParsed),
      (error) => this.failRequest(request, error),
    );
  }

  /** The library knows its own errors by the name of their class, which bundling changes. */
  override failRequest(request: IncomingMessage, error: Error): void {
    super.failRequest(request, error instanceof RequestError ? Object.assign(error, { name: 'RequestError' }) : error);
  }

  /** A tunnel holds TLS or, for a plain WebSocket, HTTP. */
  private openTunnel(socket: Socket, hostname: string, port: number): void {
    socket.once('readable', async () => {
      try {
        const start: Buffer = socket.read();
        socket.unshift(start);
        const secureContext =
          start[0] === TLS_HANDSHAKE && (await this.options.authority.contextFor(hostname.replace(/^\[|\]$/g, '')));
        const stream = secureContext
          ? new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ['http/1.1'] })
          : socket;
        this.origins.set(stream, `${secureContext ? 'https' : 'http'}://${hostname}:${port}`);
        this.inner.emit('connection', stream);
      } catch {
        socket.destroy();
      }
    });
  }

  private async handle(request: IncomingMessage, response: ServerResponse, url: URL | null): Promise<void> {
    if (!url) return void response.writeHead(400).end();
    const { never, secrets } = this.options;
    const { method = 'GET', headers } = request;
    Object.assign(url, { username: '', password: '', hash: '' });
    // What a page of such a site loads from elsewhere is part of it. A link followed from it is not.
    const isPartOfNever =
      never.covers(headers.referer ?? headers.origin ?? '') && !/^text\/html/.test(headers.accept ?? '');
    const isLeftOut =
      never.covers(url.href) ||
      isPartOfNever ||
      method === 'HEAD' ||
      method === 'OPTIONS' ||
      secrets.hasSecretInQuery(url);
    await relay(request, response, url, isLeftOut ? undefined : new Recording(this.options, url, method));
  }
}
