import { shortHash } from '../formats/digest.js';
import type { ObjectStore } from '../ports/object-store.js';

const STAGING = 'staging/';

/** Reports lie apart from what they are about, so that none becomes part of a package. */
function reportKey(key: string): string {
  const name = key.slice(STAGING.length).replaceAll('/', '%2F').replace('%2F', '/');
  const fits = Buffer.byteLength(name) < 900 && !/^\.{0,2}\//.test(name);
  return `${STAGING}_reports/${fits ? name : shortHash(key, 32)}.txt`;
}

/** Says why a file or folder is still in staging. */
export async function writeReport(objects: ObjectStore, key: string, causes: string[]): Promise<void> {
  await objects.put(reportKey(key), Buffer.from([`${key} has not been ingested.`, ...causes, ''].join('\n')));
}

export const removeReport = (objects: ObjectStore, key: string): Promise<void> => objects.delete(reportKey(key));
