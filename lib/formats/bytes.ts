/** Bytes that can be read at any offset: a file, a stored object, an entry of a ZIP. */
export interface ByteSource {
  readonly size: number;
  /** Gives fewer than `length` bytes only at the end of the source. */
  read(offset: number, length: number): Promise<Buffer>;
}

/** Content of any size, of which at most `BUFFER_LIMIT` bytes are held in memory. */
export interface Body {
  /** All of the content if `whole`, else its beginning. */
  readonly bytes: Buffer;
  readonly whole: boolean;
  /** All of the content. Each call starts again. */
  stream(): AsyncIterable<Buffer>;
  /** The same content, if any part of it can be read without reading what comes before. */
  readonly seekable?: ByteSource;
}

export const MIB = 1 << 20;

/** The most that is buffered of one record or body. Anything larger streams. */
export const BUFFER_LIMIT = 16 * MIB;

export const NO_BYTES: Buffer = Buffer.alloc(0);

export function bufferBody(bytes: Buffer): Body {
  return {
    bytes,
    whole: true,
    async *stream() {
      yield bytes;
    },
  };
}

export function bufferSource(bytes: Buffer): ByteSource {
  return { size: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) };
}

export function sliceSource(source: ByteSource, start: number, size: number): ByteSource {
  return { size, read: (offset, length) => source.read(start + offset, Math.max(0, Math.min(length, size - offset))) };
}

export async function* chunksOf(source: ByteSource, start = 0, end = source.size): AsyncGenerator<Buffer> {
  for (let offset = start; offset < end; ) {
    const chunk = await source.read(offset, Math.min(4 * MIB, end - offset));
    if (chunk.length === 0) throw new Error(`the data ends at byte ${offset}, short of the expected ${end}`);
    offset += chunk.length;
    yield chunk;
  }
}

/** The bytes from `start` up to `end` of a stream. */
export async function* sliceStream(
  stream: AsyncIterable<Buffer>,
  start: number,
  end = Infinity,
): AsyncGenerator<Buffer> {
  let position = 0;
  for await (const chunk of stream) {
    const piece = chunk.subarray(Math.max(0, start - position), Math.max(0, end - position));
    if (piece.length > 0) yield piece;
    position += chunk.length;
    if (position >= end) return;
  }
}

/** A body without its first `start` bytes, which must be among the buffered ones. */
export function bodyFrom(body: Body, start: number): Body {
  const bytes = body.bytes.subarray(start);
  if (body.whole) return bufferBody(bytes);
  const seekable = body.seekable && sliceSource(body.seekable, start, body.seekable.size - start);
  return { bytes, whole: false, seekable, stream: () => rangeOf(body, start) };
}

/** The bytes of a body from `start` up to `end`. */
export function rangeOf(body: Body, start: number, end = Infinity): AsyncIterable<Buffer> {
  const source = body.seekable ?? (end <= body.bytes.length ? bufferSource(body.bytes) : undefined);
  return source ? chunksOf(source, start, Math.min(end, source.size)) : sliceStream(body.stream(), start, end);
}

export async function sourceBody(source: ByteSource, start: number, length: number): Promise<Body> {
  const bytes = await source.read(start, Math.min(length, BUFFER_LIMIT));
  if (length <= BUFFER_LIMIT) return bufferBody(bytes);
  const seekable = sliceSource(source, start, length);
  return { bytes, whole: false, seekable, stream: () => chunksOf(seekable) };
}

/** Buffers the beginning of a stream that can be opened again. */
export async function streamBody(open: () => AsyncIterable<Buffer>): Promise<Body> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of open()) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > BUFFER_LIMIT) return { bytes: Buffer.concat(chunks, BUFFER_LIMIT), whole: false, stream: open };
  }
  return bufferBody(Buffer.concat(chunks));
}

export const startsWith = (bytes: Buffer, magic: Buffer): boolean =>
  bytes.length >= magic.length && magic.every((byte, index) => bytes[index] === byte);

/** Turns the many small reads of a forward scan into few large ones, none of them past `size`. */
export class ReadAhead implements ByteSource {
  private start = 0;
  private held = NO_BYTES;
  /** It starts small, since some scans want only the first record. */
  private window = 128 * 1024;

  constructor(
    private readonly source: ByteSource,
    readonly size = source.size,
  ) {}

  async read(offset: number, length: number): Promise<Buffer> {
    const end = Math.min(offset + length, this.size);
    if (end <= offset) return NO_BYTES;
    if (offset >= this.start && end <= this.start + this.held.length)
      return this.held.subarray(offset - this.start, end - this.start);
    const bytes = await this.source.read(offset, Math.min(Math.max(end - offset, this.window), this.size - offset));
    this.window = Math.min(this.window * 8, 4 * MIB);
    this.start = offset;
    this.held = bytes;
    return bytes.subarray(0, end - offset);
  }
}
