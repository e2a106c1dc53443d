import { verified } from '../../archive/sources.js';
import { writeTar } from '../../formats/tar-writer.js';
import { saveList } from '../lists.js';
import { rootOf } from '../names.js';
import type { Entry } from '../payload.js';
import { task } from '../task.js';
import type { Work } from '../work.js';
import { inChunks, measure, memberOf } from '../writing/files.js';
import { extractedWeight } from './extract.js';
import { aipFiles } from './write-mets.js';

export interface Packed {
  container: string;
  size: number;
  /** The files of the representations, each with its offset in the tar file. */
  list: string;
  metsAt: number;
}

/** The AIP as a tar file. With `placed`, each file is checked against its checksum on the way. */
export function aipTar(work: Work, placed?: (entry: Entry | undefined, header: number, content: number) => unknown) {
  const root = rootOf(work.record.id);
  async function* members() {
    for await (const file of aipFiles(work)) {
      const stream = () =>
        placed ? verified(work.payload.stream(file), file.sha256, file.path) : work.payload.stream(file);
      yield { ...memberOf(root, { ...file, stream }), entry: file.entry };
    }
  }
  return inChunks(writeTar(members(), placed && (({ entry }, header, content) => placed(entry, header, content))));
}

/** A container's key is its checksum, so the tar file is made twice: here to learn that, and again to be stored. */
export const pack = task<Packed>({
  name: 'pack',
  summary: "Pack the AIP as a tar file, checking each file's checksum",
  after: ['validate-aip'],
  event: 'packing',
  weight: extractedWeight,
  async run(work) {
    const list = work.newList();
    let metsAt = 0;
    const tar = aipTar(work, async (entry, header, offset) => {
      metsAt = header;
      if (entry) await list.add({ ...entry, object: '', offset });
    });
    const { sha256, size } = await measure(tar, work.context.progress);
    return {
      detail: `Packed a tar file of ${size} bytes with the SHA-256 ${sha256}.`,
      output: { container: sha256, size, metsAt, list: await saveList(work.objects, work.prefix, await list.close()) },
    };
  },
});
