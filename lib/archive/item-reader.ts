import { FondsError } from '../errors.js';
import { type Body, BUFFER_LIMIT, type ByteSource, MIB, sourceBody, streamBody } from '../formats/bytes.js';
import { readRecordAt } from '../formats/records/reader.js';
import type { ArchiveRecord } from '../formats/records/record.js';
import type { ObjectStore } from '../ports/object-store.js';
import { Content, type Payload, payloadOf } from './content.js';
import type { HoldingRecord } from './holdings.js';
import type { Item } from './item.js';
import { copyKey, originalKey } from './manifest.js';
import { findOriginal, findSegments, hasOwnHead, linked, needsOriginal } from './revisits.js';
import { fileSource, inPlaceSource, objectSource, openObject } from './sources.js';
import type { View } from './view.js';

/** Marks the id of a file that is read once, by one command, without being ingested. */
export const PASSING = 'file-';

/** The bytes of a container, or of one of its seekable copies. */
export async function openContainer(
  objects: ObjectStore,
  { id, size, inPlace }: HoldingRecord,
  copy?: string,
): Promise<ByteSource> {
  if (copy) return openObject(objects, copyKey(id, copy));
  if (inPlace) return id.startsWith(PASSING) ? fileSource(inPlace) : inPlaceSource(objects, id, inPlace, size);
  return objectSource(objects, originalKey(id), size);
}

/** One item cannot be read, though the store is in order. */
export class UnreadableItem extends FondsError {}

/** Ranges this close are read as one: a request costs more than the bytes between them. */
const GAP = 16 * 1024;
const RUN_LIMIT = 4 * MIB;

/** Opens items that a view shows. Revisits and segments are resolved now, since their other parts may come at any time. */
export class ItemReader {
  private readonly files = new Map<string, Promise<ByteSource>>();

  constructor(private readonly view: View) {}

  private readonly isPresent = (item: Item) => this.view.holding(item.collection, item.container);

  async open(item: Item, near?: ByteSource): Promise<Content> {
    if (item.holdsCaptures && !(await this.view.showsBytesOf(item)))
      throw new UnreadableItem('not-found', `${item.url} holds captures that are restricted.`);
    if (item.kind === 'file')
      return new Content(item, {
        contentType: item.mime,
        stored: await sourceBody(near ?? (await this.fileOf(item)), item.offset, item.length),
      });
    const record = await this.record(item, near);
    const own = await this.payload(item, record);
    if (!needsOriginal(item)) return new Content(item, own, record);
    const original = await this.originalOf(item);
    const payload = await this.payload(original, await this.record(original));
    const usesOwnHead = own.http && hasOwnHead({ ...item, status: own.http.status }) && !item.revisit?.notModified;
    return new Content(linked(item, original), payload, record, usesOwnHead ? own.http : payload.http, original);
  }

  async originalOf(revisit: Item): Promise<Item> {
    const original = await findOriginal(this.view.archive.rows, revisit, this.isPresent);
    if (original && !this.view.isRestricted(original)) return original;
    throw new UnreadableItem(
      'not-found',
      `The capture of ${revisit.url} repeats an earlier one, which is not available.`,
    );
  }

  /** The item's own record, as it is stored. */
  async record(item: Item, near?: ByteSource): Promise<ArchiveRecord> {
    const record = await readRecordAt(await this.fileOf(item), item.offset, item.length, near);
    if (record?.head.url !== item.url && !record?.head.url.startsWith(item.url)) {
      throw new UnreadableItem(
        'unavailable',
        `The stored record of ${item.url} is damaged, at byte ${item.offset} of container ${item.container}.`,
      );
    }
    return record as ArchiveRecord;
  }

  /** For items in the order of a manifest: gives each with bytes to pass to `open`, fetching near ones together. */
  async *withBytes(items: readonly Item[]): AsyncGenerator<[Item, ByteSource | undefined]> {
    for (let first = 0, last = 0; first < items.length; first = last) {
      const { container, copy, offset: start } = items[first] as Item;
      let end = start;
      for (let item = items[last]; item; item = items[++last]) {
        const joins =
          item.container === container && item.copy === copy && item.offset >= end && item.offset - end <= GAP;
        if (last > first && !(joins && item.offset + item.length - start <= RUN_LIMIT)) break;
        end = item.offset + item.length;
      }
      const bytes =
        end - start <= BUFFER_LIMIT
          ? await (await this.fileOf(items[first] as Item)).read(start, end - start)
          : undefined;
      const near = bytes && {
        size: end,
        read: async (offset: number, length: number) => bytes.subarray(offset - start, offset - start + length),
      };
      for (const item of items.slice(first, last)) yield [item, near];
    }
  }

  private async payload(item: Item, record: ArchiveRecord): Promise<Payload> {
    if (!item.segment) return payloadOf(record);
    const { pieces, complete } = await findSegments(this.view.archive.rows, item, this.isPresent);
    if (!complete)
      throw new UnreadableItem(
        'not-found',
        `The capture of ${item.url} is in segments, and segment ${pieces.length + 2} is not available.`,
      );
    const reader = this;
    const block: Body = await streamBody(async function* () {
      yield* record.block.stream();
      for (const piece of pieces) yield* (await reader.record(piece)).block.stream();
    });
    return payloadOf({ head: record.head, block });
  }

  private fileOf({ collection, container, copy }: Item): Promise<ByteSource> {
    const name = `${container} ${copy}`;
    let file = this.files.get(name);
    if (!file) {
      file = this.view.holding(collection, container).then((holding) => {
        if (!holding) throw new UnreadableItem('not-found', 'There is no such item.');
        return openContainer(this.view.archive.objects, holding, copy);
      });
      if (this.files.size >= 1000) this.files.clear();
      this.files.set(name, file);
    }
    return file;
  }
}
