import { closeSync, readSync, writeFileSync } from 'node:fs';
import { type Body, type ByteSource, bufferSource, MIB, ReadAhead } from '../formats/bytes.js';
import { CorruptData } from '../formats/streams.js';
import { temporaryFile } from '../formats/temporary-file.js';

const COPY_LIMIT = 2047 * MIB;
const MEMORY_LIMIT = 128 * MIB;

async function* limited(body: Body, limit: number): AsyncGenerator<Buffer> {
  const tooLarge = () => new CorruptData(`it is over ${limit / MIB} MiB`);
  if ((body.seekable?.size ?? 0) > limit) throw tooLarge();
  let size = 0;
  for await (const chunk of body.stream()) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    yield chunk;
  }
}

/** Lends a copy of a large body in a temporary file. */
export async function withCopy<T>(body: Body, use: (file: number, size: number) => Promise<T>): Promise<T> {
  const file = temporaryFile();
  try {
    let size = 0;
    for await (const chunk of limited(body, COPY_LIMIT)) {
      writeFileSync(file, chunk);
      size += chunk.length;
    }
    return await use(file, size);
  } finally {
    closeSync(file);
  }
}

/** Lends a body of any size in a form that can be read at any offset. */
export function withSource<T>(body: Body, use: (source: ByteSource) => Promise<T>): Promise<T> {
  if (body.whole) return use(bufferSource(body.bytes));
  if (body.seekable) return use(new ReadAhead(body.seekable));
  return withCopy(body, (file, size) =>
    use({
      size,
      async read(offset, length) {
        const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - offset)));
        return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset));
      },
    }),
  );
}

export async function wholeOf(body: Body): Promise<Buffer> {
  if (body.whole) return body.bytes;
  const chunks: Buffer[] = [];
  for await (const chunk of limited(body, MEMORY_LIMIT)) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}
