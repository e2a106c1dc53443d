import type { Archive } from '../archive/archive.js';
import type { Input } from '../archive/sources.js';
import { FondsError } from '../errors.js';
import type { Description } from '../formats/descriptive.js';
import { getJson, putJson } from '../ports/object-store.js';
import { encodeRow, type RowKey, updateRow } from '../ports/row-store.js';
import type { DeliveryKind } from './names.js';
import type { Outline } from './writing/layout.js';

/** A file or a folder on this machine, an upload, a staged object, or the staged objects under a prefix. */
export type Delivery = Input | { name: string; size: number; sha256?: string; folder: string };

export interface Finding {
  rule: string;
  level: 'error' | 'warning' | 'info';
  file: string;
  message: string;
}

export interface TaskRun {
  task: string;
  time: string;
  /** `skipped`: there was nothing for it to do. */
  outcome: 'success' | 'warning' | 'skipped';
  /** Readers see this, so it names no file. */
  detail: string;
  /** The type of the PREMIS event that it counts as. */
  event?: string;
  tools?: string[];
  findings?: Finding[];
  /** What later tasks need. */
  output?: unknown;
}

/** What is known of a package as a whole. A new version may correct any of it. */
export interface About {
  description: Description & { title: string };
  /** The collection's own fields. */
  fields: Record<string, string[]>;
  submitter?: string;
  category?: string;
  agreement?: string;
  /** The identifier that the producer gave the submission. */
  submission?: string;
  parent?: string;
  children?: string[];
}

export interface Version {
  number: number;
  /** The first version's holds the whole AIP. A later one's holds only what differs from the first. */
  container: string;
  size: number;
  time: string;
  by: string;
  job: string;
  note?: string;
  /** The names of what it corrected. */
  changed?: string[];
}

/** The first version of an AIP, as it lies in its container. */
export interface StoredAip {
  files: number;
  bytes: number;
  representations: string[];
  /** The list of its files, in order of representation and path. */
  listing: string;
  outline: Outline;
  /** Where the header of its last member, the root METS file, begins. */
  metsAt: number;
}

/** The state of a package, from its delivery on. */
export interface PackageRecord {
  /** A UUID. */
  id: string;
  collection: string;
  revision: number;
  delivery: Delivery;
  /** Of the delivered file, or of the checksums and names of a folder's files. */
  fingerprint: string;
  /** It is taken as plain files, even if it looks like a SIP or a bag. */
  plain?: boolean;
  kind?: DeliveryKind;
  depositor: string;
  received: string;
  /** The one job that may run its tasks. */
  job?: string;
  /** Those that are done, in order. */
  tasks: TaskRun[];
  /** Why the next task did not succeed. After a refusal nothing of the delivery is kept. */
  failure?: { task: string; time: string; cause: string; refused: boolean; findings: Finding[] };
  about?: About;
  aip?: StoredAip;
  versions: Version[];
  released?: { time: string; by: string };
}

export type StoredPackage = PackageRecord & { aip: StoredAip; about: About; versions: [Version, ...Version[]] };

export const isStored = (record: PackageRecord): record is StoredPackage => record.aip !== undefined;

export const noSuchPackage = (): FondsError => new FondsError('not-found', 'There is no such package.', 'package');

const RECORDS = 'archive/packages/';

export const recordsPrefix = (collection: string, id?: string): string =>
  `${RECORDS}${collection}/${id ? `${id}/` : ''}`;
/** No collection is named `_packages`, so these working files are never taken for files put into staging. */
export const workingPrefix = (collection: string, id?: string): string =>
  `staging/_packages/${collection}/${id ? `${id}/` : ''}`;
export const packagesPartition = (collection: string): string => `packages|${collection}`;
export const packageKey = (collection: string, id: string): RowKey => ({
  partition: packagesPartition(collection),
  sort: id,
});

const revisionKey = (collection: string, id: string, revision: number) =>
  `${recordsPrefix(collection, id)}${String(revision).padStart(6, '0')}.json`;

export const findPackage = async (
  archive: Archive,
  collection: string,
  id: string,
): Promise<PackageRecord | undefined> => (await archive.rows.get<PackageRecord>(packageKey(collection, id)))?.value;

const copyToRow = ({ rows }: Archive, record: PackageRecord) =>
  updateRow<PackageRecord>(rows, packageKey(record.collection, record.id), (row) =>
    row && row.revision >= record.revision ? undefined : record,
  );

/**
 * Each change is a new numbered object, which only one writer can create; the row is a copy of the last. `change` may
 * run again, and returns undefined to change nothing. Gives the record as it then is.
 */
export async function updatePackage(
  archive: Archive,
  collection: string,
  id: string,
  change: (record: PackageRecord | undefined) => Omit<PackageRecord, 'revision'> | undefined,
): Promise<PackageRecord | undefined> {
  for (let record = await findPackage(archive, collection, id); ; ) {
    const revision = (record?.revision ?? 0) + 1;
    const key = revisionKey(collection, id, revision);
    let next = await getJson<PackageRecord>(archive.objects, key);
    const isBehind = next !== undefined;
    if (!next) {
      const changed = change(record);
      if (!changed) return record;
      next = { ...changed, revision };
      encodeRow(packageKey(collection, id), next);
      if (!(await putJson(archive.objects, key, next, { ifAbsent: true }))) continue;
    }
    await copyToRow(archive, next);
    if (!isBehind) return next;
    record = next;
  }
}

/** Writes every package's row from its last revision. */
export async function restorePackages(archive: Archive): Promise<void> {
  const restore = async (key: string) => {
    const record = await getJson<PackageRecord>(archive.objects, key);
    if (record) await copyToRow(archive, record);
  };
  let last: string | undefined;
  for await (const { key } of archive.objects.list(RECORDS)) {
    if (last && !last.startsWith(key.slice(0, key.lastIndexOf('/') + 1))) await restore(last);
    last = key;
  }
  if (last) await restore(last);
}

/** A delivery that cannot become an AIP as it is. */
export class Refused extends FondsError {
  constructor(readonly findings: Omit<Finding, 'level'>[]) {
    super('invalid', findings[0] ? `${findings[0].rule}: ${findings[0].file}: ${findings[0].message}` : '');
  }
}

export const refusal = (rule: string, file: string, message: string): Refused => new Refused([{ rule, file, message }]);

const FINDINGS_KEPT = 30;

/** As many as a record has room for. */
export const keptFindings = (findings: Finding[]): Finding[] =>
  findings
    .slice(0, FINDINGS_KEPT)
    .map((finding) => ({ ...finding, file: finding.file.slice(-400), message: finding.message.slice(0, 400) }));
