import type { RowKey } from '../ports/row-store.js';
import type { Archive } from './archive.js';

/** Which search index answers queries, and which one a rebuild is filling. */
export interface Generations {
  serving: string;
  filling?: string;
}

export const GENERATIONS_KEY: RowKey = { partition: 'search', sort: 'generations' };

export const generationsOf = async (archive: Archive): Promise<Generations> =>
  (await archive.ledger.get<Generations>(GENERATIONS_KEY)) ?? { serving: 'first' };

export const servingGeneration = async (archive: Archive): Promise<string> => (await generationsOf(archive)).serving;

/** Those that every change must reach. */
export async function liveGenerations(archive: Archive): Promise<string[]> {
  const { serving, filling } = await generationsOf(archive);
  return filling ? [serving, filling] : [serving];
}
