import { type Cell, csvLine } from '../formats/csv.js';
import type { Scratch, Stored } from './row-writer.js';
import { BOUNDS, descending, folded, fromDescending, mergeRuns, pack, Sorter, unpack } from './sorter.js';

export type Count = [key: string, count: number];

/** Counts keys in bounded memory, spilling them as runs in order of key. */
export class Counter {
  private counts = new Map<string, number>();
  private readonly sorter: Sorter;
  private held = 0;
  /** Before compression, since merging must decode them. */
  private bytes = 0;

  constructor(
    scratch: Scratch,
    private readonly bounds = BOUNDS,
  ) {
    this.sorter = new Sorter(scratch, bounds);
  }

  add(key: string, count = 1): void {
    const before = this.counts.get(key);
    if (before === undefined) this.held += key.length;
    this.counts.set(key, (before ?? 0) + count);
  }

  /** A row's key is its line of CSV, without the line feed. */
  writeRow(row: readonly Cell[]): void {
    this.add(csvLine(row).slice(0, -1));
  }

  async drain(): Promise<void> {
    if (this.counts.size >= this.bounds.lines || this.held >= this.bounds.characters) await this.finish();
  }

  /** The number of rows is known only once all runs are added up. */
  async finish(): Promise<Stored> {
    for (const [key, count] of this.counts) this.sorter.add(`${pack(key)}\t${count}`);
    this.bytes += this.held;
    [this.counts, this.held] = [new Map(), 0];
    await this.sorter.spill();
    return { keys: this.sorter.runs, rows: 0, bytes: this.bytes };
  }
}

/** Adds up the runs of any number of counters, in order of key. */
export async function* sums(scratch: Scratch, runs: string[], bounds = BOUNDS): AsyncGenerator<Count[]> {
  for await (const counts of folded<number>(
    mergeRuns(scratch, runs, bounds),
    (count, sum = 0) => sum + Number(count),
  )) {
    for (const count of counts) count[0] = unpack(count[0]);
    yield counts;
  }
}

/** The sums above `floor`, the highest first. */
export async function* totals(
  scratch: Scratch,
  runs: string[],
  floor: number,
  bounds = BOUNDS,
): AsyncGenerator<Count[]> {
  const ranked = new Sorter(scratch, bounds);
  for await (const counts of sums(scratch, runs, bounds)) {
    for (const [key, count] of counts) if (count > floor) ranked.add(descending(count) + pack(key));
    await ranked.drain();
  }
  const { length } = descending(0);
  for await (const lines of ranked.sorted())
    yield lines.map((line) => [unpack(line.slice(length)), fromDescending(line.slice(0, length))]);
}
