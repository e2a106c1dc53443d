import querystring from 'node:querystring';
import { shortHash } from '../formats/digest.js';
import { collect } from '../formats/streams.js';
import type { SearchDocument } from '../ports/search-index.js';
import type { Archive } from './archive.js';
import { BUILT_IN_FACETS, clip, filterableOf, type Item } from './item.js';

/** Values that a person, a tool or a model added to an item. */
export interface AddedField {
  values: string[];
  /** Who or what made them, with its version. */
  source: string;
}

/** What a search document keeps beside its words. */
export interface Stored {
  item: Item;
  fields?: Record<string, AddedField>;
  /** Texts that were added to the item's own, such as by OCR; they follow it in this order. */
  addedTexts?: { source: string; length: number }[];
}

export const storedOf = (document: Pick<SearchDocument, 'stored'>): Stored => document.stored as Stored;

/** The item's own text, and those added to it by their source. */
export function splitText(document: SearchDocument): { own: string; added: Map<string, string> } {
  const texts = storedOf(document).addedTexts ?? [];
  let start = document.text.length - texts.reduce((sum, { length }) => sum + length + 1, 0);
  const own = document.text.slice(0, start);
  const added = new Map<string, string>();
  for (const { source, length } of texts) {
    added.set(source, document.text.slice(start + 1, start + 1 + length));
    start += length + 1;
  }
  return { own, added };
}

export function documentOf(
  item: Item,
  text: string,
  fields?: Stored['fields'],
  added?: Map<string, string>,
): SearchDocument {
  const filterable = filterableOf(item);
  for (const [name, { values }] of Object.entries(fields ?? {}))
    filterable.facets[name] = [...(item.facets?.[name] ?? []), ...values].map(clip);
  const addedTexts = added?.size ? [...added].map(([source, { length }]) => ({ source, length })) : undefined;
  return {
    ...filterable,
    id: item.id,
    collection: item.collection,
    group: item.package ?? (item.key.length > 200 ? shortHash(item.key, 32) : item.key),
    title: item.title ?? '',
    url: clip(querystring.unescape(item.url.replace(/^https?:\/\/(?:www\.)?/i, ''))),
    text: added?.size ? [text, ...added.values()].join(' ') : text,
    stored: { item, fields, addedTexts } satisfies Stored,
  };
}

export const fieldNamesPartition = (collection: string): string => `field-names|${collection}`;

/** Every facet that a query on these collections can name. */
export async function facetNames(archive: Archive, collections: string[]): Promise<string[]> {
  const rows = await Promise.all(
    collections.map((name) => collect(archive.rows.scan<string>(fieldNamesPartition(name)))),
  );
  return [...new Set([...BUILT_IN_FACETS, ...rows.flat().map(({ value }) => value)])];
}

/** Writes documents of one collection to the index, and notes the names of their facets. */
export async function indexDocuments(
  archive: Archive,
  generations: string[],
  documents: readonly SearchDocument[],
): Promise<void> {
  if (!documents[0]) return;
  const partition = fieldNamesPartition(documents[0].collection);
  const names = new Set(documents.flatMap(({ facets }) => Object.keys(facets)));
  await archive.rows.batch(
    [...names]
      .filter((name) => !BUILT_IN_FACETS.includes(name))
      .map((name) => ({ partition, sort: name, value: name })),
  );
  for (const generation of generations) await archive.host.search.upsert(generation, documents);
}

/** Gathers documents into batches of a size that suits the index. */
export class DocumentBatch {
  private documents: SearchDocument[] = [];
  private size = 0;

  constructor(private readonly write: (documents: SearchDocument[]) => Promise<void>) {}

  async add(document: SearchDocument): Promise<void> {
    this.size += document.text.length + 1000;
    this.documents.push(document);
    if (this.size >= 4_000_000) await this.flush();
  }

  async flush(): Promise<void> {
    const { documents } = this;
    [this.documents, this.size] = [[], 0];
    if (documents.length > 0) await this.write(documents);
  }
}
