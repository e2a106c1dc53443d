import { shortHash } from '../../formats/digest.js';
import { collect } from '../../formats/streams.js';
import { surt } from '../../formats/surt.js';
import { type RowKey, type RowStore, withPrefix } from '../../ports/row-store.js';
import { withContainerLock } from '../added-fields.js';
import { type Collection, findCollection } from '../collections.js';
import { documentOf, indexDocuments, splitText, storedOf } from '../documents.js';
import { liveGenerations } from '../generations.js';
import type { ReadyHolding } from '../holdings.js';
import { digestsOf, type Item, isDependent } from '../item.js';
import { ItemReader } from '../item-reader.js';
import { itemRow, recordHash, SPREAD, writeItemRows } from '../item-rows.js';
import { readManifest } from '../manifest.js';
import type { JobContext } from '../registry.js';
import { revisitsOf } from '../removal.js';
import { findOriginal, findSegments, linked, matchingDigest, needsOriginal } from '../revisits.js';
import { describe } from './describe.js';
import { UpkeepView } from './reindex.js';

// A revisit can be searched by its original's words, whichever of the two is ingested first. One whose original has not
// come waits in a row under each thing that it knows of it, and every new capture looks there.

export const waitingPartitions = (collection: string): string[] =>
  SPREAD.map((digit) => `waiting|${collection}|${digit}`);

function waitingKey(collection: string, clue: string, id = ''): RowKey {
  const hash = shortHash(clue, 24);
  return { partition: `waiting|${collection}|${hash[0]}`, sort: `${hash} ${id}` };
}

export function waitingKeys(item: Item): RowKey[] {
  const { revisit, segment } = item;
  const clues = segment
    ? [segment.of]
    : [
        matchingDigest(item),
        revisit?.record && recordHash(revisit.record),
        revisit?.url ? surt(revisit.url) : revisit?.notModified && item.key,
      ];
  return clues.flatMap((clue) => (clue ? [waitingKey(item.collection, clue, item.id)] : []));
}

const cluesOffered = (item: Item): string[] =>
  item.kind === 'segment' ? [item.segment?.of ?? '-'] : [...digestsOf(item), item.id.slice(0, 16), item.key];

export async function anyWaiting(rows: RowStore, collection: string): Promise<boolean> {
  return (
    (
      await Promise.all(waitingPartitions(collection).map((partition) => collect(rows.scan(partition, { limit: 1 }))))
    ).flat().length > 0
  );
}

class Linker {
  private readonly view: UpkeepView;
  private readonly isPresent = async (item: Item) =>
    item.container === this.leaving ? undefined : this.view.holding(item.collection, item.container);

  constructor(
    private readonly context: JobContext<unknown>,
    private readonly collection: Collection,
    private readonly leaving?: string,
  ) {
    this.view = new UpkeepView(context.archive, collection);
  }

  /** Gives the items that are still waiting. */
  async link(items: Item[]): Promise<Item[]> {
    const { archive } = this.context;
    const completed = new Map<string, { item: Item; text?: string }[]>();
    const waiting: Item[] = [];
    for (const item of items) {
      const result = await this.complete(item);
      if (result) completed.set(item.container, [...(completed.get(item.container) ?? []), result]);
      else waiting.push(item);
    }
    for (const [container, results] of completed) {
      await withContainerLock(archive, this.collection.name, container, () => this.index(results));
      // The row comes last: it marks the item as linked.
      await writeItemRows(
        archive.rows,
        results.map(({ item }) => item),
      );
    }
    return waiting;
  }

  private async complete(item: Item): Promise<{ item: Item; text?: string } | undefined> {
    const { archive } = this.context;
    if (item.revisit) {
      const original = await findOriginal(archive.rows, item, this.isPresent);
      return original && { item: linked(item, original) };
    }
    if (!(await findSegments(archive.rows, item, this.isPresent)).complete) return undefined;
    const content = await new ItemReader(this.view).open({ ...item });
    const file = (await this.isPresent(item))?.name ?? item.container;
    const text = await describe(archive.registry, content, (level, cause) =>
      this.context.report({ level, file, container: item.container, offset: item.offset, cause }),
    );
    return { item: content.item, text: this.collection.fullText ? text : '' };
  }

