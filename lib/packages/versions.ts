import { isDeepStrictEqual } from 'node:util';
import { addFields } from '../archive/added-fields.js';
import { liveGenerations } from '../archive/generations.js';
import { beginHolding, commitHolding } from '../archive/holdings.js';
import { jobView } from '../archive/job-access.js';
import { withLock } from '../archive/locks.js';
import { originalKey, readManifest, writeManifest } from '../archive/manifest.js';
import type { JobContext } from '../archive/registry.js';
import { FondsError } from '../errors.js';
import { verifyNewContainer } from '../fixity/new-container.js';
import type { Description } from '../formats/descriptive.js';
import { writePremis } from '../formats/premis-writer.js';
import { collect } from '../formats/streams.js';
import { emptyTally } from '../jobs/problems.js';
import { type JobType, type Shard, type Stage, singleStage } from '../jobs/stage.js';
import { additionFor } from './about.js';
import { holdingFor } from './containers.js';
import { eventsOf } from './history.js';
import { weightOf } from './lists.js';
import { rootOf, urnOf } from './names.js';
import {
  type About,
  findPackage,
  isStored,
  noSuchPackage,
  type StoredPackage,
  updatePackage,
  type Version,
} from './records.js';
import { dublinCoreOf } from './tasks/write-mets.js';
import { generated, isoTime, measure, packed, tidyTime } from './writing/files.js';
import { PREMIS, rootMets } from './writing/layout.js';
import { headerFor } from './writing/sip.js';

/** What is given replaces what was there; an empty text or list removes it. */
export interface Correction {
  description?: Description;
  fields?: Record<string, string[]>;
  parent?: string;
}

export interface VersionParams extends Correction {
  package: string;
  note?: string;
}

type Context = JobContext<VersionParams>;

export const VERSION_LIMIT = 200;
const SHARD_FILES = 20_000;

/** The description as corrected, and the names of what differs. */
export function corrected(before: About, correction: Correction): { about: About; changed: string[] } {
  const changed: string[] = [];
  function apply<T extends object>(old: T, given: object = {}): T {
    const now = { ...old } as Record<string, unknown>;
    for (const [name, value] of Object.entries(given)) {
      if (value === undefined || isDeepStrictEqual(now[name], value.length > 0 ? value : undefined)) continue;
      changed.push(name);
      if (value.length > 0) now[name] = value;
      else delete now[name];
    }
    return now as T;
  }
  const description = apply(before.description, correction.description);
  const fields = apply(before.fields, correction.fields);
  return { about: { ...apply(before, { parent: correction.parent }), description, fields }, changed };
}

async function storedPackage(context: Context): Promise<StoredPackage> {
  const { name } = await jobView(context, 'curator');
  const record = await findPackage(context.archive, name, context.params.package);
  if (!record || !isStored(record)) throw noSuchPackage();
  return record;
}

/** The files that make the first version into this one. The same job always gives the same bytes. */
async function versionTar(record: StoredPackage, about: About, version: Version): Promise<Buffer> {
  const { id, aip } = record;
  const { outline } = aip;
  const time = tidyTime(Date.parse(version.time));
  const events = eventsOf({ ...record, versions: [...record.versions, version] });
  const suffix = `-v${version.number}.xml`;
  const description = await generated(`metadata/descriptive/dc${suffix}`, time, () => [dublinCoreOf(id, about)]);
  const premis = await generated(`metadata/preservation/premis${suffix}`, time, () =>
    writePremis([{ id: urnOf(id) }], events),
  );
  const superseded = <T>(files: T[]) => files.map((file) => ({ ...file, superseded: true }));
  const mets = await generated('METS.xml', time, () =>
    rootMets({
      ...outline,
      header: { ...headerFor('AIP', about, Date.parse(outline.header.created)), modified: isoTime(time) },
      descriptive: [{ ...description, type: 'DC' }, ...superseded(outline.descriptive)],
      provenance: [{ ...premis, ...PREMIS }, ...superseded(outline.provenance)],
      parent: about.parent,
    }),
  );
  return Buffer.concat(await collect(packed('tar', rootOf(id), [description, premis, mets])));
}

async function* noItems() {}

async function writeVersion(context: Context): Promise<number> {
  const { archive, job, params } = context;
  const { objects } = archive;
  const record = await storedPackage(context);
  const earlier = record.versions.find((version) => version.job === job.id);
  const { about, changed } = corrected(record.about, params);
  if (earlier || changed.length === 0) return earlier?.number ?? record.versions.length;
  const number = record.versions.length + 1;
  if (number > VERSION_LIMIT)
    throw new FondsError('too-large', `A package can have at most ${VERSION_LIMIT} versions.`);
  // Its time is the job's, unless that would put it before the version that it follows.
  const time = [job.submitted, record.versions.at(-1)?.time ?? ''].sort()[1] as string;
  const version: Version = {
    number,
    container: '',
    size: 0,
    time,
    by: job.owner,
    job: job.id,
    note: params.note,
    changed,
  };
  const tar = await versionTar(record, about, version);
  Object.assign(version, { container: (await measure([tar])).sha256, size: tar.length });
  const holding = holdingFor(record, version);
  await beginHolding(archive, holding);
  await objects.put(originalKey(holding.id), tar);
  await verifyNewContainer(context, holding);
  const { statistics } = await writeManifest(objects, holding.id, noItems(), emptyTally);
  await commitHolding(archive, holding, statistics, await liveGenerations(archive));
  await updatePackage(archive, record.collection, record.id, (now) => {
    if (now?.versions.some((each) => each.job === job.id)) return undefined;
    if (now?.versions.length !== number - 1) throw new Error('Another version was written at the same time.');
    return { ...now, about, versions: [...now.versions, version] };
  });
  return number;
}

const write = singleStage('write-version', (context: Context) =>
  withLock(context.archive.rows, `package|${context.params.package}`, () => writeVersion(context)),
);

const reindex: Stage<Context, Shard & { part: number; parts: number }, void, { package: string; version: number }> = {
  name: 'update-index',
  async *plan(context) {
    const { files, bytes } = (await storedPackage(context)).aip;
    const parts = Math.ceil(files / SHARD_FILES);
    for (let part = 0; part < parts; part++)
      yield { weight: Math.ceil(weightOf(bytes / 10, files) / parts), part, parts };
  },
  async map(context, share) {
    const { archive } = context;
    const { collection, versions } = await storedPackage(context);
    const cleared = Object.fromEntries(Object.keys(context.params.fields ?? {}).map((name) => [name, []]));
    for await (const items of readManifest(archive.objects, collection, versions[0].container, share)) {
      // Always the latest description, so that two corrections end alike in whatever order their steps run.
      await withLock(archive.rows, `package|${context.params.package}`, async () => {
        const { about, versions: all } = await storedPackage(context);
        const addition = additionFor(about, all.length);
        addition.fields = { ...cleared, ...addition.fields };
        await addFields(
          archive,
          items.flatMap((item) => (item.kind === 'file' ? { ...addition, item } : [])),
        );
      });
    }
  },
  reduce: async (context) => ({ package: context.params.package, version: await context.outputOf(write) }),
};

export const versionJob: JobType<Context> = { stages: [write, reindex] };
