import type { Archive } from '../archive/archive.js';
import { findHolding } from '../archive/holdings.js';
import { OPERATOR } from '../archive/users.js';
import { deleteAll } from '../ports/object-store.js';
import { eraseContainer } from './containers.js';
import { findPackage, packageKey, packagesPartition, recordsPrefix, workingPrefix } from './records.js';
import { liftHolds } from './release.js';

/** Removes the record and the working files of a package, or of all in a collection. */
export async function forgetPackage({ objects, rows }: Archive, collection: string, id?: string): Promise<void> {
  await deleteAll(objects, workingPrefix(collection, id));
  await deleteAll(objects, recordsPrefix(collection, id));
  if (id) await rows.delete(packageKey(collection, id));
  else
    for await (const { sort } of rows.scan(packagesPartition(collection)))
      await rows.delete(packageKey(collection, sort));
}

/** A package goes with the container that holds its files, and its later versions go with it. */
export async function clearPackage(archive: Archive, collection: string, container?: string): Promise<void> {
  if (!container) return forgetPackage(archive, collection);
  const id = (await findHolding(archive, collection, container))?.package;
  const record = id && (await findPackage(archive, collection, id));
  if (!record || (record.aip && record.versions[0]?.container !== container)) return;
  for (const version of record.versions.slice(1)) await eraseContainer(archive, collection, version.container);
  await liftHolds(archive, OPERATOR.user, record);
  await forgetPackage(archive, collection, record.id);
}
