import { addFields } from '../archive/added-fields.js';
import type { Content } from '../archive/content.js';
import { clip } from '../archive/item.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import type { View } from '../archive/view.js';
import type { JobType, Stage } from '../jobs/stage.js';
import type { Query } from '../ports/query.js';
import { type Identify, identifier, identifyBody } from '../reference/identify.js';
import { VERSION } from '../version.js';
import { fileCall } from './call.js';
import { describedIn, type Observation } from './observations.js';
import { type Profile, Profiler, validityOf } from './profile.js';
import type { ChosenOperation, RunParams } from './run.js';
import { itemIfOpen, operationsOfJob, outputOf } from './run-job.js';
import { fileNameOf, type LaneShard, planSelection, visitSelection } from './selection.js';
import { toolStages } from './stages.js';
import { readReport } from './values.js';

export interface ProfileParams extends Pick<RunParams, 'toolspecs' | 'limits' | 'saveFields'> {
  items: Query;
  /** An operation that prints ExifTool's JSON, or writes FITS XML. */
  using?: ChosenOperation;
}

type Context = JobContext<ProfileParams>;

/** An item as Fonds itself sees it. */
interface Seen {
  item: string;
  name: string;
  size: number;
  served: string;
  own: Observation;
}

async function look(identify: Identify, content: Content): Promise<Seen> {
  const { item } = content;
  const { mime, puid, format, version } = await identifyBody(identify, await content.body(), fileNameOf(item));
  const own = { source: 'fonds', mime, puid, format, version };
  return { item: item.id, name: clip(item.url), size: item.size, served: clip(item.mime), own };
}

/** The profile of one shard, whose findings are also written to the items if that was asked for. */
class ShardProfile {
  private readonly profiler = new Profiler();
  private readonly additions: Parameters<typeof addFields>[1][number][] = [];

  private constructor(private readonly view: View | undefined) {}

  static async open(context: Context): Promise<ShardProfile> {
    return new ShardProfile(context.params.saveFields ? await jobView(context, 'curator') : undefined);
  }

  async add({ item: id, name, size, served, own }: Seen, tool?: string, others: Observation[] = []): Promise<void> {
    this.profiler.add({ name, size, observations: [own, ...others] }, served);
    const item = this.view && (await itemIfOpen(this.view, id));
    if (!item) return;
    const format = [own.format, own.version].filter(Boolean).join(' ');
    if (own.puid)
      this.additions.push({ item, source: `fonds ${VERSION}`, fields: { puid: [own.puid], format: [format] } });
    if (tool) this.additions.push({ item, source: tool, fields: { validity: [validityOf(others)] } });
    if (this.additions.length >= 500) await this.save();
  }

  async finish(): Promise<Profile> {
    await this.save();
    return this.profiler.profile;
  }

  private async save(): Promise<void> {
    if (this.view) await addFields(this.view.archive, this.additions.splice(0));
  }
}

async function merged(parts: AsyncIterable<Profile>): Promise<Profile> {
  const profiler = new Profiler();
  for await (const part of parts) profiler.merge(part);
  return profiler.profile;
}

/** Without a tool, this stage does all the work; with one, the others do. */
const identifyStage: Stage<Context, LaneShard, Profile, Profile> = {
  name: 'identify',
  plan: (context) => (context.params.using ? [] : planSelection(context)),
  async map(context, shard) {
    const [identify, profile] = await Promise.all([identifier(context.archive.objects), ShardProfile.open(context)]);
    await visitSelection(context, context.params.items, shard, async (_, content) =>
      profile.add(await look(identify, content)),
    );
    return profile.finish();
  },
  reduce: (_, parts) => merged(parts),
};

const characterise = toolStages<Context, LaneShard, Seen, Profile, Profile>({
  name: 'characterise',
  plan: (context) => (context.params.using ? planSelection(context) : []),
  limits: ({ params }) => params.limits,
  async feed(context, shard, add) {
    const { tool, operation: name, parameters } = context.params.using as ChosenOperation;
    const operation = await (await operationsOfJob(context))(tool, name);
    const identify = await identifier(context.archive.objects);
    await visitSelection(context, context.params.items, shard, async (file, content) =>
      add(fileCall(operation, file, await look(identify, content), parameters)),
    );
  },
  async collect(context, _, results) {
    const profile = await ShardProfile.open(context);
    for await (const result of results) {
      const [described] = result.ok ? describedIn(await readReport(await outputOf(context, result))) : [];
      const cause = result.error ?? `${result.tool} gave neither ExifTool's JSON nor FITS XML.`;
      if (!described) context.report({ level: 'failed', file: result.note.name, cause });
      await profile.add(result.note, described && result.tool, described?.observations);
    }
    return profile.finish();
  },
  reduce: (context, parts) => (context.params.using ? merged(parts) : context.outputOf(identifyStage)),
});

/** Finds what formats a selection holds, and where those who judge them disagree. */
export const profileJob: JobType<Context> = { stages: [identifyStage, ...characterise] };
