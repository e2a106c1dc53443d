import { posix } from 'node:path';
import { FondsError } from '../errors.js';
import { MIB } from '../formats/bytes.js';
import { slotsOf } from '../formats/toolspec/command.js';
import type { Argument, ToolOperation } from '../formats/toolspec/toolspec.js';

export interface InputFile {
  /** The name that the tool sees. */
  name: string;
  open(): AsyncIterable<Buffer> | Iterable<Buffer>;
  /** Where it lies on this machine, if it does. */
  path?: string;
  size?: number;
}

export interface InputFolder {
  name: string;
  /** Their names are paths below the folder. */
  files: InputFile[];
}

export interface OutputFile {
  /** The name that the tool sees. With a final slash, a folder that is made for it. */
  name: string;
  /** Its name among the job's outputs. */
  keepAs?: string;
  /** Sends a finished file elsewhere, instead of keeping it. `below` is its path in an output that is a folder. */
  deliver?(path: string, below: string): Promise<void>;
}

export interface Command {
  operation: ToolOperation;
  /** The words of each parameter. */
  parameters: Record<string, string[]>;
  inputs: Record<string, (InputFile | InputFolder)[]>;
  outputs: Record<string, OutputFile>;
}

/** One line of a control file, or one operation on one item. */
export interface Call<Note = unknown> {
  /** Unique in its shard, and the same each time that the shard is read. */
  id: string;
  /** Small JSON that comes back with the result. */
  note: Note;
  /** Each feeds the next. */
  commands: Command[];
  stdin?: InputFile;
  stdout?: OutputFile;
}

export interface Output {
  name: string;
  size: number;
  /** These two only if it is kept in the object store. */
  key?: string;
  sha256?: string;
}

export interface CallResult<Note = unknown> {
  id: string;
  note: Note;
  ok: boolean;
  /** Of the first command that failed, or else of the last. Null if it was stopped, or never began. */
  exitCode: number | null;
  error?: string;
  /** Its beginning, if `stdoutKey` names an object with all of it. */
  stdout: string;
  stdoutKey?: string;
  stderr: string;
  /** In a batch, an equal share of the batch's time. */
  milliseconds: number;
  /** How many files shared the invocation. */
  batch: number;
  tries: number;
  /** With its version. */
  tool: string;
  outputs: Output[];
}

export interface Limits {
  /** For one invocation. */
  seconds: number;
  /** Of stderr, and of a stdout that is not redirected, for each file. */
  outputBytes: number;
  /** Of any file that a tool writes. */
  fileBytes: number;
  retries: number;
  /** Found by measurement if it is not set. */
  batchSize?: number;
}

export const DEFAULT_LIMITS: Limits = { seconds: 600, outputBytes: 16 * MIB, fileBytes: 256 * 1024 * MIB, retries: 0 };

/** The arguments of a kind that the command mentions. Nothing else can be demanded. */
export function usedArguments({ arguments: declared, template }: ToolOperation, kind: Argument['kind']): Argument[] {
  const slots = slotsOf(template);
  return declared.filter((each) => each.kind === kind && slots.some(({ name }) => name === each.name));
}

export const refuseCall = ({ tool, name }: ToolOperation, fault: string): FondsError =>
  new FondsError('invalid', `${tool} ${name} ${fault}.`);

/** ToMaR drops a misspelt name, and with it the value. */
export function checkNames(operation: ToolOperation, given: object, kind?: Argument['kind']): void {
  const known = operation.arguments.filter((each) => (kind ?? each.kind) === each.kind).map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw refuseCall(operation, `has no --${unknown}${known.length > 0 ? `; it takes --${known.join(', --')}` : ''}`);
}

/** What a tool could take for an option, a list of options, a file outside its folder, or a URL. */
const REACHES_OUT = /^\s*(?:[-+](?![\d.]+$)|[@|~])|(?:^|[^\p{L}\d])[/\\]|(?:^|[^\p{L}\d.])\.\.(?![\p{L}\d.])|[\r\n]/u;

/**
 * Applies defaults, and enforces required and allowed values. A value is one word, unless the toolspec itself wrote
 * it. Someone who is not `trusted` with this machine's files cannot make a parameter name one.
 */
export function parametersOf(
  operation: ToolOperation,
  given: Readonly<Record<string, string>>,
  trusted: boolean,
): Command['parameters'] {
  const parameters: Command['parameters'] = {};
  for (const { name, required, allowed, default: usual } of usedArguments(operation, 'parameter')) {
    const value = given[name] ?? usual;
    if (value === undefined) {
      if (required) throw refuseCall(operation, `needs --${name}`);
    } else if (value === usual || allowed.includes(value)) parameters[name] = value.match(/\S+/g) ?? [];
    else if (allowed.length > 0)
      throw refuseCall(operation, `takes for --${name} only ${allowed.map((each) => JSON.stringify(each)).join(', ')}`);
    else if (value.includes('\0') || (!trusted && REACHES_OUT.test(value)))
      throw refuseCall(operation, `takes for --${name} no option, path or URL that its toolspec does not list`);
    else parameters[name] = value === '' && !required ? [] : [value];
  }
  for (const { name, quoting } of slotsOf(operation.template))
    if (quoting === 'arithmetic' && !/^-?\d+$/.test(parameters[name]?.join(' ') ?? ''))
      throw refuseCall(operation, `takes for --${name} only a whole number`);
  return parameters;
}

/** Many tools read `[0]`, `%d` or `*` in a file's name as an instruction. */
export function plainName(name: string): string {
  const plain = posix.basename(name).replace(/[^\p{L}\p{M}\d._-]+/gu, '_');
  return [...plain]
    .slice(-50)
    .join('')
    .replace(/^[._-]+$|^$/, 'file');
}

/** The call that runs an operation on one file: as its input, or else on its standard input. */
export function fileCall<Note>(
  operation: ToolOperation,
  { id, ...given }: InputFile & { id: string },
  note: Note,
  parameters: Readonly<Record<string, string>> = {},
): Call<Note> {
  const file = { ...given, name: plainName(given.name) };
  const [input, ...more] = usedArguments(operation, 'input').sort((a, b) => Number(b.required) - Number(a.required));
  if (input ? more.some(({ required }) => required) || operation.stdin?.required : !operation.stdin)
    throw refuseCall(operation, 'does not take just one file; run it from a control file');
  const stem = posix.parse(file.name).name;
  const outputs = usedArguments(operation, 'output').map(({ name, extension }, index, all) => {
    const plain = `${stem}${all.length > 1 ? `.${index + 1}` : ''}.${plainName(extension ?? 'out')}`;
    return [name, { name: operation.batch === 'folder' ? 'output/' : plain }];
  });
  const command: Command = {
    operation,
    parameters: parametersOf(operation, parameters, true),
    inputs: input ? { [input.name]: [file] } : {},
    outputs: Object.fromEntries(outputs),
  };
  return { id, note, commands: [command], stdin: input ? undefined : file };
}
