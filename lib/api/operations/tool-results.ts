import { posix } from 'node:path';
import * as z from 'zod';
import { objectDownload } from '../../archive/download.js';
import { releasedResult } from '../../archive/job-access.js';
import { FondsError } from '../../errors.js';
import { MIB } from '../../formats/bytes.js';
import { resultKey } from '../../jobs/job.js';
import { Journal, shardPrefix } from '../../tools/journal.js';
import type { Profile } from '../../tools/profile.js';
import { keptPrefix, type RunNote, type RunResult, type RunSummary, TABLE, toolLinkOf } from '../../tools/run.js';
import { type Call, input, limit, operation, page } from '../operation.js';
import { job } from './jobs.js';

/** A page ends early at this size, so that it fits a function's response. */
const PAGE_BYTES = 2 * MIB;

const ResultSchema = z
  .object({
    label: z.string().describe('The line, URL or file'),
    line: z.int().optional(),
    input: z.string().optional().describe("A line's first input"),
    item: z.string().optional(),
    ok: z.boolean(),
    exitCode: z.int().nullable().describe('Null if the tool was stopped, or never began'),
    error: z.string().optional(),
    stdout: z.string().describe('As text, up to 64 KiB'),
    wholeStdout: z
      .string()
      .optional()
      .describe('The id of an output with its exact bytes, if it is longer or is not text'),
    stderr: z.string().describe('Up to 64 KiB'),
    milliseconds: z.number().describe("In a batch, an equal share of the batch's time"),
    batch: z.int().describe('How many files shared the invocation'),
    tries: z.int(),
    tool: z.string().describe('With its version'),
    outputs: z.array(
      z.object({
        name: z.string(),
        size: z.int(),
        id: z.string().optional().describe('If it is kept with the job'),
        sha256: z.string().optional(),
      }),
    ),
  })
  .meta({ id: 'ToolResult' });

export type ToolResult = z.output<typeof ResultSchema>;

const counts = z.array(z.object({ label: z.string(), files: z.int() }));

const ProfileSchema = z
  .object({
    files: z.int(),
    bytes: z.int(),
    disputed: z.int().describe('Files on which any two sources disagree'),
    formats: z.array(
      z.object({
        mime: z.string(),
        puid: z.string().optional(),
        format: z.string().optional(),
        version: z.string().optional(),
        files: z.int(),
        bytes: z.int(),
      }),
    ),
    sizes: counts,
    validity: counts,
    conflicts: z
      .array(
        z.object({
          property: z.enum(['mime', 'puid', 'version', 'validity']),
          values: z.array(z.object({ source: z.string(), value: z.string() })),
          files: z.int(),
          example: z.string(),
        }),
      )
      .describe('The 500 commonest kinds'),
  })
  .meta({ id: 'ContentProfile' });

function summaryOf({ archive, principal, job: record }: Call<'job'>): Promise<RunSummary> {
  if (toolLinkOf(record) < 0) throw new FondsError('not-found', 'This job is no tool run.', 'job');
  return releasedResult(archive, principal, record, toolLinkOf(record));
}

function describeResult({ id: _, note, stdoutKey, outputs, ...result }: RunResult, shard: number): ToolResult {
  const idOf = (key?: string) => key && `${shard}.${posix.basename(key)}`;
  return {
    ...note,
    ...result,
    wholeStdout: idOf(stdoutKey),
    outputs: outputs.map(({ key, ...output }) => ({ ...output, id: idOf(key) })),
  };
}

const journalOf = ({ archive, job: record }: Call<'job'>, shard: number) =>
  new Journal(archive.objects, shardPrefix(keptPrefix(record), shard));

export const toolResultOperations = {
  toolRun: operation({
    method: 'GET',
    path: '/jobs/{job}/tool-run',
    summary: 'Sum up a tool run that has ended',
    rule: 'job',
    input: input({ job }),
    output: z.object({
      calls: z.int(),
      succeeded: z.int(),
      failed: z.int(),
      seconds: z.number().describe('The time that the tools took, added up'),
      largestBatch: z.int(),
      shards: z.int(),
    }),
    run: summaryOf,
  }),

  toolResults: operation({
    method: 'GET',
    path: '/jobs/{job}/tool-run/results',
    summary: "List a tool run's results, one for each line or item",
    rule: 'job',
    input: input({
      job,
      failed: z.boolean().optional().describe('Only those that failed'),
      cursor: z
        .string()
        .regex(/^\d{1,9}\.\d{1,9}$/)
        .optional(),
      limit: limit(100, 10_000),
    }),
    output: page(ResultSchema),
    async run(call, query) {
      const { shards, failed } = await summaryOf(call);
      const [first = 0, skipped = 0] = query.cursor?.split('.').map(Number) ?? [];
      const entries: ToolResult[] = [];
      let bytes = 0;
      for (let shard = first; shard < shards && !(query.failed && failed === 0); shard++) {
        let position = -1;
        for await (const result of journalOf(call, shard).read<RunNote>()) {
          if ((++position < skipped && shard === first) || (query.failed && result.ok)) continue;
          if (entries.length === query.limit || bytes > PAGE_BYTES) return { entries, next: `${shard}.${position}` };
          entries.push(describeResult(result, shard));
          bytes += Buffer.byteLength(JSON.stringify(entries.at(-1)));
        }
      }
      return { entries };
    },
  }),

  toolTable: operation({
    method: 'GET',
    path: '/jobs/{job}/tool-run/table',
    summary: "Download a tool run's results as one CSV table",
    rule: 'job',
    input: input({ job }),
    output: 'file',
    async run(call) {
      await summaryOf(call);
      const key = resultKey(call.job.id, toolLinkOf(call.job), TABLE);
      return objectDownload(call.archive.objects, key, { name: TABLE, type: 'text/csv; charset=utf-8' });
    },
  }),

  toolOutput: operation({
    method: 'GET',
    path: '/jobs/{job}/tool-run/outputs/{output}',
    summary: 'Download a file that a tool has made',
    rule: 'job',
    input: input({ job, output: z.string().describe('The id of an output'), name: z.string().max(255).optional() }),
    output: 'content',
    async run(call, { output, name = output }) {
      await summaryOf(call);
      const [, shard, file] = /^(\d{1,9})\.([\w-]{1,64})$/.exec(output) ?? [];
      const key = file && journalOf(call, Number(shard)).fileKey(file);
      if (!key || !(await call.archive.objects.head(key)))
        throw new FondsError('not-found', 'The run has no such output.', 'output');
      return objectDownload(call.archive.objects, key, { name, type: 'application/octet-stream' });
    },
  }),

  contentProfile: operation({
    method: 'GET',
    path: '/jobs/{job}/profile',
    summary: 'Get the content profile that a job has made',
    rule: 'job',
    input: input({ job }),
    output: ProfileSchema,
    async run({ archive, principal, job: record }) {
      if (record.types[0] !== 'profile') throw new FondsError('not-found', 'This job makes no profile.', 'job');
      return releasedResult<Profile>(archive, principal, record);
    },
  }),
};
