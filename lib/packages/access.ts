import { type Download, sourceDownload } from '../archive/download.js';
import { hasRole } from '../archive/grants.js';
import type { Item } from '../archive/item.js';
import { openContainer } from '../archive/item-reader.js';
import { originalKey } from '../archive/manifest.js';
import { search } from '../archive/search.js';
import { type View, viewOf } from '../archive/view.js';
import { FondsError } from '../errors.js';
import type { ByteSource } from '../formats/bytes.js';
import { and, facetIs, type Query } from '../ports/query.js';
import { tarName } from './containers.js';
import { SUBMISSION } from './names.js';
import { findPackage, isStored, noSuchPackage, type PackageRecord, type StoredPackage } from './records.js';
import { FORMAT_TYPES } from './writing/files.js';

/** Curators of the collection that holds a package see its ingest too. */
export const isCuratorOf = (view: View, { collection }: Pick<PackageRecord, 'collection'>): boolean =>
  view.name === collection && hasRole(view.role, 'curator');

/** A curator must find the packages that await release, so these are listed as if they had asked for restricted items. */
export const packageView = (view: View): Promise<View> | View =>
  hasRole(view.role, 'curator') && !view.collection.selection
    ? viewOf(view.archive, view.principal, view.collection, { restricted: true })
    : view;

/**
 * How many of a package's delivered files a view shows. Undefined if it shows none: the package's description is then
 * closed too.
 */
export async function shownFiles(view: View, record: PackageRecord): Promise<number | undefined> {
  if (!isStored(record)) return isCuratorOf(view, record) ? 0 : undefined;
  if (!(await view.holding(record.collection, record.versions[0].container))) return undefined;
  if (view.isWhole) return record.aip.files;
  const count = async (...conditions: Query[]) => {
    const query = and([facetIs('package', record.id), facetIs('kind', 'file'), ...conditions]);
    return (await search(view.archive, [view], { query, order: 'oldest', limit: 0 })).total;
  };
  const delivered = await count(facetIs('representation', SUBMISSION));
  return delivered > 0 || (await count()) > 0 ? delivered : undefined;
}

/** A package that is missing and one that is closed give the same error. */
export async function requirePackage(view: View, id: string): Promise<{ record: PackageRecord; files: number }> {
  for (const { collection } of view.sources) {
    const record = await findPackage(view.archive, collection.name, id);
    const files = record && (await shownFiles(view, record));
    if (record && files !== undefined) return { record, files };
  }
  throw noSuchPackage();
}

export async function requireStored(view: View, id: string): Promise<StoredPackage> {
  const { record } = await requirePackage(view, id);
  if (!isStored(record)) throw new FondsError('conflict', 'The package is not stored yet.');
  return record;
}

export async function requireFile(view: View, id: string): Promise<Item> {
  const item = await view.item(id);
  if (item.kind !== 'file' || !item.package)
    throw new FondsError('invalid', `${id} is a web capture, not a file of a package.`, 'items');
  return item;
}

/** A version as one whole tar file: the first version up to its root METS file, and then the later one. */
export async function versionDownload(
  view: View,
  record: StoredPackage,
  number = record.versions.length,
): Promise<Download> {
  const { objects } = view.archive;
  const version = record.versions[number - 1];
  const [base, own] = await Promise.all(
    [record.versions[0], version].map((each) => each && view.holding(record.collection, each.container)),
  );
  if (!base || !own) throw new FondsError('not-found', 'There is no such version.', 'version');
  if (!(await view.showsWhole(base)))
    throw new FondsError('forbidden', 'Some of the package is closed to you. Ask for a DIP of the rest.');
  const details = { name: tarName(record.id, number), type: FORMAT_TYPES.tar, version: own.id };
  const head = await openContainer(objects, base);
  if (number === 1) return sourceDownload(head, { ...details, object: originalKey(base.id) });
  const [tail, { metsAt }] = [await openContainer(objects, own), record.aip];
  const whole: ByteSource = {
    size: metsAt + tail.size,
    async read(offset, length) {
      if (offset >= metsAt) return tail.read(offset - metsAt, length);
      const start = await head.read(offset, Math.min(length, metsAt - offset));
      return start.length < length ? Buffer.concat([start, await tail.read(0, length - start.length)]) : start;
    },
  };
  return sourceDownload(whole, details);
}
