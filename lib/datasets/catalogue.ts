import type { Registry } from '../archive/registry.js';
import { FondsError } from '../errors.js';
import type { Dataset } from './dataset.js';

const pageDatasets = async (): Promise<Dataset[]> => (await import('./pages.js')).PAGE_DATASETS;

export async function allDatasets(registry: Registry): Promise<Dataset[]> {
  const lists = [
    pageDatasets,
    async () => [(await import('./lga.js')).lga, (await import('./wat.js')).wat],
    async () => (await import('./text-files.js')).TEXT_FILE_DATASETS,
    async () => Object.values(await import('./formats/index.js')),
    ...(registry.datasets ?? []),
  ];
  return (await Promise.all(lists.map((load) => load()))).flat();
}

/** The datasets that a list of ids names, each once. `all` names every one. Those of pages load no others. */
export async function datasetsNamed(registry: Registry, written: readonly string[]): Promise<Dataset[]> {
  const ids = written.map((id) => id.trim().toLowerCase());
  const usual = await pageDatasets();
  const known = ids.every((id) => usual.some((dataset) => dataset.id === id)) ? usual : await allDatasets(registry);
  const named = ids.flatMap((id, index) => {
    const found = known.filter((dataset) => id === 'all' || dataset.id === id || dataset.group === id);
    if (found.length > 0) return found;
    const names = new Set(known.map((dataset) => dataset.group ?? dataset.id));
    throw new FondsError(
      'invalid',
      `There is no dataset ${JSON.stringify(written[index])}. There are ${[...names].join(', ')} and all.`,
      'datasets',
    );
  });
  return [...new Set(named)];
}
