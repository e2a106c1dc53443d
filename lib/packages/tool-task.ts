import { type Call, type CallResult, fileCall } from '../tools/call.js';
import { findOperation } from '../tools/catalogue.js';
import { toolStages } from '../tools/stages.js';
import type { BlockShard } from './lists.js';
import { baseName, fileId } from './names.js';
import type { Entry } from './payload.js';
import type { IngestContext } from './receive.js';
import type { ToolChoice } from './settings.js';
import { type Declaration, type FanOut, finishing, plannedShards, type Task, whenDue } from './task.js';
import type { Work } from './work.js';

export interface ToolFanOut<S, Note, Part, Output> extends Omit<FanOut<S, Part, Output>, 'map'> {
  feed(work: Work, shard: S, add: (call: Call<Note>) => Promise<void>): Promise<void>;
  collect(work: Work, shard: S, results: AsyncIterable<CallResult<Note>>): Promise<Part>;
}

/** A task that runs an external tool on the package's files. */
export function toolTask<S extends BlockShard, Note, Part, Output>({
  plan,
  feed,
  collect,
  finish,
  ...task
}: Declaration & ToolFanOut<S, Note, Part, Output>): Task<Output> {
  const stages = toolStages<IngestContext, S, Note, Part | undefined, void>({
    name: task.name,
    plan: (context) => plannedShards(context, task, plan),
    feed: (context, shard, add) => whenDue(context, task, (work) => feed(work, shard, add)),
    collect: (context, shard, results) => whenDue(context, task, (work) => collect(work, shard, results)),
    reduce: (context, parts) => finishing(context, task, (work) => finish(work, parts as AsyncIterable<Part>)),
  });
  return { ...task, stages };
}

/** Makes the calls of one operation on files. */
export async function callsOf(work: Work, { tool, operation, parameters }: ToolChoice) {
  const found = await findOperation(work.archive, tool, operation);
  return <Note>(entry: Entry, note: Note): Call<Note> => {
    const id = fileId(work.record.id, entry.representation, entry.path);
    return fileCall(found, { id, name: baseName(entry), open: () => work.payload.stream(entry) }, note, parameters);
  };
}

/** Why a call failed, on one line. */
export const causeOf = ({ error, stderr, stdout, exitCode }: CallResult): string =>
  [error ?? `it ended with exit code ${exitCode}`, (stderr || stdout).replace(/\s+/g, ' ').trim().slice(0, 300)]
    .filter(Boolean)
    .join(': ');
