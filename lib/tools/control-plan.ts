import { FondsError } from '../errors.js';
import { decodeText } from '../formats/charset.js';
import { shortHash } from '../formats/digest.js';
import { CorruptData } from '../formats/streams.js';
import {
  type ControlCommand,
  type ControlLine,
  joinedLines,
  parseControlLine,
} from '../formats/toolspec/control-file.js';
import type { ToolOperation } from '../formats/toolspec/toolspec.js';
import { checkNames, parametersOf, refuseCall, usedArguments } from './call.js';
import { type Location, type Machine, nameOfLocation, sourcesOf, targetOf } from './locations.js';

export const CONTROL_FILE_LIMIT = 256 << 20;
const FAULTS_SHOWN = 20;

export interface PlannedCommand {
  tool: string;
  operation: string;
  parameters: Record<string, string[]>;
  inputs: Record<string, Location[]>;
  outputs: Record<string, Location>;
}

/** A line that has been checked against its toolspecs. */
export interface PlannedLine {
  /** From its text and not its number, so that it is known again in a file that has been mended. */
  id: string;
  number: number;
  commands: PlannedCommand[];
  stdin?: Location;
  stdout?: Location;
}

export const sourcesOfLine = ({ stdin, commands }: PlannedLine): Location[] => [
  ...(stdin ? [stdin] : []),
  ...commands.flatMap(({ inputs }) => Object.values(inputs).flat()),
];

/** Gives each line to `visit`. Then, if any was malformed or refused, throws one error that lists them by number. */
export async function forEachLine(
  name: string,
  bytes: Buffer,
  visit: (line: ControlLine, number: number) => Promise<void>,
): Promise<void> {
  const faults: string[] = [];
  let count = 0;
  for (const { number, text } of joinedLines(await decodeText(bytes, 'utf-8'))) {
    try {
      const line = parseControlLine(text);
      if (line && text.includes('\ufffd')) throw new CorruptData('it is not in UTF-8; save the file as UTF-8');
      if (line) await visit(line, number);
    } catch (error) {
      if (!(error instanceof CorruptData || error instanceof FondsError)) throw error;
      if (++count <= FAULTS_SHOWN) faults.push(`line ${number}: ${error.message.replace(/\.$/, '')}.`);
    }
  }
  if (count > FAULTS_SHOWN) faults.push(`And ${count - FAULTS_SHOWN} more.`);
  if (count > 0) throw new FondsError('invalid', `Nothing was run. ${name}, ${faults.join(' ')}`);
}

function planCommand(operation: ToolOperation, { values }: ControlCommand, machine?: Machine): PlannedCommand {
  checkNames(operation, values);
  const planned: PlannedCommand = {
    tool: operation.tool,
    operation: operation.name,
    parameters: parametersOf(operation, values, machine !== undefined),
    inputs: {},
    outputs: {},
  };
  const used = [...usedArguments(operation, 'input'), ...usedArguments(operation, 'output')];
  for (const argument of operation.arguments) {
    const { name, kind, required } = argument;
    if (kind === 'parameter') continue;
    const value = values[name] || (kind === 'input' && used.includes(argument) ? argument.default : undefined);
    if (!value) {
      if (required && used.includes(argument)) throw refuseCall(operation, `needs --${name}`);
    } else if (kind === 'input') planned.inputs[name] = sourcesOf(value, machine);
    else planned.outputs[name] = targetOf(value, machine);
  }
  return planned;
}

/** Checks a whole control file before any of it runs. Lines run in any order, so none may undo another's work. */
export async function planControlFile(
  name: string,
  bytes: Buffer,
  operationNamed: (tool: string, operation: string) => Promise<ToolOperation>,
  machine?: Machine,
): Promise<PlannedLine[]> {
  const lines: PlannedLine[] = [];
  const repeats = new Map<string, number>();
  const writers = new Map<string, number>();
  const readers = new Map<string, number>();
  await forEachLine(name, bytes, async ({ stdin, commands, stdout }, number) => {
    const line: PlannedLine = { id: '', number, commands: [] };
    for (const [index, command] of commands.entries()) {
      const operation = await operationNamed(command.tool, command.operation);
      if (index === 0 && stdin === undefined && operation.stdin?.required)
        throw refuseCall(operation, 'reads standard input; begin the line with "location" >');
      line.commands.push(planCommand(operation, command, machine));
    }
    if (stdin !== undefined) {
      const [source, ...more] = sourcesOf(stdin, machine);
      if (more.length > 0) throw new CorruptData('standard input is one file, not a list');
      line.stdin = source;
    }
    if (stdout !== undefined) line.stdout = targetOf(stdout, machine);

    for (const source of sourcesOfLine(line).map(nameOfLocation)) {
      if (writers.has(source))
        throw new CorruptData(
          `${source} is written by line ${writers.get(source)}, and lines run in any order; use a pipe, or a second control file`,
        );
      readers.set(source, number);
    }
    const targets = [
      ...line.commands.flatMap(({ outputs }) => Object.values(outputs)),
      ...(line.stdout ? [line.stdout] : []),
    ];
    for (const target of targets.map(nameOfLocation).filter((each) => !each.endsWith('/') && each !== '/dev/null')) {
      if (readers.has(target))
        throw new CorruptData(`the output ${target} would replace an input of line ${readers.get(target)}`);
      if (writers.has(target)) throw new CorruptData(`${target} is also written by line ${writers.get(target)}`);
      writers.set(target, number);
    }

    const digest = shortHash(JSON.stringify([line.commands, line.stdin, line.stdout]), 24);
    const repeat = repeats.get(digest) ?? 0;
    repeats.set(digest, repeat + 1);
    lines.push({ ...line, id: `${digest}-${repeat}` });
  });
  if (lines.length === 0) throw new FondsError('invalid', `${name} has no line to run.`);
  return lines;
}
