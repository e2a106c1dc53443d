import type { ByteSource } from '../../formats/bytes.js';
import { readArchive } from '../../formats/records/reader.js';
import type { ArchiveRecord } from '../../formats/records/record.js';
import { CorruptData } from '../../formats/streams.js';
import { addTally, emptyTally, type Problem, tallyOf } from '../../jobs/problems.js';
import type { Content } from '../content.js';
import type { HoldingRecord } from '../holdings.js';
import type { Item } from '../item.js';
import { copyKey, type Summary, writeManifest } from '../manifest.js';
import type { JobContext } from '../registry.js';
import { openObject } from '../sources.js';
import type { ItemReport } from '../text.js';
import { contentOfRecord } from './capture.js';
import { RequestPairing } from './requests.js';

export interface Scanner<Extra> {
  /** Sees every record, and its content if it is an item. May add to the item, whose key is not yet final. */
  visit(record: ArchiveRecord, content: Content | undefined, report: ItemReport): Promise<Extra | undefined>;
  /** Takes each finished item, in order, with what `visit` gave for it. */
  keep?(item: Item, extra: Extra | undefined): Promise<void>;
  progress(offset: number): void;
}

/** The items of a stream of records, in order. */
export async function* scanRecords<Extra>(
  records: AsyncIterable<ArchiveRecord>,
  { collection, id, size }: HoldingRecord,
  reportAt: (offset: number) => ItemReport,
  scanner: Scanner<Extra>,
): AsyncGenerator<Item> {
  async function* held() {
    const pairing = new RequestPairing<{ item: Item; extra: Extra | undefined }>();
    for await (const record of records) {
      const report = reportAt(record.offset);
      const content = contentOfRecord(record, collection, id, report);
      const extra = await scanner.visit(record, content, report).catch((error) => {
        if (!(error instanceof CorruptData)) throw error;
        return void report('damaged', `${record.head.url} cannot be decoded (${error.message})`);
      });
      if (record.head.type === 'request') await pairing.addRequest(record);
      const due = content && pairing.addResponse(record, { item: content.item, extra });
      if (due) yield due;
      scanner.progress(Math.min(record.offset, size));
    }
    yield* pairing.remaining();
  }
  for await (const { item, extra } of held()) {
    await scanner.keep?.(item, extra);
    yield item;
  }
}

/** Reads a web archive once from end to end, and stores its manifest and summary. */
export async function scanContainer<Extra>(
  context: JobContext<unknown>,
  holding: HoldingRecord,
  source: ByteSource,
  scanner: Scanner<Extra>,
): Promise<Summary> {
  const { objects } = context.archive;
  const { id, name } = holding;
  const tally = emptyTally();
  const reportAt =
    (offset: number): ItemReport =>
    (level, cause) => {
      const problem: Problem = { level, file: name, container: id, offset, cause };
      context.report(problem);
      addTally(tally, tallyOf([problem]));
    };
  const store = async (key: string, bytes: AsyncIterable<Buffer>) => {
    if (!(await objects.head(key))) await objects.put(key, bytes, { ifAbsent: true });
    else for await (const _ of bytes);
    return openObject(objects, key);
  };
  const records = readArchive(source, {
    report: (offset, cause) => reportAt(offset)('damaged', cause),
    scratch: (part, bytes) => store(context.workKey(`${id}-${part}`), bytes),
    keepCopy: (part, bytes) => store(copyKey(id, part), bytes),
  });

  return writeManifest(objects, id, scanRecords(records, holding, reportAt, scanner), () => tally);
}
