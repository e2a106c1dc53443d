import type { Archive } from '../archive/archive.js';
import { findCollection, type Removal } from '../archive/collections.js';
import {
  commitHolding,
  findHolding,
  type Holding,
  holdingsPartition,
  isReady,
  type ReadyHolding,
  removalKey,
} from '../archive/holdings.js';
import { jobView } from '../archive/job-access.js';
import { originalKey } from '../archive/manifest.js';
import type { JobContext } from '../archive/registry.js';
import { messageOf } from '../errors.js';
import { MIB } from '../formats/bytes.js';
import type { JobType, Shard, Stage } from '../jobs/stage.js';
import type { ObjectStore } from '../ports/object-store.js';
import { type Check, latestCheck, recordCheck } from './checks.js';
import { bytesOfHolding, examine, examineStored, type Finding, writeCopy } from './copies.js';

export interface AuditParams {
  /** All of the collection's, if absent. */
  containers?: string[];
  /** Only those that are due, when each is to be audited this often. */
  everyDays?: number;
  /** Writes a copy that is damaged or missing from one that is intact. */
  repair: boolean;
}

export interface AuditResult {
  containers: number;
  bytes: number;
  /** Damaged copies that were written again. */
  repaired: number;
  /** Second copies that were made. */
  copied: number;
  /** Containers with a copy that is still not as it should be. */
  unsound: number;
}

type Context = JobContext<AuditParams>;

const DAY = 86_400_000;
const SHARD_WEIGHT = 256 * MIB;
const SHARD_LIMIT = 200;

/** A fault is looked at again daily, and a container without its second copy at once. */
async function isDue(archive: Archive, { collection, id, added }: Holding, everyDays: number): Promise<boolean> {
  const last = await latestCheck(archive, collection, id);
  if (archive.host.secondCopy && !last?.second) return true;
  return Date.now() - Date.parse(last?.time ?? added) >= (last?.sound === false ? 1 : everyDays) * DAY;
}

/** Containers that are removed count too, since they can still be restored. */
export async function* holdingsToAudit(
  archive: Archive,
  collection: string,
  { containers, everyDays }: Omit<AuditParams, 'repair'>,
): AsyncGenerator<ReadyHolding> {
  for await (const { value } of archive.rows.scan<Holding>(holdingsPartition(collection))) {
    if (!isReady(value) || (containers && !containers.includes(value.id))) continue;
    if (everyDays === undefined || (await isDue(archive, value, everyDays))) yield value;
  }
}

/** What is being cleared must be neither missed nor written again. */
async function isKept(archive: Archive, { collection, id }: Holding): Promise<boolean> {
  const removal = await archive.ledger.get<Removal>(removalKey(collection, id));
  if (removal?.purging || (await findCollection(archive, collection))?.removed?.purging) return false;
  return (await findHolding(archive, collection, id)) !== undefined;
}

const unreachable = (error: unknown): Finding => ({
  condition: 'unreachable',
  cause: `cannot be reached (${messageOf(error)})`,
});

/** A file in place is its owner's and is never written: the store takes the good copy, and serves that from now on. */
async function restoreFirst(archive: Archive, holding: ReadyHolding, secondCopy: ObjectStore): Promise<void> {
  const { statistics, indexedIn, inPlace, ...record } = holding;
  await writeCopy(archive.objects, record.id, secondCopy.stream(originalKey(record.id)));
  if (inPlace) await commitHolding(archive, record, statistics, indexedIn);
}

async function audit(context: Context, holding: ReadyHolding, before: number): Promise<Check | undefined> {
  const { archive, params, job } = context;
  const { objects, secondCopy } = archive.host;
  const { id, name } = holding;
  const first = await examine(objects, holding, (done) => context.progress(before + done));
  let second = secondCopy && (await examineStored(secondCopy, id).catch(unreachable));
  if (!(await isKept(archive, holding))) return undefined;
  const isBad = ({ condition }: Finding) => condition === 'damaged' || condition === 'missing';
  let restored: Check['restored'];
  if (params.repair && secondCopy && second) {
    if (isBad(first) && second.condition === 'intact') {
      await restoreFirst(archive, holding, secondCopy);
      restored = 'first';
    } else if (isBad(second) && first.condition === 'intact') {
      // A second disk that is away or full must not stop the audit of the first.
      const fault = await writeCopy(secondCopy, id, bytesOfHolding(objects, holding)).catch(unreachable);
      if (fault) second = fault;
      else restored = 'second';
    }
  }
  const sound = restored !== undefined || (!first.cause && !second?.cause);
  const wasCopied = (await latestCheck(archive, holding.collection, id))?.copied;
  const copied = wasCopied || restored === 'second' || second?.condition === 'intact';
  const isFirstCopying = restored === 'second' && second?.condition === 'missing' && !wasCopied;
  const causes = [
    first.cause && `the container ${first.cause}`,
    !isFirstCopying && second?.cause && `its second copy ${second.cause}`,
    !isFirstCopying && restored && 'it was repaired from the other copy',
  ];
  const cause = causes.filter(Boolean).join('; ') || undefined;
  if (cause) context.report({ level: 'damaged', file: name, container: id, cause });
  const time = new Date().toISOString();
  return {
    container: id,
    time,
    job: job.id,
    first: first.condition,
    second: second?.condition,
    restored,
    copied,
    sound,
    cause,
  };
}

const nothingYet = (): AuditResult => ({ containers: 0, bytes: 0, repaired: 0, copied: 0, unsound: 0 });

const stage: Stage<Context, Shard & { containers: string[] }, AuditResult, AuditResult> = {
  name: 'audit',
  async *plan(context) {
    const { archive, params } = context;
    let shard = { weight: 0, containers: [] as string[] };
    for await (const { id, size } of holdingsToAudit(archive, (await jobView(context, 'curator')).name, params)) {
      shard.weight += size;
      if (shard.containers.push(id) < SHARD_LIMIT && shard.weight < SHARD_WEIGHT) continue;
      yield shard;
      shard = { weight: 0, containers: [] };
    }
    if (shard.containers.length > 0) yield shard;
  },
  async map(context, { containers }) {
    const { archive } = context;
    const { name: collection } = await jobView(context, 'curator');
    const result = nothingYet();
    for (const id of containers) {
      const holding = await findHolding(archive, collection, id);
      const check = isReady(holding) && (await audit(context, holding, result.bytes));
      if (!holding || !check) continue;
      await recordCheck(archive, collection, check);
      result.containers++;
      result.bytes += holding.size;
      if (!check.sound) result.unsound++;
      else if (check.restored) result[check.cause ? 'repaired' : 'copied']++;
    }
    return result;
  },
  async reduce(_, parts) {
    const total = nothingYet();
    for await (const part of parts)
      for (const name of Object.keys(total) as (keyof AuditResult)[]) total[name] += part[name];
    return total;
  },
};

export const auditJob: JobType<Context> = { stages: [stage] };
