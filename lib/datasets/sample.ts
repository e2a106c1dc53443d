import { servingGeneration } from '../archive/generations.js';
import { type ReadyHolding, visibleHoldings } from '../archive/holdings.js';
import type { Item } from '../archive/item.js';
import { type ItemShard, itemsOf } from '../archive/item-shards.js';
import type { JobContext } from '../archive/registry.js';
import type { View } from '../archive/view.js';
import { MIB } from '../formats/bytes.js';
import { UNKNOWN_TYPE } from '../formats/http.js';
import { and, EVERYTHING, facetIs, or, type Query } from '../ports/query.js';
import type { Dataset, Traits } from './dataset.js';
import { containersWith } from './reading.js';

/** What an example aims at for each dataset. The first item of each variety is taken whatever its size. */
const SAMPLE = { items: 100, bytes: 32 * MIB };
/** How many containers are probed at once in each round, and how many items of each. */
export const PROBES = { rounds: [1, 4, 16, 64, 256], items: 2000 };
export const PROBE_LIMIT = PROBES.rounds.reduce((sum, size) => sum + size);

/** Chooses items so that each dataset gets each of its varieties once, and about a hundred in all. */
export class Sample {
  /** Conditions: a dataset's id, a space, and a variety. */
  readonly met = new Set<string>();
  private readonly taken: Map<Dataset, typeof SAMPLE>;

  constructor(datasets: Dataset[]) {
    this.taken = new Map(datasets.map((dataset) => [dataset, { items: 0, bytes: 0 }]));
  }

  get lacking(): Dataset[] {
    return [...this.taken].flatMap(([dataset, { items }]) => (items === 0 ? [dataset] : []));
  }

  get isFull(): boolean {
    return [...this.taken.values()].every(({ items }) => items >= SAMPLE.items);
  }

  conditionsOf(item: Traits): string[] {
    return [...this.taken.keys()].flatMap((dataset) =>
      dataset.wants(item) ? [`${dataset.id} ${dataset.varietyOf?.(item) ?? ''}`] : [],
    );
  }

  /** Unless `fills`, only an item that meets a new condition is taken. */
  takes(item: Item, fills = true): boolean {
    const conditions = this.conditionsOf(item);
    const shares = [...this.taken].flatMap(([dataset, share]) => (dataset.wants(item) ? [share] : []));
    const hasRoom = shares.some(({ items, bytes }) => items < SAMPLE.items && bytes + item.size <= SAMPLE.bytes);
    if (!(fills && hasRoom) && conditions.every((condition) => this.met.has(condition))) return false;
    for (const condition of conditions) this.met.add(condition);
    for (const share of shares) Object.assign(share, { items: share.items + 1, bytes: share.bytes + item.size });
    return true;
  }
}

export interface SampleShard extends ItemShard {
  ids?: string[];
}

/** What a key of a summary's `types` tells. Only captures have a status, though not all of them. */
function traitsOf(kind: string): Traits {
  const [status = '-', mime = '', detected = '-'] = kind.split(' ');
  return {
    kind: status === '-' && mime !== 'text/dns' ? 'file' : 'capture',
    status: status === '-' ? undefined : Number(status),
    mime,
    detected: detected === '-' ? undefined : detected,
    url: '',
  };
}

const queryOf = ({ status, mime, detected }: Traits): Query =>
  and([
    status === undefined ? EVERYTHING : facetIs('status', String(status)),
    mime === UNKNOWN_TYPE ? EVERYTHING : facetIs('mime', mime),
    detected === undefined ? EVERYTHING : facetIs('detected', detected.toLowerCase()),
  ]);

interface Candidate {
  holding: ReadyHolding;
  /** The conditions that it should meet. */
  hopes: Set<string>;
  /** How many of its items are wanted. */
  wanted: number;
}

/** Every container with what its summary promises, and every kind of item that the summaries name. */
async function candidatesOf(view: View, sample: Sample) {
  const kinds = new Map<string, { traits: Traits; conditions: string[] }>();
  const candidates: Candidate[] = [];
  for (const { collection } of view.sources) {
    for await (const holding of visibleHoldings(view.archive, collection.name)) {
      const candidate = { holding, hopes: new Set<string>(), wanted: 0 };
      for (const [kind, count] of Object.entries(holding.statistics.types)) {
        let known = kinds.get(kind);
        if (!known) {
          const traits = traitsOf(kind);
          known = { traits, conditions: kind === '*' ? [] : sample.conditionsOf(traits) };
          kinds.set(kind, known);
        }
        for (const condition of known.conditions) candidate.hopes.add(condition);
        if (known.conditions.length > 0) candidate.wanted += count;
      }
      candidates.push(candidate);
    }
  }
  return { candidates, kinds };
}

