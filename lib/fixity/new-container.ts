import type { HoldingRecord } from '../archive/holdings.js';
import type { JobContext } from '../archive/registry.js';
import { FondsError, messageOf } from '../errors.js';
import { type Check, recordCheck } from './checks.js';
import { bytesOfHolding, examineStored, writeCopy } from './copies.js';

/** Reads back a container that has just been stored, and makes its second copy. This is the first check in its history. */
export async function verifyNewContainer(context: JobContext<unknown>, holding: HoldingRecord): Promise<Check> {
  const { archive, job } = context;
  const { objects, secondCopy } = archive.host;
  const { id, name, collection } = holding;
  const { cause } = await examineStored(objects, id, context.progress);
  if (cause) throw new FondsError('unavailable', `When it was read back, ${name} ${cause}. It must be stored again.`);
  const check: Check = { container: id, time: '', job: job.id, first: 'intact', sound: true };
  try {
    if (secondCopy) await writeCopy(secondCopy, id, bytesOfHolding(objects, holding));
    if (secondCopy) Object.assign(check, { second: 'intact', copied: true });
  } catch (error) {
    // An audit will make it.
    Object.assign(check, {
      second: 'unreachable',
      sound: false,
      cause: `its second copy was not made (${messageOf(error)})`,
    });
    context.report({ level: 'skipped', file: name, container: id, cause: check.cause as string });
  }
  check.time = new Date().toISOString();
  await recordCheck(archive, collection, check);
  return check;
}
