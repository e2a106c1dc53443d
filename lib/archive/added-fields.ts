import { createGunzip, gzipSync } from 'node:zlib';
import { FondsError } from '../errors.js';
import { inBatches, jsonLines, through, toJsonLines } from '../formats/streams.js';
import { newId } from '../jobs/job.js';
import type { Archive } from './archive.js';
import { documentOf, indexDocuments, splitText, storedOf } from './documents.js';
import { liveGenerations } from './generations.js';
import { BUILT_IN_FACETS, type Item } from './item.js';
import { withLock } from './locks.js';
import { TEXT_LIMIT } from './text.js';

/** What a person, a tool or a model says of one item. */
export interface Addition {
  item: string;
  /** Who or what says it, with its version. */
  source: string;
  /** Each replaces the added field of its name. No values removes it. */
  fields?: Record<string, string[]>;
  /** Searchable text. It replaces what was added under the same `textName`, which defaults to the source. */
  text?: string;
  textName?: string;
}

/** Names that the query language gives a meaning of its own. */
export const QUERY_FIELDS = ['title', 'url', 'date', 'digest', 'id'];
const VALUES_LIMIT = 500;

export function checkFieldName(name: string): void {
  if (!/^[a-z][a-z\d_-]{0,63}$/.test(name) || name === 'constructor') {
    throw new FondsError(
      'invalid',
      `${JSON.stringify(name)} is no field name: use lower-case letters, digits, - and _.`,
      'fields',
    );
  }
  if (BUILT_IN_FACETS.includes(name) || QUERY_FIELDS.includes(name))
    throw new FondsError('invalid', `The field ${name} is Fonds's own.`, 'fields');
}

/** Each container has its own log of additions, which goes when the container is cleared. */
export const additionsPrefix = (collection: string, container: string): string =>
  `archive/fields/${collection}/${container}/`;

async function apply(
  archive: Archive,
  generations: string[],
  collection: string,
  additions: Addition[],
): Promise<void> {
  for await (const batch of inBatches(additions, 200)) {
    for (const generation of generations) {
      const documents = await archive.host.search.get(generation, collection, [
        ...new Set(batch.map(({ item }) => item)),
      ]);
      const changed = documents.map((document) => {
        const { item, fields = {} } = storedOf(document);
        const { own, added } = splitText(document);
        for (const { source, text, textName = source, ...addition } of batch.filter(({ item: id }) => id === item.id)) {
          for (const [name, values] of Object.entries(addition.fields ?? {})) {
            if (values.length > 0) fields[name] = { values, source };
            else delete fields[name];
          }
          if (text) added.set(textName, text.slice(0, TEXT_LIMIT).toWellFormed());
          else if (text === '') added.delete(textName);
        }
        return documentOf(item, own, fields, added);
      });
      await indexDocuments(archive, [generation], changed);
    }
  }
}

export const withContainerLock = <T>(
  archive: Archive,
  collection: string,
  container: string,
  work: () => Promise<T>,
): Promise<T> => withLock(archive.rows, `documents|${collection}|${container}`, work);

/** Logs additions in the object store, then makes them searchable. Give them in batches: each call writes an object a container. */
export async function addFields(
  archive: Archive,
  additions: readonly (Omit<Addition, 'item'> & { item: Item })[],
): Promise<void> {
  const byContainer = new Map<string, { item: Item; logged: Addition[] }>();
  for (const addition of additions) {
    for (const [name, values] of Object.entries(addition.fields ?? {})) {
      checkFieldName(name);
      if (values.length > VALUES_LIMIT)
        throw new FondsError('too-large', `The field ${name} has more than ${VALUES_LIMIT} values.`, 'fields');
    }
    const { item } = addition;
    const prefix = additionsPrefix(item.collection, item.container);
    const group = byContainer.get(prefix) ?? { item, logged: [] };
    byContainer.set(prefix, group);
    group.logged.push({ ...addition, item: item.id });
  }
  for (const [prefix, { item, logged }] of byContainer) {
    await withContainerLock(archive, item.collection, item.container, async () => {
      await archive.objects.put(`${prefix}${newId()}.jsonl.gz`, gzipSync(toJsonLines(logged)));
      await apply(archive, await liveGenerations(archive), item.collection, logged);
    });
  }
}

/** Applies a container's log again, after its documents have been written afresh. */
export async function replayAdditions(
  archive: Archive,
  generations: string[],
  collection: string,
  container: string,
): Promise<void> {
  const prefix = additionsPrefix(collection, container);
  for await (const _ of archive.objects.list(prefix)) {
    return withContainerLock(archive, collection, container, async () => {
      for await (const { key } of archive.objects.list(prefix)) {
        const additions = jsonLines<Addition>(through(archive.objects.stream(key), createGunzip()));
        for await (const batch of inBatches(additions, 200)) await apply(archive, generations, collection, batch);
      }
    });
  }
}
