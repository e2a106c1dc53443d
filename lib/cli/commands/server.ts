import { once } from 'node:events';
import type { Command } from 'commander';
import type { InputOf } from '../../api/client.js';
import { commaList, positiveNumber, type Session, wholeNumber } from '../session.js';
import { tell } from '../terminal.js';

interface ServeOptions {
  host?: string;
  port: number;
  replayPort: number;
  replayUrl?: string;
  privateReplayUrl?: string;
  oidcIssuer?: string;
  oidcClient?: string;
  quiet?: boolean;
}

export function serverCommands(program: Command, session: Session): void {
  program
    .command('serve')
    .description('serve the API and archived content, and run the job queues')
    .option('--port <port>', 'of the management origin', wholeNumber, 8080)
    .option('--replay-port <port>', 'of the content origin', wholeNumber, 8081)
    .option('--host <address>', 'the address to listen on (default: loopback only)')
    .option('--replay-url <url>', 'the content origin as users reach it, behind a proxy')
    .option(
      '--private-replay-url <pattern>',
      'where private collections replay behind a proxy, such as https://*.replay.example.org',
    )
    .option('--oidc-issuer <url>', "the institution's OpenID Connect provider")
    .option('--oidc-client <id>', 'the client id that Fonds has there')
    .option('--quiet', 'log only failures')
    .action(
      async ({
        host,
        port,
        replayPort,
        replayUrl,
        privateReplayUrl,
        oidcIssuer: issuer,
        oidcClient: clientId,
        quiet,
      }: ServeOptions) => {
        if (Boolean(issuer) !== Boolean(clientId)) session.usage('--oidc-issuer and --oidc-client go together');
        const { archive } = await session.archive();
        const { startServer } = await import('../../api/http/server.js');
        const log = (entry: Record<string, unknown>) =>
          void ((!quiet || entry.error) && process.stderr.write(`${JSON.stringify(entry)}\n`));
        const oidc = issuer && clientId ? { issuer, clientId } : undefined;
        const { url, contentUrl, setupLink, close } = await startServer(archive, {
          host,
          port,
          contentPort: replayPort,
          contentUrl: replayUrl,
          privateReplayUrl,
          oidc,
          log,
        });
        session.atEnd(close);
        await session.show(
          { url, contentUrl, setupLink },
          () => `Fonds is at ${url}\nArchived content is at ${contentUrl}`,
        );
        if (setupLink && !session.options.json) {
          tell(`There is no administrator yet. This link works once: ${setupLink}`);
          tell(`Or in a terminal: fonds setup "${setupLink}" --user NAME`);
        }
        await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
      },
    );

  program
    .command('setup')
    .description("become a server's first administrator, and print an API token")
    .argument('<link>', 'the link that the server printed')
    .requiredOption('--user <id>', 'a name or e-mail address')
    .action(async (link: string, { user }: { user: string }) => {
      const [, endpoint = '', code = ''] =
        /^(.+?)\/?#setup=(.+)$/.exec(link.trim()) ?? session.usage('this is not the link that the server printed');
      const { httpClient } = await import('../../api/http-client.js');
      await session.show(await httpClient(endpoint).call('setup', { code, user }), ({ token }) => token);
    });

  program
    .command('settings')
    .description("show or change the installation's settings")
    .option('--cors-origins <origins>', 'the catalogues whose pages may call the API, joined by commas', commaList)
    .option('--webhook-hosts <hosts>', 'the hosts that webhooks may go to, joined by commas', commaList)
    .option('--grace-days <days>', 'for how long what is removed can be restored', wholeNumber)
    .option('--requests-per-minute <n>', 'for each user or anonymous address', positiveNumber)
    .action(async (changes: InputOf<'changeSettings'>) => {
      const client = await session.client();
      await session.show(
        await (Object.keys(changes).length > 0
          ? client.call('changeSettings', changes)
          : client.call('getSettings', {})),
      );
    });
}
