import { validateFiles } from '../checking.js';
import { Refused } from '../records.js';
import { task } from '../task.js';
import { extract, extractedWeight } from './extract.js';

export const validateSubmission = task({
  name: 'validate-submission',
  summary: 'Validate the SIP or bag, with its checksums',
  after: ['scan'],
  event: 'validation',
  weight: extractedWeight,
  async run(work) {
    if (work.record.kind === 'files')
      return { outcome: 'skipped', detail: 'The delivery is plain files, with no manifest to check them against.' };
    const { list, root } = work.outputOf(extract);
    const { errors, done } = await validateFiles(work, root, work.entries(list));
    if (errors.length > 0) throw new Refused(errors);
    return done;
  },
});
