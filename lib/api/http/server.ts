import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import type { Hono } from 'hono';
import type { Archive } from '../../archive/archive.js';
import { OidcProvider, type OidcSettings } from '../../archive/oidc.js';
import { newSetupCode } from '../../archive/tokens.js';
import { upkeep } from '../../archive/upkeep.js';
import { codeOf, FondsError, messageOf } from '../../errors.js';
import { apiApp } from './api-app.js';
import type { HttpEnv, HttpService } from './common.js';
import { contentApp } from './content-app.js';

export interface ServerOptions {
  /** Default: loopback. */
  host?: string;
  /** 0 takes any free port. */
  port: number;
  contentPort: number;
  /** The address of the content origin as users reach it, if a proxy stands in front. */
  contentUrl?: string;
  privateReplayUrl?: string;
  oidc?: OidcSettings;
  log: HttpService['log'];
}

export interface RunningServer {
  url: string;
  contentUrl: string;
  /** Makes the first administrator, if there is none yet. */
  setupLink?: string;
  close(): Promise<void>;
}

async function listen(host: string, port: number): Promise<[Server, string]> {
  // A proxy in front may keep a connection for a minute, and would lose a request if we closed it first.
  const server = createServer({ maxHeaderSize: 128 * 1024, keepAliveTimeout: 75_000 }).listen(port, host);
  await once(server, 'listening').catch((error) => {
    throw new FondsError(
      'conflict',
      codeOf(error) === 'EADDRINUSE'
        ? `Port ${port} is in use. Choose another.`
        : `Cannot listen on ${host}:${port}: ${messageOf(error)}`,
    );
  });
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  return [server, `http://${name}:${(server.address() as AddressInfo).port}`];
}

/** Runs a chore now and then, never twice at once. Gives the function that stops it. */
function repeat(interval: number, chore: () => Promise<void>, log: HttpService['log']): () => Promise<void> {
  let running: Promise<void> | undefined;
  const run = () => {
    running ??= chore()
      .catch((error) => log({ time: new Date().toISOString(), error: messageOf(error) }))
      .finally(() => {
        running = undefined;
      });
  };
  const timer = setInterval(run, interval);
  run();
  return async () => {
    clearInterval(timer);
    await running;
  };
}

/** Serves both origins, and runs the queues. */
export async function startServer(
  archive: Archive,
  { host = '127.0.0.1', log, ...options }: ServerOptions,
): Promise<RunningServer> {
  const [api, url] = await listen(host, options.port);
  const [content, ownContentUrl] = await listen(host, options.contentPort).catch((error) => {
    api.close();
    throw error;
  });
  const contentUrl = options.contentUrl?.replace(/\/+$/, '') ?? ownContentUrl;
  const service: HttpService = {
    archive,
    contentUrl,
    privateReplayUrl: options.privateReplayUrl,
    oidc: options.oidc && new OidcProvider(options.oidc),
    log,
  };
  const serve = (server: Server, app: Hono<HttpEnv>) =>
    server.on(
      'request',
      getRequestListener((request, env) => {
        const { socket, url: rawTarget } = (env as HttpBindings).incoming;
        return app.fetch(request, { clientAddress: socket.remoteAddress, rawTarget });
      }),
    );
  serve(api, apiApp(service));
  serve(content, contentApp(service));
  const code = await newSetupCode(archive);
  // Leases are short, so that the jobs of a server that died are soon taken up.
  const chores = [repeat(2000, () => archive.jobs.schedule(), log), repeat(60_000, () => upkeep(archive), log)];
  return {
    url,
    contentUrl,
    setupLink: code && `${url}/#setup=${code}`,
    async close() {
      for (const server of [api, content]) server.close().closeAllConnections();
      await Promise.all(chores.map((stop) => stop()));
    },
  };
}
