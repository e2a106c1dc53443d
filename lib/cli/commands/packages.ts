import type { Command } from 'commander';
import type { Session } from '../session.js';
import { validateCommand } from './validate.js';

export function packageCommands(program: Command, session: Session): void {
  validateCommand(program.command('package').description('work with archival packages'), session);
}
