import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import { discardInput, type Input, openInput } from '../archive/sources.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import { weightOf } from './lists.js';
import { type Format, type MadePackage, storePacked } from './writing/files.js';
import { buildSip, type Role, type SipDetails, SipSources } from './writing/sip.js';

export interface SipParams {
  /** One without an input is an empty folder. */
  files: { input?: Input; path: string; role: Role; representation?: string; modified?: string }[];
  details: SipDetails;
  format: Format;
}

/** With it, the next link of a chain can ingest the SIP. */
export type SipResult = MadePackage & { delivery: Input };

type Context = JobContext<SipParams>;

/** Throws if a path is unsafe, or given twice. */
export async function sipTree(objects: Context['archive']['objects'], files: SipParams['files'], now: string) {
  const sources = new SipSources();
  for (const { input, path, role, representation, modified = now } of files)
    sources.add(role, { path }, input && (await openInput(objects, input)), Date.parse(modified), representation);
  return sources.build();
}

const write: Stage<Context, Shard, MadePackage, SipResult> = {
  name: 'write-sip',
  plan: ({ params }) => [{ weight: params.files.reduce((sum, { input }) => sum + weightOf(input?.size ?? 0), 0) }],
  async map(context) {
    const { archive, params, job } = context;
    await jobView(context, 'curator');
    const sip = await buildSip(
      await sipTree(archive.objects, params.files, job.submitted),
      params.details,
      context.progress,
    );
    return storePacked(archive.objects, context.resultKey(sip.id), params.format, sip);
  },
  async reduce({ archive, params }, parts) {
    for await (const made of parts) {
      for (const { input } of params.files) if (input) await discardInput(archive.objects, input);
      return { ...made, delivery: { name: made.name, size: made.size, sha256: made.sha256, object: made.key } };
    }
    throw new Error('No SIP was written.');
  },
};

export const sipJob: JobType<Context> = { stages: [write] };
