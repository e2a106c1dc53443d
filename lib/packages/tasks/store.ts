import { beginHolding, type HoldingRecord } from '../../archive/holdings.js';
import { originalKey } from '../../archive/manifest.js';
import { verified } from '../../archive/sources.js';
import { eraseContainer, holdingFor } from '../containers.js';
import { task } from '../task.js';
import { outputIn, type Work } from '../work.js';
import { extractedWeight } from './extract.js';
import { aipTar, pack } from './pack.js';

export const holdingOf = (work: Work): HoldingRecord =>
  holdingFor(work.record, { ...work.outputOf(pack), number: 1, time: new Date().toISOString() });

export const store = task({
  name: 'store',
  summary: 'Store the tar file. It stays hidden until the package is published.',
  after: ['pack'],
  weight: extractedWeight,
  async run(work) {
    const holding = holdingOf(work);
    await beginHolding(work.archive, holding);
    async function* bytes() {
      let done = 0;
      for await (const chunk of aipTar(work)) {
        done += chunk.length;
        work.context.progress(done);
        yield chunk;
      }
    }
    await work.objects.put(originalKey(holding.id), verified(bytes(), holding.id, holding.name));
    return { detail: `Stored the container ${holding.id}.` };
  },
  async undo(archive, record) {
    const packed = outputIn(record, pack);
    if (packed) await eraseContainer(archive, record.collection, packed.container);
  },
});
