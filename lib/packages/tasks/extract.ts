import { CorruptData, compareText } from '../../formats/streams.js';
import { ownKey, weightOf, writeList } from '../lists.js';
import { joined, type Name, nameOf, SUBMISSION } from '../names.js';
import type { Entry } from '../payload.js';
import { fingerprintOf, folderFingerprint, isArchive, openDelivery } from '../receive.js';
import { refusal } from '../records.js';
import { counted, task } from '../task.js';
import type { PackageTree } from '../tree/tree.js';
import type { Work } from '../work.js';
import { inChunks, Meter, tidyTime } from '../writing/files.js';
import { emptyFoldersOf } from '../writing/sip.js';
import { checkDelivery } from './check-delivery.js';

export interface Extracted {
  /** In order of path, with the empty folders. */
  list: string;
  files: number;
  bytes: number;
  root?: string;
}

/** Copies every file into one object, hashing each on the way. */
async function copyFiles(work: Work, tree: PackageTree): Promise<Entry[]> {
  const object = ownKey(work.prefix, 'payload');
  const entries: Entry[] = [];
  // The root folder of a SIP or a bag is the package itself. That of plain files is one of their folders.
  const keepsAll = work.record.kind === 'files' && isArchive(tree);
  const root = keepsAll && tree.root ? joined(nameOf({ path: tree.root, rawPath: tree.rawRoot }), '/') : '';
  const add = ({ path, raw }: Name, modified: number, offset: number, size: number, sha256: string) =>
    entries.push({ representation: SUBMISSION, path, raw, size, sha256, mime: '', modified, object, offset });
  async function* payload() {
    let offset = 0;
    for (const [folder, files] of [
      [root, tree.files.values()] as const,
      ['', keepsAll ? (tree.beside ?? []) : []] as const,
    ]) {
      for (const file of files) {
        const meter = new Meter((done) => work.context.progress(offset + done));
        try {
          yield* meter.through(file.stream());
        } catch (error) {
          throw error instanceof CorruptData
            ? refusal('FONDS-ARCHIVE', file.path, `It is damaged: ${error.message}.`)
            : error;
        }
        const { size, sha256 } = meter.reading();
        add(joined(folder, nameOf(file)), tidyTime(file.modified), offset, size, sha256);
        offset += size;
      }
    }
  }
  await work.objects.put(object, inChunks(payload()));
  const received = tidyTime(Date.parse(work.record.received));
  for (const folder of emptyFoldersOf(tree)) add(joined(root, nameOf(folder), '/'), received, 0, 0, '');
  for (const name of keepsAll ? [] : tree.litter)
    work.report('skipped', name, 'a desktop left it beside the package, of which it is no part');
  return entries;
}

export const extract = task<Extracted>({
  name: 'extract',
  summary: 'Unpack the delivery, and take the checksum of each file',
  after: ['assign-id'],
  event: 'message digest calculation',
  weight(work) {
    const { bytes, files } = work.outputOf(checkDelivery);
    return weightOf(bytes, files);
  },
  async run(work) {
    const { context, record } = work;
    const tree = await openDelivery(context, record.delivery);
    const entries = await copyFiles(work, tree).finally(() => tree.close());
    const found = isArchive(tree)
      ? (await fingerprintOf({ ...context, progress() {} }, record.delivery)).sha256
      : folderFingerprint(entries);
    if (found !== record.fingerprint)
      throw refusal('FONDS-DELIVERY', record.delivery.name, 'It has changed since it was received. Send it again.');
    entries.sort((a, b) => compareText(a.path, b.path));
    const files = entries.filter(({ sha256 }) => sha256).length;
    const bytes = entries.reduce((sum, { size }) => sum + size, 0);
    return {
      detail: `Took the SHA-256 of ${counted(files, 'file')}, ${counted(bytes, 'byte')} in all.`,
      output: { list: await writeList(work.objects, work.prefix, entries), files, bytes, root: tree.root },
    };
  },
});

export function extractedWeight(work: Work): number {
  const { bytes, files } = work.outputOf(extract);
  return weightOf(bytes, files);
}
