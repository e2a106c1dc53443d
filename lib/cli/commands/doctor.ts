import type { Command } from 'commander';
import { EXIT, type Session } from '../session.js';
import { printable, tell } from '../terminal.js';

export function doctorCommands(program: Command, session: Session): void {
  program
    .command('doctor')
    .description('try out a deployment or store from end to end, in a collection that is cleared afterwards')
    .action(async () => {
      const { examine } = await import('../checks.js');
      const checks = await examine(await session.client(), (name) => tell(`${name} ...`));
      const ok = checks.every((check) => check.ok);
      if (!ok) session.exitCode = EXIT.failed;
      const lines = checks.map(({ name, ok, error }) =>
        printable(ok ? `ok      ${name}` : `FAILED  ${name}: ${error}`),
      );
      await session.show({ ok, checks }, () => lines.join('\n'));
    });
}
