import type { HoldingRecord } from '../archive/holdings.js';
import { scanRecords } from '../archive/ingest/scan.js';
import { describeRecords } from '../archive/ingest/store.js';
import { digestsOf, type Item } from '../archive/item.js';
import { copyKey } from '../archive/manifest.js';
import { openObject } from '../archive/sources.js';
import type { ItemReport } from '../archive/text.js';
import { type ByteSource, chunksOf } from '../formats/bytes.js';
import { readArchive } from '../formats/records/reader.js';
import type { Work } from './work.js';

/** The first bytes of a zstd file that begins with its dictionary. */
const ZSTD_DICTIONARY = 0x184d2a5d;

/**
 * Reads a web archive that is a file of a package. Its captures become items of the package's own container, so
 * nothing is stored twice, and whatever closes the package or the file closes them.
 */
export async function scanCaptures(
  work: Work,
  holding: HoldingRecord,
  file: Item,
  source: ByteSource,
  report: (offset: number) => ItemReport,
  keep: (item: Item, text: string) => Promise<void>,
): Promise<void> {
  const { objects, context } = work;
  const store = async (key: string, bytes: AsyncIterable<Buffer>) => {
    await objects.put(key, bytes);
    return openObject(objects, key);
  };
  // A record's dictionary is looked for at the head of the container, so such a file needs a copy of its own.
  const ownCopy = (await source.read(0, 4)).readUInt32LE() === ZSTD_DICTIONARY ? file.id : undefined;
  if (ownCopy) await store(copyKey(holding.id, ownCopy), chunksOf(source));
  async function* records() {
    for await (const record of readArchive(source, {
      report: (offset, cause) => report(offset)('damaged', cause),
      scratch: (part, bytes) => store(context.workKey(`${file.id}-${part}`), bytes),
      keepCopy: (part, bytes) => store(copyKey(holding.id, `${file.id}-${part}`), bytes),
    })) {
      const copy = record.copy ? `${file.id}-${record.copy}` : ownCopy;
      yield { ...record, copy, offset: record.offset + (copy ? 0 : file.offset) };
    }
  }
  const within = { id: file.id, key: file.key, digests: digestsOf(file) };
  const items = scanRecords<string>(records(), holding, (offset) => report(Math.max(0, offset - file.offset)), {
    visit: describeRecords(work.archive.registry, work.collection.fullText),
    keep: (item, text = '') => keep(Object.assign(item, { package: file.package, within }), text),
    progress: () => context.signal.throwIfAborted(),
  });
  for await (const _ of items);
}
