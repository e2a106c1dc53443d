import { isUtf8 } from 'node:buffer';
import { mkdirSync, mkdtempSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { codeOf, FondsError, messageOf } from '../errors.js';
import { MIB, NO_BYTES } from '../formats/bytes.js';
import { CorruptData, collect } from '../formats/streams.js';
import { isSimple, renderCommand } from '../formats/toolspec/command.js';
import type { ToolOperation } from '../formats/toolspec/toolspec.js';
import { isDiskFull } from '../jobs/calls.js';
import { BatchMarks, type Shares } from './batch-output.js';
import { BatchSizer } from './batch-size.js';
import type { Call, CallResult, Command, InputFile, Limits, OutputFile } from './call.js';
import type { Journal } from './journal.js';
import { type Ending, type Invocation, type Script, Shell } from './shell.js';
import { filesAt, INLINE_LIMIT, removeQuietly, stageFile, Workspace } from './workspace.js';

/** Of the files of a batch on disk, and of its output in memory. */
const BATCH_BYTES = 256 * MIB;
/** Quick calls are given to the shell in rounds of about this many milliseconds. */
const ROUND_TIME = 60;
const ROUND_LIMIT = 32;
const BROKEN_PIPE = 141;

/** What a thread has learnt of a job's tools serves its later shards too. */
const sizers = new LRUCache<string, BatchSizer>({ max: 100 });
const versions = new LRUCache<string, string>({ max: 100 });

interface Member {
  call: Call;
  /** Its place in the batch. */
  index: number;
  path: string;
}

interface Batch {
  kind: string;
  command: Command;
  space: Workspace;
  marks: BatchMarks;
  sizer: BatchSizer;
  members: Member[];
  bytes: number;
}

/** A call that runs by itself, with its inputs in place. */
interface Staged {
  call: Call;
  tool: string;
  space: Workspace;
  invocation: Invocation;
  outputs: { output: OutputFile; path: string; required: boolean }[];
}

type Outcome = Pick<CallResult, 'exitCode' | 'error' | 'stderr' | 'milliseconds' | 'batch' | 'tries'>;

/** The result of a call whose file could not be read or written. Any other error is the step's own. */
export function failureOf({ id, note, commands }: Call, error: unknown): CallResult {
  const isOfFile = error instanceof FondsError || error instanceof CorruptData || /^E[A-Z]+$/.test(codeOf(error) ?? '');
  if (!isOfFile || isDiskFull(error)) throw error;
  const tool = commands.map(({ operation }) => operation.tool).join(' | ');
  const nothing = { stdout: '', stderr: '', milliseconds: 0, batch: 1, tries: 0, outputs: [] };
  return { id, note, ok: false, exitCode: null, error: messageOf(error), tool, ...nothing };
}

function judge({ exitCodes, stopped }: Ending, commands: Command[]): Pick<CallResult, 'exitCode' | 'error'> {
  if (stopped) return { exitCode: null, error: `The tool was stopped: ${stopped}.` };
  for (const [index, { operation }] of commands.entries()) {
    const exitCode = exitCodes[index] as number;
    // A later command may have read all that it needs.
    if (operation.success.includes(exitCode) || (exitCode === BROKEN_PIPE && index < commands.length - 1)) continue;
    const hint = exitCode === 127 ? '; is the program installed?' : '.';
    return { exitCode, error: `${operation.tool} ${operation.name} ended with exit code ${exitCode}${hint}` };
  }
  return { exitCode: exitCodes.at(-1) ?? null };
}

const scriptOf = ({ template }: ToolOperation, values: Record<string, string[]>): Script => ({
  text: renderCommand(template, values),
  isSimple: isSimple(template),
});

/** The one file of a call that can share an invocation with others. */
function batchableFile({ commands: [command, ...piped], stdin }: Call): InputFile | undefined {
  const [file, ...more] = Object.values(command?.inputs ?? {}).flat();
  if (!command?.operation.batch || !file || 'files' in file || stdin || piped.length + more.length > 0)
    return undefined;
  return Object.keys(command.outputs).length <= (command.operation.batch === 'folder' ? 1 : 0) ? file : undefined;
}

/** Runs the calls of one shard, one invocation at a time, and writes their results to a journal. */
export class CallRunner {
  private readonly folder: string;
  private readonly shell: Shell;
  private batch: Batch | undefined;
  private readonly round: Staged[] = [];
  private roundSize = 1;
  private roundBegun = 0;
  private readonly idle: Workspace[] = [];
  private folders = 0;

  constructor(
    private readonly job: string,
    scratchFolder: string,
    private readonly limits: Limits,
    private readonly journal: Journal,
    signal: AbortSignal,
  ) {
    mkdirSync(scratchFolder, { recursive: true });
    this.folder = mkdtempSync(join(scratchFolder, 'tools-'));
    this.shell = new Shell(this.folder, limits, signal);
  }

  /** The call's inputs have been read when this returns, though it may still wait for its batch to fill. */
  async add(call: Call): Promise<void> {
    const file = batchableFile(call);
    await (file ? this.addToBatch(call, file) : this.addToRound(call));
  }

  async flush(): Promise<void> {
    if (this.round.length > 0) await this.runRound(this.round.splice(0));
    const { batch } = this;
    this.batch = undefined;
    if (!batch) return;
    if (batch.members.length > 0) await this.runBatch(batch, batch.members);
    batch.space.remove();
  }

  async close(): Promise<void> {
    await this.shell.close();
    removeQuietly(this.folder);
  }

  private newSpace(): Workspace {
    return this.idle.pop() ?? new Workspace(join(this.folder, String(this.folders++)));
  }

  private release(space: Workspace, ending?: Ending): void {
    if (space.clear(ending)) this.idle.push(space);
  }

  private async invoke(script: Script, { folder, stdout, stderr }: Workspace, stdoutBytes: number): Promise<Ending> {
    const [ending] = await collect(this.shell.run([{ scripts: [script], folder, stdout, stderr, stdoutBytes }]));
    return ending as Ending;
  }

  private async toolOf({ tool, version, versionCommand }: ToolOperation): Promise<string> {
    if (!versionCommand) return `${tool} ${version ?? ''}`.trim();
    const key = `${this.job} ${tool}`;
    if (!versions.has(key)) {
      const space = this.newSpace();
      const ending = await this.invoke({ text: versionCommand, isSimple: false }, space, INLINE_LIMIT);
      const printed = `${space.printed('stdout', ending)} ${space.printed('stderr', ending)}`;
      const installed = ending.exitCodes[0] === 0 ? /\d+(?:[.-]\d+)*/.exec(printed)?.[0] : undefined;
      versions.set(key, `${tool} ${installed ?? ''}`.trim());
      this.release(space, ending);
    }
    return versions.get(key) as string;
  }

  private async addToRound(call: Call): Promise<void> {
    if (this.batch) await this.flush();
    const tools: string[] = [];
    for (const { operation } of call.commands) tools.push(await this.toolOf(operation));
    if (this.round.length === 0) this.roundBegun = performance.now();
    const space = this.newSpace();
    const { folder, stdout, stderr } = space;
    const stdoutBytes = call.stdout ? Infinity : this.limits.outputBytes;
    const invocation: Invocation = { scripts: [], folder, stdout, stderr, stdoutBytes };
    const outputs: Staged['outputs'] = [];
    try {
      for (const { operation, parameters, inputs, outputs: declared } of call.commands) {
        const values = { ...parameters };
        for (const [name, files] of Object.entries(inputs)) {
          values[name] = [];
          for (const file of files) values[name].push(await space.stage(file));
        }
        for (const [name, output] of Object.entries(declared)) {
          const path = space.place(output.name);
          values[name] = [path];
          const required = operation.arguments.some((each) => each.name === name && each.required);
          outputs.push({ output, path: join(folder, path), required });
        }
        invocation.scripts.push(scriptOf(operation, values));
      }
      invocation.stdin = call.stdin && (await space.stream(call.stdin));
    } catch (error) {
      this.release(space);
      await this.flush();
      return this.journal.append(failureOf(call, error));
    }
    this.round.push({ call, tool: tools.join(' | '), space, invocation, outputs });
    // Large inputs take long to stage, and so never pile up.
    if (this.round.length >= this.roundSize || performance.now() - this.roundBegun > ROUND_TIME) await this.flush();
  }

  private async runRound(round: Staged[], tries = 1): Promise<void> {
    const again: Staged[] = [];
    let index = 0;
    let milliseconds = 0;
    for await (const ending of this.shell.run(round.map(({ invocation }) => invocation))) {
      const staged = round[index++] as Staged;
      const { call, tool, space, outputs } = staged;
      milliseconds += ending.milliseconds;
      const verdict = judge(ending, call.commands);
      const missing = outputs.find(({ path, required }) => required && !filesAt(path));
      if (missing) verdict.error ??= `The tool did not write its output ${missing.output.name}.`;
      if (verdict.error && tries <= this.limits.retries) {
        for (const { path } of outputs) {
          removeQuietly(path);
          if (path.endsWith('/')) mkdirSync(path, { recursive: true });
        }
        again.push(staged);
        continue;
      }
      const stderr = space.printed('stderr', ending).toString();
      const made = (verdict.error ? [] : outputs).flatMap(({ output, path }) =>
        (filesAt(path) ?? []).map((below) => ({ output, below, path: below ? join(path, below) : path })),
      );
      const outcome = { ...verdict, stderr, milliseconds: ending.milliseconds, batch: 1, tries };
      await this.record(call, tool, outcome, made, space, call.stdout ? NO_BYTES : space.printed('stdout', ending));
      this.release(space, ending);
    }
    this.roundSize = Math.min(ROUND_LIMIT, (ROUND_TIME * round.length) / milliseconds);
    if (again.length > 0) await this.runRound(again, tries + 1);
  }

  private async addToBatch(call: Call, file: InputFile): Promise<void> {
    const command = call.commands[0] as Command;
    const { operation, parameters, inputs, outputs } = command;
    const kind = JSON.stringify([
      this.job,
      operation.tool,
      operation.name,
      parameters,
      ...[inputs, outputs].map(Object.keys),
    ]);
    if (this.batch?.kind !== kind) await this.flush();
    if (!this.batch) {
      const sizer = sizers.get(kind) ?? new BatchSizer(this.limits.seconds);
      sizers.set(kind, sizer);
      this.batch = { kind, command, space: this.newSpace(), sizer, marks: new BatchMarks(), members: [], bytes: 0 };
    }
    const { batch } = this;
    const index = batch.members.length;
    // With its mark, a name must still fit the file system's limit.
    const name = Buffer.byteLength(file.name) > 230 ? [...file.name].slice(-50).join('') : file.name;
    const path = join(batch.space.folder, batch.marks.markOf(index) + name);
    try {
      await stageFile(file, path);
    } catch (error) {
      return this.journal.append(failureOf(call, error));
    }
    // Without its input, whose bytes would stay in memory.
    batch.members.push({ call: { ...call, commands: [{ ...command, inputs: {} }] }, index, path });
    batch.bytes += statSync(path).size;
    if (index + 1 >= (this.limits.batchSize ?? batch.sizer.size) || batch.bytes >= BATCH_BYTES) await this.flush();
  }

  /** Runs some of a batch's files together. If that fails, it runs each half, until the offending file stands alone. */
  private async runBatch(batch: Batch, members: Member[], tries = 1): Promise<void> {
    const { command, marks, sizer, space } = batch;
    const tool = await this.toolOf(command.operation);
    const { script, outputFolder } = this.prepare(batch, members);
    const allowed = Math.max(this.limits.outputBytes, Math.min(this.limits.outputBytes * members.length, BATCH_BYTES));
    const ending = await this.invoke(script, space, allowed);
    const verdict = judge(ending, [command]);
    const [stdout, stderr] = (['stdout', 'stderr'] as const).map((stream) =>
      marks.split(
        space.printed(stream, ending, ending.stopped ? INLINE_LIMIT : allowed).toString(),
        batch.members.length,
      ),
    ) as [Shares, Shares];
    const made = (outputFolder && filesAt(outputFolder)) || [];
    const madeBy = new Map<number | undefined, string[]>();
    for (const below of made) {
      const owner = members.length === 1 ? members[0]?.index : marks.ownerOf(below);
      madeBy.set(owner, [...(madeBy.get(owner) ?? []), below]);
    }
    const hasOutput = ({ index }: Member) => stdout.shares[index] !== '' || madeBy.has(index);

    let finished = members;
    if (members.length === 1) {
      const [member] = members as [Member];
      const isDemanded = command.operation.arguments.some(({ name, required }) => required && name in command.outputs);
      if (isDemanded && made.length === 0) verdict.error ??= 'The tool did not write its output.';
      if (verdict.exitCode !== 0 && !hasOutput(member) && !stdout.common)
        verdict.error ??= `The tool ended with exit code ${verdict.exitCode}, and said nothing of the file.`;
      if (verdict.error && tries <= this.limits.retries) return this.runBatch(batch, members, tries + 1);
      if (verdict.error) sizer.noteFailure();
    } else if (verdict.error || madeBy.has(undefined)) finished = [];
    // Silence about a file is an answer only from a run that was clean, and whose output could all be shared out.
    else if (verdict.exitCode !== 0 || outputFolder || stdout.common) finished = members.filter(hasOutput);
    if (!verdict.error) sizer.measure(members.length, ending.milliseconds);

    for (const [position, { call, index }] of finished.entries()) {
      const [output] = Object.values(call.commands[0]?.outputs ?? {});
      const files = (verdict.error ? [] : (madeBy.get(index) ?? [])).map((below) => ({
        output: output as OutputFile,
        below: marks.unmarked(below),
        path: join(outputFolder ?? '', below),
      }));
      const outcome = {
        ...verdict,
        stderr: ((position === 0 ? stderr.common : '') + stderr.shares[index]).slice(0, INLINE_LIMIT),
        milliseconds: ending.milliseconds / members.length,
        batch: members.length,
        tries,
      };
      const share = Buffer.from(stdout.common + stdout.shares[index]);
      if (call.stdout || share.length >= INLINE_LIMIT) writeFileSync(space.stdout, share);
      await this.record(call, tool, outcome, files, space, call.stdout ? NO_BYTES : share);
    }
    const done = new Set(finished);
    const left = members.filter((member) => !done.has(member));
    const half = Math.ceil(left.length / 2);
    for (const part of [left.slice(0, half), left.slice(half)]) if (part.length > 0) await this.runBatch(batch, part);
  }

  private prepare({ command, space: { folder } }: Batch, members: Member[]): { script: Script; outputFolder?: string } {
    const { operation, parameters, inputs, outputs } = command;
    const [input = '', output] = [...Object.keys(inputs), ...Object.keys(outputs)];
    const values = { ...parameters, [input]: members.map(({ path }) => `./${basename(path)}`) };
    if (operation.batch === 'list') return { script: scriptOf(operation, values) };
    const number = this.folders++;
    const [from, to] = [`./input-${number}`, `./output-${number}`];
    for (const each of [from, to]) mkdirSync(join(folder, each));
    for (const member of members) {
      const path = join(folder, from, basename(member.path));
      // If an earlier try has removed the file, the tool says nothing of it, and that shows.
      if (filesAt(member.path)) renameSync(member.path, path);
      member.path = path;
    }
    values[input] = [from];
    if (output) values[output] = [to];
    return { script: scriptOf(operation, values), outputFolder: output && join(folder, to) };
  }

  /** Hands over what a call has made. `start` is the beginning of its stdout, which the workspace has whole. */
  private async record(
    call: Call,
    tool: string,
    outcome: Outcome,
    made: { output: OutputFile; below: string; path: string }[],
    { stdout }: Workspace,
    start: Buffer,
  ): Promise<void> {
    const { id, note } = call;
    const milliseconds = Math.round(outcome.milliseconds * 100) / 100;
    const result: CallResult = {
      id,
      note,
      ok: !outcome.error,
      ...outcome,
      milliseconds,
      tool,
      stdout: '',
      outputs: [],
    };
    try {
      const isWhole = start.length < INLINE_LIMIT && isUtf8(start);
      result.stdout = start.toString('utf8', 0, INLINE_LIMIT);
      if (!isWhole && result.exitCode !== null) result.stdoutKey = (await this.journal.keep(id, 'stdout', stdout)).key;
      if (call.stdout && result.ok) made.push({ output: call.stdout, below: '', path: stdout });
      for (const [index, { output, below, path }] of made.entries()) {
        const name = below ? posix.join(output.keepAs ?? output.name, below) : (output.keepAs ?? output.name);
        const { size } = statSync(path);
        await output.deliver?.(path, below);
        result.outputs.push({ name, size, ...(!output.deliver && (await this.journal.keep(id, `${index}`, path))) });
      }
    } catch (error) {
      Object.assign(result, { ok: false, error: `An output cannot be written: ${failureOf(call, error).error}` });
    }
    await this.journal.append(result);
  }
}
