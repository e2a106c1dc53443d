import type { Archive } from '../archive/archive.js';
import { originalKey } from '../archive/manifest.js';
import { isHeldElsewhere } from '../archive/purge.js';
import { collect } from '../formats/streams.js';
import { deleteAll, getJson, putJson } from '../ports/object-store.js';
import { type RowKey, updateRow } from '../ports/row-store.js';

/** `unreachable`: its disk is away, so nothing is known of it. */
export const CONDITIONS = ['intact', 'damaged', 'missing', 'unreachable'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** One audit of one container. */
export interface Check {
  container: string;
  time: string;
  job: string;
  /** As it was found. */
  first: Condition;
  /** Absent where no second copy is kept. */
  second?: Condition;
  /** Which copy was then written from the other. */
  restored?: 'first' | 'second';
  /** It has had a second copy, by this check or an earlier one; so one that is missing has been lost. */
  copied?: boolean;
  /** Every copy is now as it should be. */
  sound: boolean;
  cause?: string;
}

const CHECKS = 'archive/fixity/';
const checksPrefix = (collection: string, container: string) => `${CHECKS}${collection}/${container}/`;
const latestKey = (collection: string, container: string): RowKey => ({
  partition: `fixity|${collection}`,
  sort: container,
});

export const latestCheck = async (archive: Archive, collection: string, id: string): Promise<Check | undefined> =>
  (await archive.rows.get<Check>(latestKey(collection, id)))?.value;

const noteLatest = (archive: Archive, collection: string, check: Check) =>
  updateRow<Check>(archive.rows, latestKey(collection, check.container), (now) =>
    now && now.time > check.time ? undefined : check,
  );

export async function recordCheck(archive: Archive, collection: string, check: Check): Promise<void> {
  const name = `${check.time.replace(/\D/g, '')}-${check.job}.json`;
  await putJson(archive.objects, checksPrefix(collection, check.container) + name, check);
  await noteLatest(archive, collection, check);
}

/** Newest first, from before a time. */
export async function* checksOf(archive: Archive, collection: string, id: string, before = '~'): AsyncGenerator<Check> {
  for (const { key } of (await collect(archive.objects.list(checksPrefix(collection, id)))).reverse()) {
    const check = await getJson<Check>(archive.objects, key);
    if (check && check.time < before) yield check;
  }
}

export async function restoreChecks(archive: Archive): Promise<void> {
  const latest = new Map<string, string>();
  for await (const { key } of archive.objects.list(CHECKS)) latest.set(key.slice(0, key.lastIndexOf('/')), key);
  for (const key of latest.values()) {
    const check = await getJson<Check>(archive.objects, key);
    if (check) await noteLatest(archive, key.split('/')[2] as string, check);
  }
}

/** Removes a container's history, and its second copy unless another collection holds the container too. */
export async function forgetContainer(archive: Archive, collection: string, container?: string): Promise<void> {
  if (!container) return;
  await deleteAll(archive.objects, checksPrefix(collection, container));
  await archive.rows.delete(latestKey(collection, container));
  const { secondCopy } = archive.host;
  if (secondCopy && !(await isHeldElsewhere(archive, container, collection)))
    await secondCopy.delete(originalKey(container));
}