/** A summary speaks of a whole container; the index knows which of them a partial view has each kind of item in. */
async function narrow(view: View, { candidates, kinds }: Awaited<ReturnType<typeof candidatesOf>>): Promise<void> {
  const generation = await servingGeneration(view.archive);
  const indexed = candidates.filter(({ holding }) => holding.indexedIn.includes(generation));
  for (const { hopes } of indexed) hopes.clear();
  const answers = new Map<string, Set<string>>();
  for (const condition of new Set([...kinds.values()].flatMap(({ conditions }) => conditions))) {
    const fitting = [...kinds.values()].filter(({ conditions }) => conditions.includes(condition));
    const query = or(fitting.slice(0, 200).map(({ traits }) => queryOf(traits)));
    const asked = JSON.stringify(query);
    const found = answers.get(asked) ?? new Set(await containersWith(view, query, 100));
    answers.set(asked, found);
    for (const { holding, hopes } of indexed) if (found.has(holding.id)) hopes.add(condition);
  }
}

/** A small sample of a view that meets every condition of the datasets, from as few containers as may be. */
export async function planSample(
  context: JobContext<unknown>,
  view: View,
  datasets: Dataset[],
): Promise<SampleShard[]> {
  const sample = new Sample(datasets);
  const surveyed = await candidatesOf(view, sample);
  if (!view.isWhole) await narrow(view, surveyed);
  const unread = new Set(surveyed.candidates);
  const shards: SampleShard[] = [];
  const unmet = ({ hopes }: Candidate) => [...hopes].filter((condition) => !sample.met.has(condition)).length;

  /** Reads a manifest until its promises are kept. Only a container that meets a condition also fills the sample. */
  async function probe(candidate: Candidate): Promise<SampleShard[]> {
    unread.delete(candidate);
    const { collection, id: container } = candidate.holding;
    const shard = { pieces: [{ collection, container, part: 0, parts: 1 }], ids: [] as string[], weight: 0 };
    let seen = 0;
    for await (const { items } of itemsOf(view, shard)) {
      for (const item of items) {
        if ((item.revisit && !item.origin) || !sample.takes(item, shard.ids.length > 0)) continue;
        shard.ids.push(item.id);
        shard.weight += item.length;
      }
      // A block that shows nothing counts too.
      seen += Math.max(items.length, 50);
      if (unmet(candidate) === 0 && (sample.isFull || seen >= PROBES.items)) break;
    }
    return shard.ids.length > 0 ? [shard] : [];
  }

  for (let fruitless = 0; fruitless < PROBE_LIMIT; ) {
    let [best, most]: [Candidate | undefined, number] = [undefined, 1];
    for (const candidate of unread) {
      const count = unmet(candidate);
      if (count > most || (count === most && candidate.wanted > (best?.wanted ?? -1)))
        [best, most] = [candidate, count];
    }
    if (!best) break;
    const found = await probe(best);
    shards.push(...found);
    if (found.length === 0) fruitless++;
  }

  // What is left is what no summary can tell: items that are wanted for their names, or that it had no room for.
  function suspects(): Candidate[] {
    const { lacking } = sample;
    const mayBeWanted = (traits: Traits) =>
      lacking.some(
        (dataset) => dataset.telltale && !dataset.wants(traits) && dataset.wants({ ...traits, url: dataset.telltale }),
      );
    const unsure = new Set(
      [...surveyed.kinds].flatMap(([kind, { traits }]) => (kind === '*' || mayBeWanted(traits) ? [kind] : [])),
    );
    if (lacking.length === 0) return [];
    return [...unread].filter(
      (each) => unmet(each) > 0 || Object.keys(each.holding.statistics.types).some((kind) => unsure.has(kind)),
    );
  }
  for (const size of PROBES.rounds) shards.push(...(await Promise.all(suspects().slice(0, size).map(probe))).flat());
  if (suspects().length > 0) reportUnfinished(context, sample);
  return shards;
}

export function reportUnfinished(context: JobContext<unknown>, sample: Sample): void {
  const ids = sample.lacking.map(({ id }) => id).join(', ');
  context.report({
    level: 'skipped',
    file: context.job.collection ?? '',
    cause: `the example found nothing for ${ids} in the containers that it probed; a full run may`,
  });
}
