import { createGunzip } from 'node:zlib';
import { type Cell, csvLine } from '../formats/csv.js';
import { compareText, jsonLines, mergeSorted, through } from '../formats/streams.js';
import { MemberWriter, type Scratch, type Stored } from './row-writer.js';

export type Count = [key: string, count: number];
type Order = (a: Count, b: Count) => number;

const byKey: Order = (a, b) => compareText(a[0], b[0]);
const byCount: Order = (a, b) => b[1] - a[1] || byKey(a, b);

/** How many keys are held before they are spilled, and how many runs are merged at once. */
export interface Bounds {
  keys: number;
  fanIn: number;
}

const BOUNDS: Bounds = { keys: 200_000, fanIn: 48 };

async function writeRun({ objects, newKey }: Scratch, counts: AsyncIterable<Count> | Iterable<Count>): Promise<string> {
  const writer = new MemberWriter();
  async function* members() {
    for await (const count of counts) {
      writer.write(`${JSON.stringify(count)}\n`);
      if (writer.members.length > 0) yield* writer.members.splice(0);
    }
    writer.close();
    yield* writer.members;
  }
  const key = newKey();
  await objects.put(key, members());
  return key;
}

/** Counts keys in bounded memory, spilling them as runs in order of key. */
export class Counter {
  private counts = new Map<string, number>();
  private readonly runs: string[] = [];
  /** Before compression, since merging must decode them. */
  private bytes = 0;

  constructor(
    private readonly scratch: Scratch,
    private readonly bounds = BOUNDS,
  ) {}

  /** A row's key is its line of CSV. */
  writeRow(row: readonly Cell[]): void {
    const key = csvLine(row);
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
  }

  async drain(limit = this.bounds.keys): Promise<void> {
    if (this.counts.size <= limit) return;
    const counts = [...this.counts].sort(byKey);
    this.counts = new Map();
    for (const [key] of counts) this.bytes += key.length;
    this.runs.push(await writeRun(this.scratch, counts));
  }

  /** The number of rows is known only once all runs are added up. */
  async finish(): Promise<Stored> {
    await this.drain(0);
    return { keys: this.runs, rows: 0, bytes: this.bytes };
  }
}

async function* summed(counts: AsyncIterable<Count>): AsyncGenerator<Count> {
  let current: Count | undefined;
  for await (const count of counts) {
    if (current?.[0] === count[0]) current[1] += count[1];
    else {
      if (current) yield current;
      current = count;
    }
  }
  if (current) yield current;
}

async function* mergeRuns(scratch: Scratch, runs: string[], order: Order, { fanIn }: Bounds): AsyncGenerator<Count> {
  const merged = (keys: string[]) =>
    summed(
      mergeSorted(
        keys.map((key) => jsonLines<Count>(through(scratch.objects.stream(key), createGunzip()))),
        order,
      ),
    );
  const queue = [...runs];
  while (queue.length > fanIn)
    queue.push(await writeRun(scratch, merged(queue.splice(0, Math.min(fanIn, queue.length - fanIn + 1)))));
  yield* merged(queue);
}

/** Adds up the runs of any number of counters. Gives the totals above `floor`, the highest first. */
export async function* totals(scratch: Scratch, runs: string[], floor: number, bounds = BOUNDS): AsyncGenerator<Count> {
  const ranked: string[] = [];
  let held: Count[] = [];
  for await (const count of mergeRuns(scratch, runs, byKey, bounds)) {
    if (count[1] <= floor || held.push(count) < bounds.keys) continue;
    ranked.push(await writeRun(scratch, held.sort(byCount)));
    held = [];
  }
  held.sort(byCount);
  if (ranked.length === 0) return yield* held;
  if (held.length > 0) ranked.push(await writeRun(scratch, held.splice(0)));
  yield* mergeRuns(scratch, ranked, byCount, bounds);
}
