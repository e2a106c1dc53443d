import { type Stored, splitText, storedOf } from '../archive/documents.js';
import { servingGeneration } from '../archive/generations.js';
import type { Item } from '../archive/item.js';
import { ItemReader, UnreadableItem } from '../archive/item-reader.js';
import { type ItemReport, textOf } from '../archive/text.js';
import type { View } from '../archive/view.js';
import { detectLanguage } from '../formats/language.js';
import { CorruptData, inBatches } from '../formats/streams.js';
import { MINED_LIMIT } from './limits.js';

export interface ItemText {
  item: Item;
  /** At most `MINED_LIMIT` characters. */
  text: string;
  language: string;
  /** What has been added to the item so far. */
  fields: NonNullable<Stored['fields']>;
}

/** The beginning of a text, up to the end of a word. */
export function beginningOf(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const space = text.lastIndexOf(' ', limit);
  return text.slice(0, space > limit - 100 ? space : limit).toWellFormed();
}

/** The part of an item's text that is mined. */
export function minedPart(text: string, name: string, report: ItemReport): string {
  if (text.length > MINED_LIMIT) report('cut', `only the first ${MINED_LIMIT} characters of ${name} were mined`);
  return beginningOf(text, MINED_LIMIT);
}

/**
 * The texts of items that the view shows, all of one collection; those without text are passed over. They come from
 * the index, which has what OCR added too, and from the container where the index has none.
 */
export async function* textsOf(
  view: View,
  items: readonly Item[],
  reportOn: (item: Item) => ItemReport,
): AsyncGenerator<ItemText> {
  const { archive } = view;
  const generation = await servingGeneration(archive);
  const reader = new ItemReader(view);
  async function read(item: Item): Promise<string> {
    try {
      return (await textOf(archive.registry, await reader.open(item), reportOn(item))).text;
    } catch (error) {
      if (!(error instanceof CorruptData || error instanceof UnreadableItem)) throw error;
      reportOn(item)('skipped', `no text was taken from ${item.url}: ${error.message}`);
      return '';
    }
  }
  for await (const batch of inBatches(items, 50)) {
    const ids = batch.map(({ id }) => id);
    const documents = await archive.host.search.get(generation, (batch[0] as Item).collection, ids);
    for (const item of batch) {
      const document = documents.find(({ id }) => id === item.id);
      const { own = '', added = new Map<string, string>() } = document ? splitText(document) : {};
      // Ingest gives a language to every item that has words, indexed or not.
      const text = [own || (item.language ? await read(item) : ''), ...added.values()].join(' ').trim();
      if (!text) continue;
      yield {
        item,
        text: minedPart(text, item.url, reportOn(item)),
        language: (added.size === 0 && item.language) || detectLanguage(text),
        fields: (document && storedOf(document).fields) || {},
      };
    }
  }
}
