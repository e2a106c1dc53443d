import { FondsError } from '../../errors.js';
import { pathText } from '../../formats/file-names.js';
import { validateFiles } from '../checking.js';
import { bytesOf, rootOf } from '../names.js';
import { Refused } from '../records.js';
import { task } from '../task.js';
import type { Work } from '../work.js';
import { extractedWeight } from './extract.js';
import { aipFiles } from './write-mets.js';

/** A name from a ZIP file was read in that format's code page, of which a reader of the tar file knows nothing. */
async function* asUnpacked(work: Work) {
  for await (const file of aipFiles(work)) yield file.raw ? { ...file, path: pathText(bytesOf(file)) } : file;
}

export const validateAip = task({
  name: 'validate-aip',
  summary: 'Validate the AIP',
  after: ['write-mets'],
  event: 'validation',
  weight: extractedWeight,
  async run(work) {
    const { errors, done } = await validateFiles(work, rootOf(work.record.id), asUnpacked(work));
    // The delivery is not at fault, so it is not refused.
    if (errors.length > 0) throw new FondsError('conflict', `The AIP is not valid: ${new Refused(errors).message}`);
    return done;
  },
});
