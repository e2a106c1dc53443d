import type { Archive } from '../archive/archive.js';
import { addRestriction, liftRestriction, listRestrictions, type Restriction } from '../archive/restrictions.js';
import { FondsError } from '../errors.js';
import { type PackageRecord, updatePackage } from './records.js';

// A package awaits release under an ordinary restriction, so every way out of the archive obeys it.

export const holdsIn = async (archive: Archive, collection: string): Promise<Restriction[]> =>
  (await listRestrictions(archive, collection)).filter(({ awaitsRelease }) => awaitsRelease);

const holdsOn = async (archive: Archive, { collection, id }: PackageRecord) =>
  (await holdsIn(archive, collection)).filter((hold) => hold.package === id);

export async function holdForCurators(archive: Archive, record: PackageRecord): Promise<void> {
  if ((await holdsOn(archive, record)).length > 0) return;
  await addRestriction(archive, record.depositor, {
    collection: record.collection,
    package: record.id,
    awaitsRelease: true,
    reason: 'A new package, for curators alone until one releases it.',
  });
}

/** Gives whether there was any. Other restrictions on the package stay. */
export async function liftHolds(archive: Archive, actor: string, record: PackageRecord): Promise<boolean> {
  const holds = await holdsOn(archive, record);
  for (const { id } of holds) await liftRestriction(archive, actor, record.collection, id);
  return holds.length > 0;
}

export async function releasePackage(archive: Archive, actor: string, record: PackageRecord): Promise<void> {
  if (!record.aip) throw new FondsError('conflict', 'The package is not stored yet.');
  if (!(await liftHolds(archive, actor, record))) return;
  const released = { time: new Date().toISOString(), by: actor };
  await updatePackage(archive, record.collection, record.id, (now) => now && { ...now, released });
}