  async index(results: { item: Item; text?: string }[]): Promise<void> {
    const { archive } = this.context;
    for (const generation of await liveGenerations(archive)) {
      for (let start = 0; start < results.length; start += 100) {
        const batch = results.slice(start, start + 100);
        const ids = new Set(batch.flatMap(({ item }) => [item.id, item.origin?.id ?? item.id]));
        const found = new Map(
          (await archive.host.search.get(generation, this.collection.name, [...ids])).map((document) => [
            document.id,
            document,
          ]),
        );
        const documents = batch.map(({ item, text }) => {
          const [own, original] = [found.get(item.id), found.get(item.origin?.id ?? '')];
          return documentOf(
            item,
            text ?? (original ? splitText(original).own : ''),
            own && storedOf(own).fields,
            own && splitText(own).added,
          );
        });
        await indexDocuments(archive, [generation], documents);
      }
    }
  }
}

const isLinked = (item: Item) => (item.revisit ? item.origin !== undefined : item.detected !== undefined);

/**
 * Links a ready container's revisits and segments to their other parts, and those of other containers that were
 * waiting for it. With `again`, also those that are linked already, since their documents have been written afresh.
 */
export async function linkContainer(
  context: JobContext<unknown>,
  collection: Collection,
  { id, name }: ReadyHolding,
  again: boolean,
): Promise<void> {
  const { objects, rows } = context.archive;
  const current = async (ids: Iterable<string>) =>
    (await Promise.all([...ids].map((each) => itemRow(rows, collection.name, each)))).filter(
      (item) => item !== undefined,
    );
  const forget = (items: Item[], waiting: Item[]) =>
    rows.batch(
      items
        .filter((item) => !waiting.includes(item))
        .flatMap(waitingKeys)
        .map((key) => ({ ...key, value: undefined })),
    );
  const othersWait = await anyWaiting(rows, collection.name);
  const linker = new Linker(context, collection);
  for await (const block of readManifest(objects, collection.name, id)) {
    const own = await current(
      block.filter((item) => isDependent(item) && (item.segment || needsOriginal(item))).map((item) => item.id),
    );
    const unlinked = await linker.link(own.filter((item) => again || !isLinked(item)));
    if (unlinked.length > 0) {
      await rows.batch(unlinked.flatMap((item) => waitingKeys(item).map((key) => ({ ...key, value: item.id }))));
      // An original that was committed meanwhile may have looked for these rows too early.
      const orphans = await new Linker(context, collection).link(unlinked);
      await forget(unlinked, orphans);
      for (const { offset, url, revisit } of orphans) {
        const cause = revisit
          ? `the revisit of ${url} has no original in the collection yet`
          : `the capture of ${url} lacks some of its segments so far`;
        context.report({ level: 'skipped', file: name, container: id, offset, cause });
      }
    }
    if (othersWait) {
      const keys = block
        .filter((item) => !item.revisit)
        .flatMap(cluesOffered)
        .map((clue) => waitingKey(collection.name, clue));
      const found = await Promise.all(
        keys.map(({ partition, sort }) => collect(rows.scan<string>(partition, withPrefix(sort)))),
      );
      const waiting = await current(new Set(found.flat().map(({ value }) => value)));
      await forget(waiting, await linker.link(waiting));
    }
    context.progress(0);
  }
}

/** Takes the words of captures that are being cleared from their revisits, which get another original or wait for one. */
export async function unlinkHeirs(
  context: JobContext<unknown>,
  name: string,
  container: string,
  originals: Item[],
): Promise<void> {
  const { archive } = context;
  const collection = await findCollection(archive, name);
  const heirs = (await collect(revisitsOf(archive, name, originals))).filter((item) => item.container !== container);
  if (!collection || heirs.length === 0) return;
  const bare = heirs.map(
    (item): Item => ({
      ...item,
      size: 0,
      detected: undefined,
      title: undefined,
      language: undefined,
      origin: undefined,
    }),
  );
  const linker = new Linker(context, collection, container);
  const orphans = await linker.link(bare);
  await archive.rows.batch(orphans.flatMap((item) => waitingKeys(item).map((key) => ({ ...key, value: item.id }))));
  await writeItemRows(archive.rows, orphans);
  await linker.index(orphans.map((item) => ({ item, text: '' })));
}
