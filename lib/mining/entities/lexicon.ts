import { SortedTable } from '../sorted-table.js';

/** What is known of an English word or phrase, as bits. */
export const Is = {
  /** An everyday word, which is a name only where something shows it. */
  Common: 1,
  /** A less usual word of the dictionary. */
  Rare: 2,
  GivenName: 4,
  Surname: 8,
  /** What a person is or does, such as `economist`. */
  Role: 16,
  /** Such as `Kenyan`. */
  Demonym: 32,
  Person: 64,
  Organisation: 128,
  Place: 256,
  /** Articles, pronouns, prepositions and the like, and the names of days and months: never part of a name. */
  Grammar: 512,
} as const;

const words = new SortedTable('english-words.tsv', (value) => ({ bits: Number.parseInt(value, 36) }));

export const bitsOf = (key: string): number => words.get(key)?.bits ?? 0;
