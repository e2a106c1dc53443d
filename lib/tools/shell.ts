import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { FondsError } from '../errors.js';
import { shellQuote } from '../formats/toolspec/command.js';
import type { Limits } from './call.js';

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
  /** The most that it may print. */
  stdoutBytes: number;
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

/** The shell answers it with a line that has the place and exit code of each script, and ends in a dot. */
function requestOf({ scripts, folder, stdin = '/dev/null', stdout, stderr }: Invocation): string {
  const last = scripts.length - 1;
  const pipe = scripts.map(({ text, isSimple }, index) => {
    const command = `${isSimple ? text : `(eval ${shellQuote(text)})`} 3<&- 4>&-`;
    // A pipe's own exit code is only that of its last command.
    return index < last ? `{ ${command}; echo ${index} $? >&4; }` : `{ ${command}; }`;
  });
  const redirections = `<${shellQuote(stdin)} >${shellQuote(stdout)} 2>${shellQuote(stderr)}`;
  return `cd ${shellQuote(folder)} && { ${pipe.join(' | ')}; } ${redirections}; echo ${last} $? .\n`;
}

/**
 * A shell that stays, and starts each command. Forking Node.js itself would cost more than a short tool does.
 * It leads a process group of its own, so that stopping it stops all that a tool has started.
 */
export class Shell {
  private child: ChildProcess | undefined;

  constructor(
    /** Holds the tools' home and temporary files. It is removed if this process dies. */
    private readonly scratch: string,
    private readonly limits: Limits,
    private readonly signal: AbortSignal,
  ) {}

  /**
   * Runs invocations one after another. The shell is given all of them at once, and the endings of quick ones come
   * together, since going back and forth for each costs a good part of a short command.
   */
  async *run(invocations: readonly Invocation[]): AsyncGenerator<Ending> {
    for (let done = 0; done < invocations.length; ) {
      for await (const ending of this.runUntilStopped(invocations.slice(done))) {
        done++;
        yield ending;
      }
    }
  }

  private async *runUntilStopped(invocations: Invocation[]): AsyncGenerator<Ending> {
    this.signal.throwIfAborted();
    const child = this.child ?? (await this.start());
    const answers: { text: string; milliseconds: number }[] = [];
    let started = performance.now();
    let rest = '';
    let wake = () => {};
    const onData = (text: string) => {
      const whole = (rest + text).split('.\n');
      rest = whole.pop() as string;
      const now = performance.now();
      for (const answer of whole) answers.push({ text: answer, milliseconds: (now - started) / whole.length });
      if (whole.length > 0) started = now;
      if (answers.length === invocations.length) wake();
    };
    const watch = setInterval(() => wake(), WATCH_INTERVAL);
    child.stdout?.on('data', onData);
    try {
      child.stdin?.write(invocations.map(requestOf).join(''));
      for (const [index, invocation] of invocations.entries()) {
        while (!answers[index]) {
          await new Promise<void>((resume) => {
            wake = resume;
          });
          this.signal.throwIfAborted();
          if (answers[index]) break;
          const ending = this.endingOf(invocation, '', performance.now() - started);
          if (child.exitCode !== null || child.signalCode) ending.stopped = 'it ended the shell that ran it';
          if (ending.milliseconds > this.limits.seconds * 1000)
            ending.stopped = `it ran past the time limit of ${this.limits.seconds} s`;
          if (!ending.stopped) continue;
          await this.close();
          return yield ending;
        }
        const { text, milliseconds } = answers[index] as (typeof answers)[number];
        yield this.endingOf(invocation, text, milliseconds);
      }
    } finally {
      clearInterval(watch);
      child.stdout?.off('data', onData);
    }
  }

  private endingOf({ stdout, stderr, stdoutBytes }: Invocation, answer: string, milliseconds: number): Ending {
    const ending: Ending = { exitCodes: [], milliseconds, stdoutSize: sizeOf(stdout), stderrSize: sizeOf(stderr) };
    for (const [, index, code] of answer.matchAll(/(\d+) (\d+)/g)) ending.exitCodes[Number(index)] = Number(code);
    const { outputBytes } = this.limits;
    if (ending.stderrSize > outputBytes) ending.stopped = `it wrote more than ${outputBytes} bytes to stderr`;
    if (ending.stdoutSize > stdoutBytes) ending.stopped = `it wrote more than ${stdoutBytes} bytes to stdout`;
    return ending;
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
    child.stdin?.write(`${watcher}\nexec 4>&1\nulimit -c 0\nulimit -f ${Math.ceil(this.limits.fileBytes / 512)}\n`);
    this.child = child;
    return child;
  }
}
