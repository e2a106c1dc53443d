import zlib from 'node:zlib';
import { through } from './streams.js';

export const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

type BuiltIn = { createZstdDecompress(options: { dictionary?: Buffer }): zlib.Gunzip };

/** Node decodes zstd with dictionaries from version 24.6. Earlier ones need the add-on. */
const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
const builtIn = major > 24 || (major === 24 && minor >= 6) ? (zlib as unknown as BuiltIn) : undefined;

export async function* unzstd(input: AsyncIterable<Buffer>, dictionary?: Buffer): AsyncGenerator<Buffer> {
  if (builtIn) return yield* through(input, builtIn.createZstdDecompress({ dictionary }));
  const { DCtx } = (await import('zstd-napi/binding.js')).default;
  const decoder = new DCtx();
  if (dictionary) decoder.loadDictionary(dictionary);
  let wanted = 0;
  for await (let chunk of input) {
    for (let filled = false; chunk.length > 0 || (filled && wanted > 0); ) {
      const output = Buffer.allocUnsafe(128 * 1024);
      const [hint, produced, consumed] = decoder.decompressStream(output, chunk);
      wanted = hint;
      chunk = chunk.subarray(consumed);
      filled = produced === output.length;
      if (produced > 0) yield output.subarray(0, produced);
    }
  }
  if (wanted > 0) throw Object.assign(new Error('unexpected end of file'), { code: 'Z_BUF_ERROR' });
}
