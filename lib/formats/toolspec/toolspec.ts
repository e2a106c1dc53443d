import { CorruptData } from '../streams.js';
import { childAt, childrenNamed, readXml, type XmlElement, XmlError } from '../xml.js';
import { parseCommand, type Template } from './command.js';

/** Of the few attributes that Fonds adds to toolspecs. None is needed. */
export const FONDS_NAMESPACE = 'urn:fonds:toolspec';

export interface Argument {
  name: string;
  kind: 'input' | 'output' | 'parameter';
  required: boolean;
  description?: string;
  default?: string;
  /** Any value will do if there are none. */
  allowed: string[];
  extension?: string;
}

/** `list`: the input takes many files. `folder`: it takes a folder of them. */
export type BatchMode = 'list' | 'folder';

export interface ToolOperation {
  tool: string;
  name: string;
  description?: string;
  command: string;
  template: Template;
  arguments: Argument[];
  stdin?: { required: boolean };
  /** The version that the toolspec states. */
  version?: string;
  /** Prints the version that is really installed. */
  versionCommand?: string;
  batch?: BatchMode;
  /** The exit codes that are no failure. */
  success: number[];
}

export interface Toolspec {
  /** As in ToMaR, the name of its file. */
  name: string;
  version?: string;
  homepage?: string;
  operations: ToolOperation[];
}

const textOf = (parent: XmlElement, name: string) => childAt(parent, name)?.text.trim() || undefined;
const extra = ({ attributes }: XmlElement, name: string) => attributes[`{${FONDS_NAMESPACE}}${name}`]?.trim();
const isTrue = (text: string | undefined) => /^\s*(?:true|1)\s*$/i.test(text ?? '');

function nameOf(element: XmlElement, taken: { name: string }[]): string {
  const name = element.attributes.name?.trim();
  if (!name || name in Object.prototype) throw new XmlError(`the ${element.name} has no usable name`, element.line);
  if (taken.some((other) => other.name === name)) throw new XmlError(`the name ${name} is used twice`, element.line);
  return name;
}

function readArguments(operation: XmlElement): Argument[] {
  const found: Argument[] = [];
  for (const element of operation.children.flatMap(({ name, children }) =>
    /^(?:in|out)puts$/.test(name) ? children : [],
  )) {
    const kind = element.name;
    if (kind !== 'input' && kind !== 'output' && kind !== 'parameter') continue;
    found.push({
      name: nameOf(element, found),
      kind,
      // Version 1.0 may leave it unsaid.
      required: isTrue(element.attributes.required ?? String(kind !== 'parameter')),
      description: textOf(element, 'description'),
      default: textOf(element, 'defaultValue'),
      allowed: childrenNamed(element, 'possibleValue').map(({ text }) => text.trim()),
      extension: textOf(element, 'extension')?.replace(/^\./, ''),
    });
  }
  return found;
}

function readOperation(element: XmlElement): Omit<ToolOperation, 'tool' | 'name'> {
  const command = textOf(element, 'command');
  if (!command) throw new XmlError('the operation has no command', element.line);
  const declared = readArguments(element);
  const stdin = childAt(element, 'inputs', 'stdin');
  const batch = extra(element, 'batch');
  if (batch !== undefined && batch !== 'list' && batch !== 'folder')
    throw new XmlError('batch must be "list" or "folder"', element.line);
  const success = extra(element, 'success') ?? '0';
  if (!/^\d+(?:\s+\d+)*$/.test(success)) throw new XmlError('success must list exit codes', element.line);
  try {
    return {
      description: textOf(element, 'description'),
      command,
      template: parseCommand(command, new Set(declared.map(({ name }) => name))),
      arguments: declared,
      // The ToMaR paper writes <stdin>true</stdin>.
      stdin: stdin && { required: isTrue(stdin.attributes.required ?? stdin.text) },
      batch,
      success: success.split(/\s+/).map(Number),
    };
  } catch (error) {
    throw error instanceof CorruptData ? new XmlError(`in the command, ${error.message}`, element.line) : error;
  }
}

/** Reads a SCAPE toolspec of version 1.0 or 1.1. Throws `XmlError`. */
export async function readToolspec(tool: string, bytes: Buffer): Promise<Toolspec> {
  const root = await readXml(bytes);
  if (root.name !== 'tool') throw new XmlError(`the root element is ${root.name}, not tool`, root.line);
  const { version, homepage } = root.attributes;
  const versionCommand = extra(root, 'version');
  const operations: ToolOperation[] = [];
  for (const element of childrenNamed(childAt(root, 'operations'), 'operation'))
    operations.push({ tool, name: nameOf(element, operations), version, versionCommand, ...readOperation(element) });
  if (operations.length === 0) throw new XmlError('the tool has no operation', root.line);
  return { name: tool, version, homepage, operations };
}
