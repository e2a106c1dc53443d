import { urnOf } from '../names.js';
import { task } from '../task.js';

/** The identifier derives from the delivery and the collection, so that no retry can make a second package. */
export const assignId = task({
  name: 'assign-id',
  summary: 'Give the package its permanent identifier',
  after: ['check-delivery'],
  event: 'identifier assignment',
  run: async ({ record }) => ({ detail: `Assigned the identifier ${urnOf(record.id)}.` }),
});
