import type { Item } from '../archive/item.js';
import { UnreadableItem } from '../archive/item-reader.js';
import type { JobContext } from '../archive/registry.js';
import type { ItemReport } from '../archive/text.js';
import type { View } from '../archive/view.js';
import { RowWriter, type Scratch } from '../datasets/row-writer.js';
import { storedLines } from '../datasets/sorter.js';
import { MIB } from '../formats/bytes.js';
import { CorruptData } from '../formats/streams.js';
import type { ObjectStore } from '../ports/object-store.js';

/** What one shard adds to an exported file. Stretches are joined without being decoded. */
export interface Stretch {
  key: string;
  size: number;
  items: number;
  /** Gzipped JSON lines, about each of its entries. Their offsets count from the start of the stretch. */
  notes: string[];
}

export class StretchWriter {
  size = 0;
  items = 0;
  private readonly notes: RowWriter;

  constructor(private readonly scratch: Scratch) {
    this.notes = new RowWriter(scratch);
  }

  note(value: object): Promise<void> {
    this.notes.write(`${JSON.stringify(value)}\n`);
    return this.notes.drain();
  }

  async store(chunks: AsyncIterable<Buffer>): Promise<Stretch> {
    const writer = this;
    async function* gathered() {
      let held: Buffer[] = [];
      let flushed = 0;
      for await (const chunk of chunks) {
        held.push(chunk);
        writer.size += chunk.length;
        if (writer.size - flushed < MIB) continue;
        yield Buffer.concat(held);
        [held, flushed] = [[], writer.size];
      }
      yield Buffer.concat(held);
    }
    const key = this.scratch.newKey();
    await this.scratch.objects.put(key, gathered());
    return { key, size: this.size, items: this.items, notes: (await this.notes.finish()).keys };
  }
}

export async function* stretchBytes(objects: ObjectStore, stretches: Stretch[]): AsyncGenerator<Buffer> {
  for (const { key, size } of stretches) if (size > 0) yield* objects.stream(key);
}

/** The notes of stretches in batches, each with the offset of its stretch. The first begins at `start`. */
export async function* notesOf<Note>(
  objects: ObjectStore,
  stretches: Stretch[],
  start = 0,
): AsyncGenerator<[Note[], number]> {
  let base = start;
  for (const { notes, size } of stretches) {
    for await (const lines of storedLines(objects, notes)) yield [lines.map((line) => JSON.parse(line) as Note), base];
    base += size;
  }
}

export async function reportFor(
  context: JobContext<unknown>,
  view: View,
  { collection, container, offset }: Item,
): Promise<ItemReport> {
  const file = (await view.holding(collection, container))?.name ?? container;
  return (level, cause) => context.report({ level, file, container, offset, cause });
}

/** For `catch`: reports what is wrong with one item, and throws anything else on. */
export const reporting =
  (report: ItemReport, { url }: Item) =>
  (error: unknown): undefined => {
    if (error instanceof CorruptData) report('damaged', `${url} cannot be decoded (${error.message})`);
    else if (error instanceof UnreadableItem) report(error.kind === 'not-found' ? 'skipped' : 'damaged', error.message);
    else throw error;
  };
