import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { FondsError } from '../errors.js';
import { shellQuote } from '../formats/toolspec/command.js';

export interface Script {
  text: string;
  /** It cannot change or end the shell that runs it. */
  isSimple: boolean;
}

export interface Invocation {
  /** Each one's output is piped into the next. */
  scripts: Script[];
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
  stdoutSize: number;
  stderrSize: number;
}

/** All that a tool learns of this process's environment. Credentials are not among it. */
const PASSED_ON =
  /^(?:PATH|LANG|LANGUAGE|LC_\w+|TZ|JAVA_HOME|TESSDATA_PREFIX|(?:DY)?LD_LIBRARY_PATH|OMP_THREAD_LIMIT)$/;
const WATCH_INTERVAL = 100;

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/**
 * A shell that stays, and starts each command. Forking Node.js itself would cost more than a short tool does.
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
    const commands = scripts.map(({ text, isSimple }) => `${isSimple ? text : `(eval ${shellQuote(text)})`} 3<&- 4>&-`);
    // A pipe's own exit code is only that of its last command.
    const pipe = commands.map((command, index) =>
      index < commands.length - 1 ? `{ ${command}; echo ${index} $? >&4; }` : `{ ${command}; }`,
    );
    const redirections = `<${shellQuote(stdin)} >${shellQuote(stdout)} 2>${shellQuote(stderr)}`;
    const started = performance.now();
    const overflow = (stdoutSize: number, stderrSize: number) => {
      if (stdoutSize > invocation.stdoutBytes) return `it wrote more than ${invocation.stdoutBytes} bytes to stdout`;
      return stderrSize > invocation.stderrBytes
        ? `it wrote more than ${invocation.stderrBytes} bytes to stderr`
        : undefined;
    };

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
        const cause = isLate ? `it ran past the time limit of ${seconds} s` : overflow(sizeOf(stdout), sizeOf(stderr));
        if (cause) end(cause);
      }, WATCH_INTERVAL);
      child.on('exit', onExit).stdout?.on('data', onData);
      const reply = `echo ${commands.length - 1} $? .`;
      child.stdin?.write(`cd ${shellQuote(folder)} && { ${pipe.join(' | ')}; } ${redirections}; ${reply}\n`);
    });
    const milliseconds = performance.now() - started;
    if (stopped) await this.close();
    this.signal.throwIfAborted();
    const exitCodes: number[] = [];
    if (!stopped)
      for (const [, index, code] of replies.matchAll(/(\d+) (\d+)/g)) exitCodes[Number(index)] = Number(code);
    const stdoutSize = sizeOf(stdout);
    const stderrSize = sizeOf(stderr);
    return { exitCodes, milliseconds, stdoutSize, stderrSize, stopped: stopped ?? overflow(stdoutSize, stderrSize) };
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
