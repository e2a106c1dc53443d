import type { AnyOperation } from './operation.js';

/** The groups that most commands need come first, each by itself: loading all would double a command's start. */
const LOADERS: (() => Promise<Record<string, AnyOperation>>)[] = [
  async () => (await import('./operations/collections.js')).collectionOperations,
  async () => (await import('./operations/jobs.js')).jobOperations,
  async () => (await import('./operations/ingest.js')).ingestOperations,
  async () => (await import('./operations/items.js')).itemOperations,
  async () => (await import('./operations/search.js')).searchOperations,
  async () => (await import('./operations/datasets.js')).datasetOperations,
  async () => (await import('./operations.js')).OPERATIONS,
];

export async function findOperation(name: string): Promise<AnyOperation> {
  for (const load of LOADERS) {
    const group = await load();
    if (Object.hasOwn(group, name)) return group[name] as AnyOperation;
  }
  throw new TypeError(`There is no operation ${name}.`);
}
