import { FondsError } from '../errors.js';
import type { Table } from './dataset.js';
import { domainFrequency, domainGraph, imageGraph, webGraph, webPages } from './pages.js';

export const DATASETS: Table[] = [domainFrequency, webPages, webGraph, imageGraph, domainGraph];

/** The datasets that a list of ids names, each once. `all` names every one. */
export function datasetsNamed(ids: readonly string[]): Table[] {
  const named = ids.flatMap((written) => {
    const id = written.trim().toLowerCase();
    const found = DATASETS.filter((dataset) => id === 'all' || dataset.id === id);
    if (found.length === 0)
      throw new FondsError(
        'invalid',
        `There is no dataset ${JSON.stringify(written)}. There are ${DATASETS.map((each) => each.id).join(', ')} and all.`,
        'datasets',
      );
    return found;
  });
  return [...new Set(named)];
}
