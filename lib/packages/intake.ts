import type { Intake } from '../archive/registry.js';
import { isWebArchive } from '../formats/records/reader.js';
import type { JobLink } from '../jobs/job.js';
import { isFolderDelivery, type PackageIngestParams } from './receive.js';
import { archiveFormOf } from './tree/archive.js';

export const hasPackageName = (name: string): boolean => /\.(?:zip|tar|tgz|tar\.gz)$/i.test(name);

export const ingestLinks = (params: PackageIngestParams): JobLink[] => [{ type: 'ingest-package', params }];

/** Takes folders, tar files and ZIP files. One that is named so but damaged is taken too, to be refused with its cause. */
export const packageIntake: Intake = {
  async claim(source, input) {
    if (!isFolderDelivery(input)) {
      const form = await archiveFormOf(source);
      // Office documents and many other files are ZIP files too, under extensions of their own.
      const isPackage =
        hasPackageName(input.name) || (form === 'zip' ? !/\.[a-z]\w{1,7}$/i.test(input.name) : form !== undefined);
      if (!isPackage || (form !== 'tar' && form !== 'tar.gz' && source.size > 0 && (await isWebArchive(source))))
        return undefined;
    }
    return ingestLinks({ delivery: input });
  },
};
