import { createHash, hash } from 'node:crypto';
import { statSync } from 'node:fs';
import type { Archive } from '../archive/archive.js';
import { jobView } from '../archive/job-access.js';
import type { JobContext } from '../archive/registry.js';
import { discardInput, openInput } from '../archive/sources.js';
import { FondsError } from '../errors.js';
import { chunksOf } from '../formats/bytes.js';
import { compareText } from '../formats/streams.js';
import type { Shard, Stage } from '../jobs/stage.js';
import type { ObjectStore } from '../ports/object-store.js';
import { hrefFor, joined, type Name, nameOf } from './names.js';
import { type Delivery, type Finding, isStored, noSuchPackage, Refused, refusal, updatePackage } from './records.js';
import { inputTree, objectTree } from './tree/open.js';
import { type PackageTree, RefusedPackage } from './tree/tree.js';
import { measure } from './writing/files.js';
import { emptyFoldersOf } from './writing/sip.js';

export interface PackageIngestParams {
  /** A new delivery, or a package to go on with. With neither, the delivery is the result of the link before. */
  delivery?: Delivery;
  package?: string;
  plain?: boolean;
  /** The task to begin with, where several may come next. */
  from?: string;
  /** The task after which to stop. */
  until?: string;
}

export type IngestContext = JobContext<PackageIngestParams>;

/** What tells staging that a folder is complete. It is no part of the package. */
export const READY_MARKER = '.ready';

export const isFolderDelivery = (delivery: Delivery): boolean =>
  'folder' in delivery ||
  ('path' in delivery && statSync(delivery.path, { throwIfNoEntry: false })?.isDirectory() === true);

export const isArchive = ({ form }: PackageTree): boolean => form !== 'folder' && form !== 'objects';

/** Close the tree after use. */
export async function openDelivery({ archive, signal }: JobContext<unknown>, delivery: Delivery): Promise<PackageTree> {
  const { objects, scratchFolder } = archive.host;
  if (!('folder' in delivery)) return inputTree(objects, delivery, { scratchFolder, signal });
  const tree = await objectTree(objects, delivery.folder);
  return { ...tree, files: new Map([...tree.files].filter(([path]) => path !== READY_MARKER)) };
}

/** Of files and empty folders, whatever their order and dates. */
export function folderFingerprint(files: readonly (Name & { sha256: string })[]): string {
  const whole = createHash('sha256');
  for (const file of files.toSorted((a, b) => compareText(a.path, b.path)))
    whole.update(`${file.sha256}  ${hrefFor(file)}\n`);
  return whole.digest('hex');
}

export async function fingerprintOf(
  context: JobContext<unknown>,
  delivery: Delivery,
): Promise<{ sha256: string; size: number }> {
  if (!('folder' in delivery) && !isFolderDelivery(delivery))
    return measure(chunksOf(await openInput(context.archive.objects, delivery)), context.progress);
  const tree = await openDelivery(context, delivery);
  const files = emptyFoldersOf(tree).map((folder) => ({ ...joined(nameOf(folder), '/'), sha256: '' }));
  let size = 0;
  for (const file of tree.files.values()) {
    files.push({
      ...nameOf(file),
      sha256: (await measure(file.stream(), (done) => context.progress(size + done))).sha256,
    });
    size += file.size;
  }
  return { sha256: folderFingerprint(files), size };
}

