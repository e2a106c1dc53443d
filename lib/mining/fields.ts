import { addFields } from '../archive/added-fields.js';
import type { Archive } from '../archive/archive.js';
import { fieldNamesPartition } from '../archive/documents.js';
import { ENTITY_KINDS, type Entity, namesOf } from './entities/entity.js';
import { countryOf, GAZETTEER } from './gazetteer.js';
import { NAMES_LIMIT } from './limits.js';
import { resolvePlaces } from './places.js';
import type { ItemText } from './texts.js';

/** Begins the source of every mined field, and so tells it from one that a person or another job has set. */
export const MINED_BY = 'mined by ';
export const MINED_BY_TOOL = `${MINED_BY}the tool `;

export const ENTITY_FIELDS: readonly string[] = [...ENTITY_KINDS, 'location', 'country'];

/** Writes mined fields in batches. It leaves alone those that would not change, and those that were not mined. */
export class FieldWriter {
  /** How many fields were left as someone else had set them. */
  kept = 0;
  private pending: Parameters<typeof addFields>[1][number][] = [];

  private readonly declared = new Set<string>();

  constructor(private readonly archive: Archive) {}

  async write(
    { item, fields: held }: Pick<ItemText, 'item' | 'fields'>,
    source: string,
    mined: Record<string, string[]>,
  ): Promise<void> {
    await this.declare(item.collection, Object.keys(mined));
    const changed = Object.entries(mined).filter(([name, values]) => {
      const before = held[name];
      if (!before) return values.length > 0;
      if (before.source.startsWith(MINED_BY))
        return before.source !== source || before.values.join('\n') !== values.join('\n');
      this.kept++;
      return false;
    });
    if (changed.length > 0 && this.pending.push({ item, source, fields: Object.fromEntries(changed) }) >= 1000)
      await this.flush();
  }

  /** Gives whether there was a place that the gazetteer has. */
  async writeEntities(subject: Omit<ItemText, 'language'>, source: string, entities: Entity[]): Promise<boolean> {
    const places = resolvePlaces(subject.text, entities).map(({ place }) => place);
    // Copies, since a name that waits to be written would keep its whole text in memory.
    const limited = (values: string[]) => structuredClone([...new Set(values)].slice(0, NAMES_LIMIT));
    await this.write(
      subject,
      source,
      Object.fromEntries(ENTITY_KINDS.map((kind) => [kind, limited(namesOf(entities, kind))])),
    );
    await this.write(subject, `${source}, with ${GAZETTEER}`, {
      location: limited(places.map(({ label }) => label)),
      country: limited(places.map(countryOf)),
    });
    return places.length > 0;
  }

  flush(): Promise<void> {
    return addFields(this.archive, this.pending.splice(0));
  }

  /** A field that was mined can be searched, even if no item got a value. */
  private async declare(collection: string, names: string[]): Promise<void> {
    const partition = fieldNamesPartition(collection);
    for (const name of names) {
      if (this.declared.has(`${partition} ${name}`)) continue;
      this.declared.add(`${partition} ${name}`);
      await this.archive.rows.batch([{ partition, sort: name, value: name }]);
    }
  }
}
