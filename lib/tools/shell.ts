import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { FondsError } from '../errors.js';
import { shellQuote } from '../formats/toolspec/command.js';

export interface Invocation {
  /** Each one's output is piped into the next. */
  scripts: string[];
  folder: string;
  stdin?: string;
  stdout: string;
  stderr: string;
  seconds: number;
  stdoutBytes: number;
  stderrBytes: number;
}

export interface Ending {
  /** One for each script, unless it was stopped. */
  exitCodes: number[];
  /** Why it was stopped, or should have been. */
  stopped?: string;
  milliseconds: number;
}

/** All that a tool learns of this process's environment. Credentials are not among it. */
const PASSED_ON =
  /^(?:PATH|LANG|LANGUAGE|LC_\w+|TZ|JAVA_HOME|TESSDATA_PREFIX|(?:DY)?LD_LIBRARY_PATH|OMP_THREAD_LIMIT)$/;
const WATCH_INTERVAL = 100;

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/**
 * A shell that stays, and forks once for each command. Forking Node.js itself would cost more than a short tool does.
 * It leads a process group of its own, so that stopping it stops all that a tool has started.
 */
export class Shell {
  private child: ChildProcess | undefined;

  constructor(
    /** Holds the tools' home and temporary files. It is removed if this process dies. */
    private readonly scratch: string,
    private readonly fileBytes: number,
    private readonly signal: AbortSignal,
  ) {}

  async run(invocation: Invocation): Promise<Ending> {
    this.signal.throwIfAborted();
    const { scripts, folder, stdin = '/dev/null', stdout, stderr, seconds } = invocation;
    const child = this.child ?? (await this.start());
    const pipe = scripts
      .map((script, index) => `{ (eval ${shellQuote(script)}) 3<&- 4>&-; echo "${index} $?" >&4; }`)
      .join(' | ');
    const redirections = `<${shellQuote(stdin)} >${shellQuote(stdout)} 2>${shellQuote(stderr)}`;
    const started = performance.now();
    const overflow = () =>
      sizeOf(stdout) > invocation.stdoutBytes
        ? `it wrote more than ${invocation.stdoutBytes} bytes to stdout`
        : sizeOf(stderr) > invocation.stderrBytes
          ? `it wrote more than ${invocation.stderrBytes} bytes to stderr`
          : undefined;

    let replies = '';
    const stopped = await new Promise<string | undefined>((done) => {
      const end = (cause?: string) => {
        clearInterval(watch);
        child.off('exit', onExit).stdout?.off('data', onData);
        done(cause);
      };
      const onExit = () => end('it ended the shell that ran it');
      const onData = (text: string) => {
        replies += text;
        if (replies.endsWith('.\n')) end();
      };
      const watch = setInterval(() => {
        const isLate = this.signal.aborted || performance.now() - started > seconds * 1000;
        const cause = isLate ? `it ran past the time limit of ${seconds} s` : overflow();
        if (cause) end(cause);
      }, WATCH_INTERVAL);
      child.on('exit', onExit).stdout?.on('data', onData);
      child.stdin?.write(`cd ${shellQuote(folder)} && { ${pipe}; } ${redirections}; cd /; echo .\n`);
    });
    const milliseconds = performance.now() - started;
    if (stopped) await this.close();
    this.signal.throwIfAborted();
    const exitCodes: number[] = [];
    if (!stopped)
      for (const [, index, code] of replies.matchAll(/(\d+) (\d+)/g)) exitCodes[Number(index)] = Number(code);
    const lost = !stopped && scripts.some((_, index) => exitCodes[index] === undefined);
    return { exitCodes, milliseconds, stopped: lost ? 'it could not be started' : (stopped ?? overflow()) };
  }

  /** Ends the shell, and whatever the tools have left running. */
  async close(): Promise<void> {
    const { child } = this;
    this.child = undefined;
    if (!child?.pid) return;
    if (child.exitCode === null && child.signalCode === null) {
      process.kill(-child.pid, 'SIGKILL');
      await once(child, 'exit');
    } else {
      // The number of a shell that has ended may be another's by now, so the watcher is asked to end the group.
      await new Promise((sent) => (child.stdio[3] as Writable).write('\n', sent));
    }
    for (const stream of child.stdio) stream?.destroy();
  }

  private async start(): Promise<ChildProcess> {
    if (process.platform === 'win32')
      throw new FondsError('unavailable', 'Tools need a POSIX shell. On Windows, run Fonds under WSL.');
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)));
    // Tools run in another folder, where a relative entry would find files that came from the archive.
    env.PATH &&= env.PATH.split(':')
      .map((entry) => resolve(entry))
      .join(':');
    const home = join(this.scratch, 'home');
    mkdirSync(home, { recursive: true });
    const child = spawn('/bin/sh', [], {
      detached: true,
      env: { ...env, HOME: home, TMPDIR: home },
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    });
    await once(child, 'spawn');
    // A shell that has gone shows by its exit.
    for (const stream of child.stdio) stream?.on('error', () => {});
    child.stdout?.setEncoding('latin1');
    // The watcher's pipe closes however this process dies, and no tool outlives it.
    const watcher = `(read _ <&3 || rm -rf ${shellQuote(this.scratch)}; kill -s KILL 0) >/dev/null &`;
    child.stdin?.write(`${watcher}\nexec 4>&1\nulimit -c 0\nulimit -f ${Math.ceil(this.fileBytes / 512)}\n`);
    this.child = child;
    return child;
  }
}
