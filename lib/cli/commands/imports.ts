import type { Command } from 'commander';
import type { IngestResult } from '../../archive/ingest/job.js';
import { collectionOption, type Session } from '../session.js';
import { count, printable } from '../terminal.js';
import { ensureCollection } from './ingest.js';

export function importCommands(program: Command, session: Session): void {
  program
    .command('import')
    .description('copy in the web archives of an S3 bucket or a WASAPI endpoint that have not been copied before')
    .argument('<source>', 's3://BUCKET/PREFIX, or the URL of a WASAPI webdata query')
    .addOption(collectionOption())
    .option('--user <name>', 'sign in to WASAPI, with the password in WASAPI_PASSWORD (without a user, a token)')
    .action(async (source: string, { collection, user }: { collection: string; user?: string }) => {
      const password = process.env.WASAPI_PASSWORD;
      if (user && !password) session.usage('--user needs the password in WASAPI_PASSWORD');
      const client = await session.client('import');
      await ensureCollection(client, collection);
      const { id } = await client.call('importFiles', { collection, source, user, password });
      await session.finish(client, id);
      const { containers } = (await client.call('jobResult', { job: id })).result as IngestResult;
      const added = containers.filter((container) => container.added);
      const items = added.reduce((sum, container) => sum + container.items, 0);
      await session.show({ collection, items, containers }, () =>
        printable(`Added ${count(items, 'item')} from ${count(added.length, 'new file')} to ${collection}.`),
      );
    });
}
