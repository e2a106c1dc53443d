import type { Command } from 'commander';
import type { Session } from '../session.js';
import { referenceCommands } from './reference.js';

export function toolCommands(program: Command, session: Session): void {
  referenceCommands(program, session);
}
