import { FondsError } from '../../errors.js';
import { CorruptData } from '../../formats/streams.js';
import { EVERYTHING } from '../../ports/query.js';
import { updateRow } from '../../ports/row-store.js';
import { replayAdditions } from '../added-fields.js';
import type { Archive } from '../archive.js';
import type { Collection } from '../collections.js';
import { DocumentBatch, documentOf, indexDocuments, splitText } from '../documents.js';
import { servingGeneration } from '../generations.js';
import {
  beginHolding,
  commitHolding,
  findHolding,
  type Holding,
  type HoldingRecord,
  holdingKey,
  isReady,
  type ReadyHolding,
} from '../holdings.js';
import { type Item, isDependent } from '../item.js';
import { ItemReader } from '../item-reader.js';
import { itemRow, writeItemRows } from '../item-rows.js';
import { readManifest, readSummary } from '../manifest.js';
import type { JobContext } from '../registry.js';
import { type ItemReport, textOf } from '../text.js';
import { OPERATOR } from '../users.js';
import { View } from '../view.js';

/** For Fonds's own upkeep: it shows restricted items and removed containers, which must be whole if they are restored. */
export class UpkeepView extends View {
  constructor(archive: Archive, collection: Collection) {
    super(archive, OPERATOR, collection, 'owner', [{ collection, selected: EVERYTHING, rules: [] }]);
  }

  protected override async isRemoved(): Promise<boolean> {
    return false;
  }
}

/** Writes a container's rows from its manifest and makes it visible, unless it is so already. */
export async function restoreRows(archive: Archive, record: HoldingRecord): Promise<void> {
  if (isReady(await findHolding(archive, record.collection, record.id))) return;
  await beginHolding(archive, record);
  for await (const items of readManifest(archive.objects, record.collection, record.id))
    await writeItemRows(archive.rows, items);
  await commitHolding(archive, record, (await readSummary(archive.objects, record.id)).statistics, []);
}

/** Indexes a ready container from its manifest. The texts of revisits are left to `linkContainer`. */
export async function indexContainer(
  context: JobContext<unknown>,
  collection: Collection,
  holding: ReadyHolding,
  generations: string[],
): Promise<void> {
  const { archive } = context;
  const { id, name } = holding;
  const reader = new ItemReader(new UpkeepView(archive, collection));
  const documents = new DocumentBatch((batch) => indexDocuments(archive, generations, batch));
  let isWhole = true;
  let done = 0;
  for await (const block of readManifest(archive.objects, collection.name, id)) {
    const pending = new Set(block.filter((item) => item.kind !== 'segment'));
    const add = (item: Item, text: string) => pending.delete(item) && documents.add(documentOf(item, text));
    try {
      for await (const [item, near] of reader.withBytes(
        [...pending].filter((each) => collection.fullText && !isDependent(each)),
      )) {
        const report: ItemReport = (level, cause) =>
          context.report({ level, file: name, container: id, offset: item.offset, cause });
        await add(item, (await textOf(archive.registry, await reader.open(item, near), report)).text);
      }
    } catch (error) {
      if (!(error instanceof FondsError || error instanceof CorruptData)) throw error;
      // The disk of a file in place may be away; the text is then taken from the index that is being replaced.
      const old = await archive.host.search.get(
        await servingGeneration(archive),
        collection.name,
        [...pending].map((item) => item.id),
      );
      const texts = new Map(old.map((document) => [document.id, splitText(document).own]));
      if (isWhole && texts.size < pending.size)
        context.report({
          level: 'failed',
          file: name,
          container: id,
          cause: `its text was not indexed: ${error.message}`,
        });
      isWhole &&= texts.size === pending.size;
      for (const item of [...pending]) if (!isDependent(item)) await add(item, texts.get(item.id) ?? '');
    }
    for (const item of pending)
      await documents.add(
        documentOf((isDependent(item) && (await itemRow(archive.rows, collection.name, item.id))) || item, ''),
      );
    done += block.reduce((sum, { length }) => sum + length, 0);
    context.progress(done);
  }
  await documents.flush();
  await replayAdditions(archive, generations, collection.name, id);
  if (!isWhole) return;
  await updateRow<Holding>(
    archive.rows,
    holdingKey(collection.name, id),
    (now) => now && { ...now, indexedIn: [...new Set([...now.indexedIn, ...generations])].slice(-3) },
  );
}
