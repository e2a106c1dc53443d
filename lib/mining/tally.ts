import type { MineContext } from './selection.js';

/** What a mining job did, in items. */
export interface MiningResult {
  /** Those with text. */
  items: number;
  withEntities: number;
  /** With a place that the gazetteer has. */
  located: number;
  /** Those in which no entities were sought, by their language. */
  otherLanguages: Record<string, number>;
  categories: Record<string, number>;
  unsure: number;
  /** Fields that a person or another job had set, and that were left alone. */
  kept: number;
}

type Counts = Record<string, number>;

// Categories are named by users, so `constructor` and `__proto__` are names like any other.
const joined = (a: Counts, b: Counts): Counts => {
  const all = new Map(Object.entries(a));
  for (const [name, count] of Object.entries(b)) all.set(name, (all.get(name) ?? 0) + count);
  return Object.fromEntries(all);
};

export const countOne = (counts: Counts, name: string): Counts => joined(counts, { [name]: 1 });

export const emptyResult = (): MiningResult => ({
  items: 0,
  withEntities: 0,
  located: 0,
  otherLanguages: {},
  categories: {},
  unsure: 0,
  kept: 0,
});

function addResult(a: MiningResult, b: MiningResult): MiningResult {
  return {
    items: a.items + b.items,
    withEntities: a.withEntities + b.withEntities,
    located: a.located + b.located,
    otherLanguages: joined(a.otherLanguages, b.otherLanguages),
    categories: joined(a.categories, b.categories),
    unsure: a.unsure + b.unsure,
    kept: a.kept + b.kept,
  };
}

export async function sumResults(context: MineContext, parts: AsyncIterable<MiningResult>): Promise<MiningResult> {
  let total = emptyResult();
  for await (const part of parts) total = addResult(total, part);
  const others = Object.entries(total.otherLanguages).sort((a, b) => b[1] - a[1]);
  if (others.length > 0) {
    const list = others.map(([language, count]) => `${language} ${count}`).join(', ');
    context.report({
      level: 'skipped',
      file: context.job.collection ?? '',
      cause: `no entities were sought in items in other languages: ${list}`,
    });
  }
  return total;
}
