import { identifier } from '../../reference/identify.js';
import { type Block, type BlockShard, saveList, weightOf } from '../lists.js';
import { baseName, isFolder } from '../names.js';
import { identified } from '../payload.js';
import { counted, fanOutTask } from '../task.js';
import { extract } from './extract.js';

export const identify = fanOutTask<BlockShard, { blocks: Block[]; known: number }, { list: string }>({
  name: 'identify',
  summary: "Identify each file's format",
  after: ['describe'],
  event: 'format identification',
  plan: (work) => work.shards(work.outputOf(extract).list, 2),
  async map(work, { blocks }) {
    const formatOf = await identifier(work.objects);
    const list = work.newList();
    let known = 0;
    let done = 0;
    for await (const entry of work.entries(blocks)) {
      const found = isFolder(entry)
        ? undefined
        : identified(await formatOf(await work.payload.open(entry), baseName(entry)));
      await list.add({ ...entry, ...found });
      if (found?.format) known++;
      done += weightOf(entry.size);
      work.context.progress(done);
    }
    return { blocks: await list.close(), known };
  },
  async finish(work, parts) {
    const blocks: Block[] = [];
    let known = 0;
    for await (const part of parts) {
      blocks.push(...part.blocks);
      known += part.known;
    }
    return {
      detail: `Found the media type of ${counted(work.outputOf(extract).files, 'file')}, and the PRONOM format of ${known}.`,
      output: { list: await saveList(work.objects, work.prefix, blocks) },
    };
  },
});
