import { verifyNewContainer } from '../../fixity/new-container.js';
import { task } from '../task.js';
import { pack } from './pack.js';
import { holdingOf } from './store.js';

export const verify = task({
  name: 'verify',
  summary: 'Read the stored tar file back and check it, and make its second copy',
  after: ['store'],
  event: 'fixity check',
  weight: (work) => work.outputOf(pack).size,
  async run(work) {
    const { second, sound } = await verifyNewContainer(work.context, holdingOf(work));
    const copy = second && (sound ? ' So does its second copy.' : ' Its second copy could not be made.');
    return {
      outcome: sound ? 'success' : 'warning',
      detail: `Read back, the container has its checksum.${copy ?? ''}`,
    };
  },
});
