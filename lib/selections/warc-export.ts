import { payloadOf } from '../archive/content.js';
import type { Item } from '../archive/item.js';
import { ItemReader, openContainer } from '../archive/item-reader.js';
import { readManifest } from '../archive/manifest.js';
import type { JobContext } from '../archive/registry.js';
import { findSegments, needsOriginal } from '../archive/revisits.js';
import type { ItemReport } from '../archive/text.js';
import type { View } from '../archive/view.js';
import type { Sorter } from '../datasets/sorter.js';
import type { ByteSource } from '../formats/bytes.js';
import type { Fields } from '../formats/fields.js';
import { readRecordAt } from '../formats/records/reader.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import { type NewRecord, packRecord, streamWarcRecord } from '../formats/records/writer.js';
import { reportFor, reporting, type StretchWriter } from './stretch.js';

/** An item, at its place in the exported WARC. */
export type Exported = Item;

const REMADE =
  /^(?:warc-(?:type|date|target-uri|record-id|block-digest|payload-digest|truncated)|content-(?:type|length))$/i;

/** A record that other tools could not read as it is, such as one of ARC or a damaged one, gets a new head. */
function newHead(record: ArchiveRecord): NewRecord {
  const { head, damaged } = record;
  const { fields } = head;
  const kept = fields.list
    .filter(([name]) => !REMADE.test(name))
    .map(([name, value]) => [name, Buffer.from(value, 'latin1').toString()]);
  const own = {
    'WARC-Record-ID': fields.get('warc-record-id'),
    'WARC-Payload-Digest': damaged ? undefined : fields.get('warc-payload-digest'),
    'WARC-Truncated': fields.get('warc-truncated') ?? (damaged ? 'unspecified' : undefined),
    'Content-Type': head.format === 'ARC' && payloadOf(record).http ? undefined : fields.get('content-type'),
  };
  return {
    type: head.type as NewRecord['type'],
    url: head.url,
    date: head.date,
    fields: Object.fromEntries([...kept, ...Object.entries(own).filter(([, value]) => value)]),
  };
}

/** A record as one gzip member. One that is already stored so is copied. */
async function* memberOf(record: ArchiveRecord, near?: ByteSource): AsyncGenerator<Buffer> {
  const { head, block, blockLength } = record;
  const isSound = !record.damaged && head.declaredLength === blockLength;
  if (!isSound || !/^WARC\/1\.[01]$/.test(head.format) || !head.bytes.toString('latin1').endsWith('\r\n\r\n'))
    return yield* streamWarcRecord(newHead(record), block);
  const stored = await near?.read(record.offset, record.length);
  const isMember =
    stored?.readUInt16BE(0) === 0x1f8b &&
    stored.readUInt32LE(stored.length - 4) === head.bytes.length + blockLength + 4;
  if (isMember) yield stored;
  else yield* packRecord(head.bytes, block);
}

/** Writes items as WARC records, each with the records that it cannot be replayed without. */
export class WarcExporter {
  private readonly reader: ItemReader;
  /** For one container: the stretches between each item and its neighbours. */
  private gaps = { container: '', around: new Map<string, [before: number, after: number]>() };

  constructor(
    private readonly context: JobContext<unknown>,
    private readonly view: View,
    private readonly out: StretchWriter,
    /** Takes the originals that the view does not show. */
    private readonly originals?: Sorter,
  ) {
    this.reader = new ItemReader(view);
  }

  async *write(items: Item[]): AsyncGenerator<Buffer> {
    for await (const [item, near] of this.reader.withBytes(items)) {
      const report = await reportFor(this.context, this.view, item);
      const members = await this.open(item, near).catch(reporting(report, item));
      if (!members) continue;
      const offset = this.out.size;
      yield* members;
      await this.out.note({ ...item, offset, length: this.out.size - offset } satisfies Exported);
      this.out.items++;
      if (item.segment) yield* this.segments(item, report);
      if (item.method) yield* this.request(item, report);
      if (needsOriginal(item)) await this.noteOriginal(item).catch(reporting(report, item));
    }
  }

  private async open(item: Item, near: ByteSource | undefined): Promise<AsyncIterable<Buffer>> {
    if (item.kind !== 'file') return memberOf(await this.reader.record(item, near), near);
    const { stored } = (await this.reader.open(item, near)).payload;
    return streamWarcRecord(
      { type: 'resource', url: item.url, date: item.date, fields: { 'Content-Type': item.mime } },
      stored,
    );
  }

  private async noteOriginal(revisit: Item): Promise<void> {
    const original = await this.reader.originalOf(revisit);
    if (!(await this.view.shows(original))) this.originals?.add(`${original.collection} ${original.id}\t`);
    await this.originals?.drain();
  }

  private async *segments(first: Item, report: ItemReport): AsyncGenerator<Buffer> {
    const { view } = this;
    const { pieces, complete } = await findSegments(view.archive.rows, first, (item) =>
      view.holding(item.collection, item.container),
    );
    if (!complete) report('skipped', `segment ${pieces.length + 2} of ${first.url} is not available`);
    for (const piece of pieces) {
      const record = await this.reader.record(piece).catch(reporting(report, piece));
      if (record) yield* memberOf(record);
    }
  }

  /** The request of a capture that is not a GET is part of its key. Writers put it just before or after. */
  private async *request(item: Item, report: ItemReport): AsyncGenerator<Buffer> {
    const { objects } = this.view.archive;
    const holding = await this.view.holding(item.collection, item.container);
    if (!holding) return;
    const file = await openContainer(objects, holding, item.copy);
    const [before = 0, after = 0] = (await this.gapsIn(item)).get(item.id) ?? [];
    const own = (await this.reader.record(item)).head.fields;
    const names = (from: Fields, to: Fields) => from.all('warc-concurrent-to').includes(to.get('warc-record-id') ?? '');
    const found: { offset: number; length: number; isNamed: boolean }[] = [];
    for (let offset = before; offset < Math.min(after, file.size); ) {
      const record =
        offset === item.offset ? undefined : await readRecordAt(file, offset, Math.min(after, file.size) - offset);
      if (!record && offset >= item.offset + item.length) break;
      if (record?.head.type === 'request' && record.head.url === item.url)
        found.push({ ...record, isNamed: names(record.head.fields, own) || names(own, record.head.fields) });
      offset = record ? record.offset + record.length : item.offset + item.length;
    }
    const best =
      found.find(({ isNamed }) => isNamed) ?? found.findLast(({ offset }) => offset < item.offset) ?? found[0];
    const record = best && (await readRecordAt(file, best.offset, best.length));
    if (record) yield* memberOf(record);
    else report('skipped', `the ${item.method} request for ${item.url} does not lie beside its response`);
  }

  private async gapsIn({ collection, container }: Item) {
    if (this.gaps.container === container) return this.gaps.around;
    const around = new Map<string, [number, number]>();
    let previous: Item | undefined;
    for await (const block of readManifest(this.view.archive.objects, collection, container)) {
      for (const item of block) {
        const follows = previous && previous.copy === item.copy ? previous : undefined;
        if (item.method) around.set(item.id, [follows ? follows.offset + follows.length : 0, Infinity]);
        if (follows) around.get(follows.id)?.splice(1, 1, item.offset);
        previous = item;
      }
    }
    this.gaps = { container, around };
    return around;
  }
}
