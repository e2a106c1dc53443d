export const ENTITY_KINDS = ['person', 'organisation', 'place'] as const;
export type EntityKind = (typeof ENTITY_KINDS)[number];

export interface Named {
  kind: EntityKind;
  /** The fullest form that the text gives: `Ada Lovelace` for a later `Lovelace`. */
  name: string;
}

export interface Mention extends Named {
  start: number;
  end: number;
}

export interface Entity extends Named {
  mentions: number;
}

/** Each name once, the commonest first, and otherwise in the order of the text. */
export function entitiesOf(mentions: Iterable<Named>): Entity[] {
  const entities = new Map<string, Entity>();
  for (const { kind, name } of mentions) {
    const entity = entities.get(`${kind} ${name}`) ?? { kind, name, mentions: 0 };
    entity.mentions++;
    entities.set(`${kind} ${name}`, entity);
  }
  return [...entities.values()].sort((a, b) => b.mentions - a.mentions);
}

export const namesOf = (entities: readonly Entity[], kind: EntityKind): string[] =>
  entities.filter((entity) => entity.kind === kind).map(({ name }) => name);
