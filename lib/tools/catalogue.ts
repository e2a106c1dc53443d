import { readFile } from 'node:fs/promises';
import type { Archive } from '../archive/archive.js';
import { builtFile } from '../assets.js';
import { FondsError } from '../errors.js';
import { CorruptData } from '../formats/streams.js';
import { readToolspec, type ToolOperation, type Toolspec } from '../formats/toolspec/toolspec.js';

const TOOLSPECS = 'toolspecs';
const keyOf = (tool: string) => ({ partition: TOOLSPECS, sort: tool });
const isToolName = (name: string) => /^[\p{L}\d][\p{L}\d._+-]{0,127}$/u.test(name);

/** `file` names it in a message. */
export async function parseToolspec(tool: string, bytes: Buffer, file = `${tool}.xml`): Promise<Toolspec> {
  return readToolspec(tool, bytes).catch((error) => {
    throw error instanceof CorruptData ? new FondsError('invalid', `${file}: ${error.message}.`) : error;
  });
}

/** Those of containers/tools/toolspecs, which the build has read. */
const builtIn = async (): Promise<Toolspec[]> => JSON.parse(await readFile(builtFile('assets/toolspecs.json'), 'utf8'));

/** A registered toolspec takes the place of a built-in one of its name. */
export async function listToolspecs(archive: Archive): Promise<(Toolspec & { builtIn: boolean })[]> {
  const all = new Map((await builtIn()).map((spec) => [spec.name, { ...spec, builtIn: true }]));
  for await (const spec of archive.ledger.list<Toolspec>(TOOLSPECS)) all.set(spec.name, { ...spec, builtIn: false });
  return [...all.values()].sort((a, b) => a.name.localeCompare(b.name));
}

export async function findToolspec(archive: Archive, tool: string): Promise<Toolspec | undefined> {
  if (!isToolName(tool)) return undefined;
  return (await archive.ledger.get<Toolspec>(keyOf(tool))) ?? (await builtIn()).find(({ name }) => name === tool);
}

/** The operation may go unnamed if the tool has only one. */
export function operationOf(spec: Toolspec | undefined, tool: string, name?: string): ToolOperation {
  if (!spec) throw new FondsError('not-found', `There is no toolspec for the tool ${tool}.`, 'tool');
  const { operations } = spec;
  const found = operations.find((each) => each.name === name || (name === undefined && operations.length === 1));
  if (found) return found;
  const fault = name === undefined ? `Name an operation of ${tool}` : `${tool} has no operation ${name}`;
  throw new FondsError('not-found', `${fault}; it has ${operations.map((each) => each.name).join(', ')}.`, 'operation');
}

export const findOperation = async (archive: Archive, tool: string, operation?: string): Promise<ToolOperation> =>
  operationOf(await findToolspec(archive, tool), tool, operation);

/** A toolspec runs any command that it likes, so only administrators may come here. */
export async function registerToolspec(
  archive: Archive,
  actor: string,
  tool: string,
  bytes: Buffer,
): Promise<Toolspec> {
  if (!isToolName(tool))
    throw new FondsError('invalid', `${tool} is no name for a tool: use letters, digits, and . _ + -.`, 'tool');
  const spec = await parseToolspec(tool, bytes);
  await archive.ledger.append(actor, async () => ({
    action: 'toolspec.register',
    detail: { tool, commands: spec.operations.map(({ command }) => command) },
    writes: [{ ...keyOf(tool), value: spec }],
  }));
  return spec;
}

export async function removeToolspec(archive: Archive, actor: string, tool: string): Promise<void> {
  await archive.ledger.append(actor, async () => {
    if (!isToolName(tool) || !(await archive.ledger.get(keyOf(tool))))
      throw new FondsError('not-found', `No toolspec is registered as ${tool}.`, 'tool');
    return { action: 'toolspec.remove', detail: { tool }, writes: [{ ...keyOf(tool), value: null }] };
  });
}
