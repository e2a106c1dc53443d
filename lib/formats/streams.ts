import { type Duplex, pipeline, Readable } from 'node:stream';

/** Bytes that their own format rejects, as opposed to bytes that could not be fetched. */
export class CorruptData extends Error {}

/** Passes a stream through a transform. An error on either side is thrown to the reader. */
export function through(input: AsyncIterable<Buffer>, transform: Duplex): AsyncIterable<Buffer> {
  return pipeline(Readable.from(input, { objectMode: false }), transform, () => {});
}

/** Runs a decoder, telling its own errors (thrown as `CorruptData`) from those of its input (thrown as they are). */
export async function* decoding(
  input: AsyncIterable<Buffer>,
  decode: (input: AsyncIterable<Buffer>) => AsyncIterable<Buffer>,
): AsyncGenerator<Buffer> {
  let inputError: unknown;
  async function* watched() {
    const chunks = input[Symbol.asyncIterator]();
    try {
      for (;;) {
        const next = await chunks.next().catch((error: unknown) => {
          inputError = error;
          throw error;
        });
        if (next.done) return;
        yield next.value;
      }
    } finally {
      await chunks.return?.();
    }
  }
  try {
    yield* decode(watched());
  } catch (error) {
    throw inputError ?? new CorruptData((error as Error).message);
  }
}

/** The values of a stream of JSON lines. */
export async function* jsonLines<T>(input: AsyncIterable<Buffer>): AsyncGenerator<T> {
  let pending: Buffer[] = [];
  for await (const chunk of input) {
    const end = chunk.lastIndexOf(10);
    if (end < 0) {
      pending.push(chunk);
      continue;
    }
    const text = Buffer.concat([...pending, chunk.subarray(0, end)]).toString();
    pending = [chunk.subarray(end + 1)];
    for (const line of text.split('\n')) if (line) yield JSON.parse(line) as T;
  }
  const last = Buffer.concat(pending).toString();
  if (last) yield JSON.parse(last) as T;
}

export const toJsonLines = (values: readonly unknown[]): Buffer =>
  Buffer.from(values.map((value) => `${JSON.stringify(value)}\n`).join(''));

export async function collect<T>(values: AsyncIterable<T>, limit = Infinity): Promise<T[]> {
  const all: T[] = [];
  if (limit > 0) for await (const value of values) if (all.push(value) >= limit) break;
  return all;
}

export async function* inBatches<T>(values: AsyncIterable<T> | Iterable<T>, size: number): AsyncGenerator<T[]> {
  let batch: T[] = [];
  for await (const value of values) {
    if (batch.push(value) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

/** Merges streams that are each in the order of `compare`. */
export async function* mergeSorted<T>(streams: AsyncIterable<T>[], compare: (a: T, b: T) => number): AsyncGenerator<T> {
  const iterators = streams.map((stream) => stream[Symbol.asyncIterator]());
  // Kept in reverse order, so that the next value is popped from the end.
  const heads: { value: T; from: AsyncIterator<T> }[] = [];
  const place = (next: IteratorResult<T>, from: AsyncIterator<T>) => {
    if (next.done) return;
    let low = 0;
    for (let high = heads.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (compare(heads[middle]?.value as T, next.value) >= 0) low = middle + 1;
      else high = middle;
    }
    heads.splice(low, 0, { value: next.value, from });
  };
  try {
    await Promise.all(iterators.map(async (from) => place(await from.next(), from)));
    for (let head = heads.pop(); head; head = heads.pop()) {
      yield head.value;
      place(await head.from.next(), head.from);
    }
  } finally {
    await Promise.all(iterators.map((iterator) => iterator.return?.()));
  }
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
