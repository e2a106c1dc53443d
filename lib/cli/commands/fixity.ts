import type { Command } from 'commander';
import { entriesOf } from '../../api/client.js';
import type { AuditResult } from '../../fixity/audit.js';
import type { Check } from '../../fixity/checks.js';
import { collectionOption, EXIT, type Session, wholeNumber } from '../session.js';
import { count, formatBytes } from '../terminal.js';

interface Options {
  collection: string;
}

const columnsOf = (check: Check | undefined) => ({
  checked: check?.time ?? 'never',
  first: check?.first,
  second: check?.second,
  restored: check?.restored,
});

export function fixityCommands(program: Command, session: Session): void {
  const parent = program.command('fixity').description('check that stored containers are still what they were');
  const command = (name: string, description: string) =>
    parent.command(name).description(description).addOption(collectionOption());

  command('audit', 'read containers and their second copies, and repair either from the other')
    .argument('[container...]', 'default: all')
    .option('--no-repair', 'only report')
    .action(async (ids: string[], { collection, repair }: Options & { repair: boolean }) => {
      const client = await session.client('audit');
      const { id: job } = await client.call('auditFixity', {
        collection,
        containers: ids.length > 0 ? ids : undefined,
        repair,
      });
      await session.finish(client, job);
      const result = (await client.call('jobResult', { job })).result as AuditResult;
      if (result.unsound > 0) session.exitCode = EXIT.failed;
      const { containers, bytes, repaired, copied, unsound } = result;
      await session.show(
        result,
        () =>
          `Audited ${count(containers, 'container')}, ${formatBytes(bytes)}: ${unsound} with a fault, ${repaired} repaired` +
          `${copied > 0 ? `, ${copied} given a second copy` : ''}.`,
      );
    });

  command('status', 'list the containers, each with its last check')
    .option('--unsound', 'only those with a fault')
    .action(async (options: Options & { unsound?: boolean }) =>
      session.list(
        entriesOf(await session.client(), 'listFixity', options),
        ({ container, name, last }) => ({ container, name, ...columnsOf(last) }),
        options.unsound ? 'No container has a known fault.' : 'The collection has no container.',
      ),
    );

  command('history', 'list the checks of a container, newest first')
    .argument('<container>')
    .action(async (container: string, { collection }: Options) =>
      session.list(
        entriesOf(await session.client(), 'fixityHistory', { collection, container }),
        (check) => ({ ...columnsOf(check), cause: check.cause }),
        'It has never been checked.',
      ),
    );

  command('schedule', 'show or set how often a server audits each container')
    .option('--every-days <n>', '0 for never', wholeNumber)
    .action(async ({ collection, everyDays }: Options & { everyDays?: number }) => {
      const client = await session.client();
      await session.show(
        await (everyDays === undefined
          ? client.call('getAuditSchedule', { collection })
          : client.call('setAuditSchedule', { collection, everyDays })),
      );
    });
}
