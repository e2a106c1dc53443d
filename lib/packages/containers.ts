import { additionsPrefix } from '../archive/added-fields.js';
import type { Archive } from '../archive/archive.js';
import { liveGenerations } from '../archive/generations.js';
import { type HoldingRecord, holdingKey, holdingRecordKey, pendingKey } from '../archive/holdings.js';
import { rowsOf } from '../archive/item-rows.js';
import { containerPrefix, originalKey, readManifest, summaryKey } from '../archive/manifest.js';
import { isHeldElsewhere } from '../archive/purge.js';
import { forgetContainer } from '../fixity/checks.js';
import { deleteAll } from '../ports/object-store.js';
import { and, facetIs } from '../ports/query.js';
import { rootOf } from './names.js';
import type { PackageRecord, Version } from './records.js';

export const tarName = (id: string, version: number): string => `${rootOf(id)}${version > 1 ? `_v${version}` : ''}.tar`;

export const holdingFor = (
  { collection, id }: PackageRecord,
  { container, size, number, time }: Pick<Version, 'container' | 'size' | 'number' | 'time'>,
): HoldingRecord => ({ collection, id: container, name: tarName(id, number), size, added: time, package: id });

/** Takes a container's items out of the rows and the index, and removes its manifest. Its bytes stay. */
export async function unindexContainer(archive: Archive, collection: string, id: string): Promise<void> {
  const { objects, rows, host } = archive;
  for await (const items of (await objects.head(summaryKey(id))) ? readManifest(objects, collection, id) : [])
    await rows.batch(items.flatMap(rowsOf).map((row) => ({ ...row, value: undefined })));
  for (const generation of await liveGenerations(archive))
    await host.search.delete(generation, and([facetIs('collection', collection), facetIs('container', id)]));
  await deleteAll(objects, additionsPrefix(collection, id));
  if (await isHeldElsewhere(archive, id, collection)) return;
  await objects.delete(summaryKey(id));
  await deleteAll(objects, containerPrefix(id));
}

/** Removes a container of which no item has ever been visible: one that was never committed, or a later version's. */
export async function eraseContainer(archive: Archive, collection: string, id: string): Promise<void> {
  await archive.objects.delete(holdingRecordKey(collection, id));
  await unindexContainer(archive, collection, id);
  await forgetContainer(archive, collection, id);
  if (!(await isHeldElsewhere(archive, id, collection))) await archive.objects.delete(originalKey(id));
  await archive.rows.delete(holdingKey(collection, id));
  await archive.rows.delete(pendingKey(collection, id));
}
