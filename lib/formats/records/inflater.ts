import zlib from 'node:zlib';
import { BUFFER_LIMIT, NO_BYTES } from '../bytes.js';

/** The part of a zlib stream that `inflateRawSync` itself is built on, as are minizlib and pngjs. */
interface Engine {
  _handle: {
    writeSync(
      flush: number,
      input: Buffer,
      inputStart: number,
      inputLength: number,
      output: Buffer,
      outputStart: number,
      outputLength: number,
    ): void;
    reset(): void;
    onerror(): void;
  };
  /** What is left of the output and of the input. */
  _writeState: [number, number];
}

let engine: Engine | undefined;
let failed = false;

function sharedEngine(): Engine {
  if (!engine) {
    engine = zlib.createInflateRaw() as unknown as Engine;
    engine._handle.onerror = () => {
      failed = true;
    };
  }
  return engine;
}

/**
 * Inflates into one buffer again and again. Node's public call makes a new stream and new memory each time, which
 * costs more in collection and cache misses than the inflating itself.
 */
export class Inflater {
  private output = NO_BYTES;

  /** Undefined if the data is damaged or too large. What it gives is valid until the next call. */
  inflate(input: Buffer, likelySize: number): { data: Buffer; used: number } | undefined {
    const { _handle: handle, _writeState: state } = sharedEngine();
    if (this.output.length <= likelySize)
      this.output = Buffer.allocUnsafe(Math.max(likelySize + 1, Math.min(2 * this.output.length, BUFFER_LIMIT)));
    handle.reset();
    failed = false;
    for (let used = 0, size = 0; ; ) {
      const { output } = this;
      handle.writeSync(zlib.constants.Z_FINISH, input, used, input.length - used, output, size, output.length - size);
      if (failed) return undefined;
      [size, used] = [output.length - state[0], input.length - state[1]];
      if (size < output.length) return { data: output.subarray(0, size), used };
      if (size > BUFFER_LIMIT) return undefined;
      this.output = Buffer.concat([output], Math.min(4 * size + 4096, BUFFER_LIMIT + 1));
    }
  }
}
