import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Assembly } from './assembly.js';

export interface Process {
  child: ChildProcess;
  /** The logical id of its function or job definition. */
  id: string;
  /** What it is working on: a function's event, or a container's overrides. */
  event?: { step?: string; collect?: boolean };
  /** The error that its death is reported as. */
  death?: string;
  closed: Promise<unknown>;
}

export const named = (name: string, message: string) => Object.assign(new Error(message), { name });

/** The processes that stand for functions and containers. Each has a template's environment and nothing else of ours. */
export class Processes {
  readonly bySession = new Map<string, Process>();
  log = '';

  constructor(
    private readonly assembly: Assembly,
    readonly folder: string,
  ) {}

  start(id: string, role: string, cwd: string, command: string[], variables: Record<string, string>, ipc = false) {
    const session = randomUUID();
    const kept = Object.entries(process.env).filter(([name]) => name.startsWith('AWS_'));
    const env = {
      ...Object.fromEntries(kept),
      ...Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, this.assembly.local(value)])),
      PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
      TMPDIR: mkdtempSync(join(this.folder, 'tmp-')),
      AWS_ENDPOINT_URL: `http://${this.assembly.addresses.proxy}`,
      AWS_ACCESS_KEY_ID: role,
      AWS_SESSION_TOKEN: session,
    };
    const stdio = ['ignore', 'pipe', 'pipe', ...(ipc ? ['ipc'] : [])] as never;
    const child = spawn(command[0], command.slice(1), { cwd, env, stdio, serialization: 'advanced' });
    for (const output of [child.stdout, child.stderr]) {
      output.on('data', (chunk) => {
        this.log += `[${id}] ${chunk}`;
      });
    }
    const started: Process = { child, id, closed: once(child, 'close').finally(() => this.bySession.delete(session)) };
    this.bySession.set(session, started);
    return started;
  }

  async close(): Promise<void> {
    const all = [...this.bySession.values()];
    for (const { child } of all) child.kill('SIGKILL');
    await Promise.allSettled(all.map(({ closed }) => closed));
  }
}
