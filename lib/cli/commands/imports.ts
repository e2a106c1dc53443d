import type { Command } from 'commander';
import type { Session } from '../session.js';

export function importCommands(_program: Command, _session: Session): void {}
