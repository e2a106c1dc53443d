import { basename } from 'node:path';
import type { View } from '../archive/view.js';
import { hasWebArchiveName } from '../formats/records/names.js';
import type { JobLink } from '../jobs/job.js';
import { hasPackageName, ingestLinks } from './intake.js';
import { READY_MARKER } from './receive.js';

/**
 * The job that ingests a folder in staging as one package: a SIP, a bag, or plain files. Undefined if it is a folder
 * of web archives or of packed packages, which are ingested one by one.
 */
export async function claimStagedFolder({ archive }: View, prefix: string): Promise<JobLink[] | undefined> {
  let [size, files, isPackage, holdsArchives] = [0, 0, false, false];
  for await (const object of archive.objects.list(prefix)) {
    const path = object.key.slice(prefix.length);
    if (path === READY_MARKER) continue;
    size += object.size;
    files++;
    isPackage ||= path === 'METS.xml' || path === 'bagit.txt';
    holdsArchives ||= hasWebArchiveName(path) || hasPackageName(path);
  }
  if (files === 0 || (holdsArchives && !isPackage)) return undefined;
  return ingestLinks({ delivery: { name: basename(prefix), size, folder: prefix } });
}
