import type { Archive } from '../archive/archive.js';
import type { ToolOperation, Toolspec } from '../formats/toolspec/toolspec.js';
import type { JobRecord } from '../jobs/job.js';
import { resultKey } from '../jobs/job.js';
import type { Query } from '../ports/query.js';
import type { CallResult, Limits } from './call.js';
import { findToolspec, operationOf } from './catalogue.js';

export interface ChosenOperation {
  tool: string;
  operation: string;
  parameters: Record<string, string>;
}

/** The parameters of a link of the type `tool`, which may stand anywhere in a chain. */
export interface RunParams {
  /** Checked lines, below `prefix` by the number of their shard; selected items; or the files of the link before. */
  over:
    | { lines: { prefix: string; count: number; perShard: number } }
    | ({ items: Query } & ChosenOperation)
    | ({ previous: true } & ChosenOperation);
  /** For this run alone, in place of registered ones. */
  toolspecs?: Toolspec[];
  limits?: Partial<Limits>;
  /** What to pick from each output for the table, by the name of its column. */
  columns?: Record<string, string>;
  /** Writes the columns to the items too. */
  saveFields?: boolean;
  saveText?: boolean;
  /** Where the run that this one resumes has kept its results. */
  resumes?: string;
}

export interface RunNote {
  /** The line, URL or file. */
  label: string;
  line?: number;
  /** A line's first input. */
  input?: string;
  item?: string;
}

export type RunResult = CallResult<RunNote>;

export interface RunSummary {
  calls: number;
  succeeded: number;
  failed: number;
  /** The time that the tools took, added up. */
  seconds: number;
  largestBatch: number;
  shards: number;
}

export const TABLE = 'table.csv';

/** The link of a job that runs tools, or -1. */
export const toolLinkOf = (job: JobRecord): number => job.types.lastIndexOf('tool');

export const keptPrefix = (job: JobRecord): string => resultKey(job.id, toolLinkOf(job), 'shards/');

/** Finds operations by name, asking for each toolspec once. */
export function operationFinder(
  archive: Archive,
  own: (tool: string) => Promise<Toolspec | undefined> | Toolspec | undefined,
): (tool: string, operation?: string) => Promise<ToolOperation> {
  const found = new Map<string, Promise<Toolspec | undefined>>();
  const find = async (tool: string) => (await own(tool)) ?? findToolspec(archive, tool);
  return async (tool, operation) => {
    if (!found.has(tool)) found.set(tool, find(tool));
    return operationOf(await found.get(tool), tool, operation);
  };
}
