import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { codeOf, FondsError } from '../errors.js';
import { positiveNumber, repeated, restrictedOption, wholeNumber } from './session.js';

export interface RunOptions {
  toolspecs?: string;
  timeout?: number;
  retries?: number;
  batchSize?: number;
  maxOutput?: number;
  maxFileSize?: number;
  restricted?: boolean;
}

export interface SelectionOptions {
  collection: string;
  query?: string;
  filter?: string[];
  param?: Record<string, string>;
}

/** For an option that is given as `name=value`, perhaps several times. */
export const pairs =
  (needsValue: boolean) =>
  (text: string, earlier: Record<string, string> = {}): Record<string, string> => {
    const [, name, value] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (!name || (needsValue && value === undefined)) throw new InvalidArgumentError('It must be name=value.');
    return { ...earlier, [name.trim()]: value ?? '' };
  };

export const withRunOptions = (command: Command): Command =>
  command
    .option('--toolspecs <dir>', 'a folder of toolspecs for this run, besides the built-in and registered ones')
    .option('--timeout <seconds>', 'stop an invocation after this long (default: 600)', positiveNumber)
    .option('--retries <n>', 'try a call that fails this many more times (default: 0)', wholeNumber)
    .option(
      '--batch-size <n>',
      'files in one invocation, for a tool that takes many (default: measured)',
      positiveNumber,
    )
    .option('--max-output <bytes>', 'stop a tool that prints more than this (default: 16 MiB)', positiveNumber)
    .option('--max-file-size <bytes>', 'stop a tool that writes a larger file (default: 256 GiB)', positiveNumber)
    .addOption(restrictedOption());

export const withSelectionOptions = (command: Command): Command =>
  command
    .option('-q, --query <query>', 'only the items that a search finds')
    .option('--filter <field=value>', 'only items with this value, such as mime=image/png', repeated)
    .option('--param <name=value>', 'a parameter of the operation', pairs(true));

/** The XML files of a folder, by the names of their tools. */
export function toolspecsIn(folder: string): Record<string, Buffer> {
  let names: string[];
  try {
    names = readdirSync(folder).filter((name) => /^[^.].*\.xml$/i.test(name));
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') throw error;
    throw new FondsError('not-found', `There is no folder ${folder}.`);
  }
  if (names.length === 0) throw new FondsError('not-found', `There is no toolspec (.xml) in ${folder}.`);
  return Object.fromEntries(names.sort().map((name) => [name.slice(0, -4), readFileSync(join(folder, name))]));
}

/** The part of a request that every kind of run has. */
export function runRequest({ toolspecs, timeout, retries, batchSize, maxOutput, maxFileSize, restricted }: RunOptions) {
  const brought = Object.entries(toolspecs ? toolspecsIn(toolspecs) : {});
  return {
    toolspecs: Object.fromEntries(brought.map(([name, bytes]) => [name, bytes.toString('base64')])),
    limits: { seconds: timeout, retries, batchSize, outputBytes: maxOutput, fileBytes: maxFileSize },
    restricted,
  };
}

export const selectionRequest = ({ collection, query, filter, param }: SelectionOptions) => ({
  collection,
  q: query,
  filter,
  parameters: param,
});
