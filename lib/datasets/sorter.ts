import { StringDecoder } from 'node:string_decoder';
import { MIB } from '../formats/bytes.js';
import { compareText } from '../formats/streams.js';
import { gzipped, type Scratch, storedBytes } from './row-writer.js';

/** How many lines and characters are held before they are spilled, and how many runs are merged at once. */
export interface Bounds {
  lines: number;
  characters: number;
  fanIn: number;
}

export const BOUNDS: Bounds = { lines: 50_000, characters: 4 * MIB, fanIn: 128 };

/** Lines, which hold no line feed, in batches: awaiting each by itself would cost more than sorting it. */
export type Lines = AsyncIterable<string[]>;

/** Makes any text fit a field of a tab-separated line. */
export const pack = (text: string): string =>
  /[\0\t\n]/.test(text) ? text.replace(/[\0\t\n]/g, (character) => `\0${character.charCodeAt(0).toString(16)}`) : text;

export const unpack = (field: string): string =>
  field.includes('\0') ? field.replace(/\0(.)/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16))) : field;

/** A whole number as text that sorts as the number does. */
export const ascending = (number: number): string => {
  const digits = String(number);
  return String.fromCharCode(96 + digits.length) + digits;
};
export const fromAscending = (text: string): number => Number(text.slice(1));

const MOST = 1e15;
export const descending = (number: number): string => String(2 * MOST - 1 - number);
export const fromDescending = (text: string): number => 2 * MOST - 1 - Number(text);

function* slices(lines: string[]): Generator<string[]> {
  for (let start = 0; start < lines.length; start += 4000) yield lines.slice(start, start + 4000);
}

async function writeRun({ objects, newKey }: Scratch, batches: Lines | Iterable<string[]>): Promise<string> {
  async function* text() {
    for await (const lines of batches) if (lines.length > 0) yield `${lines.join('\n')}\n`;
  }
  const key = newKey();
  await objects.put(key, gzipped(text()));
  return key;
}

/** The lines of gzipped objects. */
export async function* storedLines(objects: Scratch['objects'], keys: string[]): AsyncGenerator<string[]> {
  const decoder = new StringDecoder();
  let rest = '';
  for await (const chunk of storedBytes(objects, keys, 16 * 1024)) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (lines.length > 0) yield lines;
  }
}

async function* merge({ objects }: Scratch, runs: string[]): AsyncGenerator<string[]> {
  const all = runs.map((key) => ({ source: storedLines(objects, [key]), lines: [] as string[], at: 0 }));
  try {
    for (let heads = all; ; ) {
      const used = heads.filter(({ lines, at }) => at === lines.length);
      await Promise.all(
        used.map(async (head) => Object.assign(head, { lines: (await head.source.next()).value ?? [], at: 0 })),
      );
      heads = heads.filter(({ lines }) => lines.length > 0);
      if (heads.length === 0) return;
      // No run can still hold a line before the least of the batches' last lines.
      const bound = heads.map(({ lines }) => lines.at(-1) as string).reduce((a, b) => (compareText(a, b) < 0 ? a : b));
      const taken: string[] = [];
      for (const head of heads)
        while (head.at < head.lines.length && (head.lines[head.at] as string) <= bound)
          taken.push(head.lines[head.at++] as string);
      yield taken.sort();
    }
  } finally {
    await Promise.all(all.map(({ source }) => source.return(undefined)));
  }
}

/** Merges any number of sorted runs, in rounds. */
export async function* mergeRuns(scratch: Scratch, runs: string[], { fanIn } = BOUNDS): AsyncGenerator<string[]> {
  const queue = [...runs];
  while (queue.length > fanIn)
    queue.push(await writeRun(scratch, merge(scratch, queue.splice(0, Math.min(fanIn, queue.length - fanIn + 1)))));
  yield* merge(scratch, queue);
}

/** Sorts any number of lines in bounded memory. */
export class Sorter {
  readonly runs: string[] = [];
  private lines: string[] = [];
  private characters = 0;

  constructor(
    private readonly scratch: Scratch,
    private readonly bounds = BOUNDS,
  ) {}

  add(line: string): void {
    this.lines.push(line);
    this.characters += line.length;
  }

  /** Call it between batches of `add`. */
  async drain(): Promise<void> {
    if (this.lines.length >= this.bounds.lines || this.characters >= this.bounds.characters) await this.spill();
  }

  async spill(): Promise<void> {
    if (this.lines.length > 0) this.runs.push(await writeRun(this.scratch, slices(this.take())));
  }

  async *sorted(): AsyncGenerator<string[]> {
    if (this.runs.length === 0) return yield* slices(this.take());
    await this.spill();
    yield* mergeRuns(this.scratch, this.runs, this.bounds);
  }

  private take(): string[] {
    const { lines } = this;
    [this.lines, this.characters] = [[], 0];
    return lines.sort();
  }
}

/** Folds the neighbouring lines that have the same text before their last tab, and gives that text with the result. */
export async function* folded<T>(
  batches: Lines,
  fold: (last: string, earlier: T | undefined) => T,
): AsyncGenerator<[key: string, value: T][]> {
  let current: [string, T] | undefined;
  for await (const lines of batches) {
    const done: [string, T][] = [];
    for (const line of lines) {
      const tab = line.lastIndexOf('\t');
      const key = line.slice(0, tab);
      if (current?.[0] === key) current[1] = fold(line.slice(tab + 1), current[1]);
      else {
        if (current) done.push(current);
        current = [key, fold(line.slice(tab + 1), undefined)];
      }
    }
    yield done;
  }
  if (current) yield [current];
}