/** A name-based UUID, of version 8, as RFC 9562 has it for SHA-256. */
function uuidOf(name: string): string {
  const bytes = hash('sha256', name, 'buffer');
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x80;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function reportRefusal(
  context: JobContext<unknown>,
  delivery: Delivery,
  findings: Omit<Finding, 'level'>[],
): void {
  const name = 'path' in delivery ? delivery.path : delivery.name;
  for (const { rule, file, message } of findings) {
    const where = file && file !== delivery.name ? `${file}: ` : '';
    context.report({ level: 'failed', file: name, cause: `${rule}: ${where}${message}` });
  }
}

/** Removes a delivery from staging, once it is stored. What was put there after `since` is another delivery's. */
export async function discardDelivery(objects: ObjectStore, delivery: Delivery, since: string): Promise<void> {
  // A SIP that Fonds made only to ingest it must not outlast the package.
  if ('object' in delivery && delivery.object.startsWith('results/')) return objects.delete(delivery.object);
  if (!('folder' in delivery)) return discardInput(objects, delivery);
  for await (const { key, modified } of objects.list(delivery.folder))
    if (key !== delivery.folder + READY_MARKER && modified <= Date.parse(since)) await objects.delete(key);
}

export interface Received {
  /** Absent if the delivery could not even be read. */
  id?: string;
  /** The collection held the package already. */
  known?: boolean;
  /** The delivery as it was found, and when. */
  delivery?: Delivery;
  time?: string;
}

async function takeOver(archive: Archive, collection: string, id: string, job: string): Promise<Received> {
  const record = await updatePackage(archive, collection, id, (now) =>
    now && !isStored(now) ? { ...now, job, failure: undefined } : undefined,
  );
  if (!record) throw noSuchPackage();
  return { id, known: isStored(record) && record.job !== job, delivery: record.delivery, time: record.received };
}

/** The same delivery to the same collection is the same package, so sending it again goes on where it stopped. */
async function enrol(context: IngestContext, offered: Delivery): Promise<Received> {
  const { archive, job, params } = context;
  const { collection } = await jobView(context, 'curator');
  const time = new Date().toISOString();
  const { sha256: fingerprint, size } = await fingerprintOf(context, offered);
  if (offered.sha256 && offered.sha256 !== fingerprint)
    throw refusal('FONDS-DELIVERY', '', `Its SHA-256 is ${fingerprint}, not the ${offered.sha256} that was stated.`);
  const delivery = { ...offered, size };
  const id = uuidOf(JSON.stringify([collection.name, collection.created, fingerprint, Boolean(params.plain)]));
  const fresh = { id, collection: collection.name, fingerprint, plain: params.plain, tasks: [], versions: [] };
  const record = await updatePackage(archive, collection.name, id, (now) => {
    if (now && isStored(now)) return undefined;
    return { ...fresh, ...now, delivery, depositor: job.owner, received: time, job: job.id, failure: undefined };
  });
  return { id, known: record?.job !== job.id, delivery, time };
}

const deliveryOf = async ({ params, previousResult }: IngestContext) =>
  params.package ? undefined : (params.delivery ?? ((await previousResult()) as { delivery: Delivery }).delivery);

/** A folder's size is not known until it has been listed, so it is taken to be large. */
const FOLDER_WEIGHT = 2 ** 30;

/** Finds or makes the package's record, and makes this job the one that may run its tasks. */
export const receive: Stage<IngestContext, Shard, Received, Received> = {
  name: 'receive',
  async *plan(context) {
    const delivery = await deliveryOf(context);
    yield {
      weight: delivery && 'path' in delivery && isFolderDelivery(delivery) ? FOLDER_WEIGHT : delivery?.size || 1,
    };
  },
  async map(context) {
    const { archive, job, params } = context;
    const { name } = await jobView(context, 'curator');
    const delivery = await deliveryOf(context);
    if (!delivery) return takeOver(archive, name, params.package as string, job.id);
    return enrol(context, delivery).catch((error) => {
      if (error instanceof RefusedPackage) reportRefusal(context, delivery, error.refusals);
      else if (error instanceof Refused) reportRefusal(context, delivery, error.findings);
      else if (error instanceof FondsError)
        context.report({ level: 'failed', file: delivery.name, cause: error.message });
      else throw error;
      return {};
    });
  },
  async reduce(_, parts) {
    for await (const received of parts) return received;
    return {};
  },
};
