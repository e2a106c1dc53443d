import { FondsError } from '../../errors.js';
import { validateFiles } from '../checking.js';
import { rootOf } from '../names.js';
import { Refused } from '../records.js';
import { task } from '../task.js';
import { extractedWeight } from './extract.js';
import { aipFiles } from './write-mets.js';

export const validateAip = task({
  name: 'validate-aip',
  summary: 'Validate the AIP',
  after: ['write-mets'],
  event: 'validation',
  weight: extractedWeight,
  async run(work) {
    const { errors, done } = await validateFiles(work, rootOf(work.record.id), aipFiles(work));
    // The delivery is not at fault, so it is not refused.
    if (errors.length > 0) throw new FondsError('conflict', `The AIP is not valid: ${new Refused(errors).message}`);
    return done;
  },
});
