import { createHash, getHashes, hash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { readRange } from '../tree/local-file.js';
import type { LocalRange } from '../tree/tree.js';

interface Hasher {
  update(bytes: Buffer): unknown;
  digest(encoding: 'hex'): string;
}

function adler32(bytes: Buffer, previous: number): number {
  let low = previous & 0xffff;
  let high = previous >>> 16;
  for (const byte of bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 0x10000 + low;
}

/** The checksums of METS that are not digests, each with its value for no bytes. */
const SUMS: Record<string, [(bytes: Buffer, previous: number) => number, number]> = {
  crc32: [crc32, 0],
  adler32: [adler32, 1],
};

const plain = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, '');
const DIGESTS = /^(?:md5|sha1|sha(?:3-)?(?:224|256|384|512)|blake2[bs]\d+)$/;
const ALGORITHMS = new Map([
  ...[...getHashes().filter((name) => DIGESTS.test(name)), ...Object.keys(SUMS)].map((name) => [plain(name), name]),
  ['blake2b', 'blake2b512'],
  ['blake2s', 'blake2s256'],
] as [string, string][]);

/** Node's name for an algorithm as METS or BagIt writes it, if it can be computed. */
export const algorithmNamed = (name: string): string | undefined => ALGORITHMS.get(plain(name));

export function hasherFor(algorithm: string): Hasher {
  const sum = SUMS[algorithm];
  if (!sum) return createHash(algorithm);
  let value = sum[1];
  return { update: (bytes) => (value = sum[0](bytes, value)), digest: () => value.toString(16).padStart(8, '0') };
}

export function hashBytes(algorithm: string, bytes: Buffer): string {
  if (!SUMS[algorithm]) return hash(algorithm, bytes);
  const hasher = hasherFor(algorithm);
  hasher.update(bytes);
  return hasher.digest('hex');
}

/** Small enough to stay in the processor's cache between reading and hashing. */
const buffer = Buffer.allocUnsafeSlow(256 * 1024);

export function hashRange(range: LocalRange, algorithms: string[]): string[] {
  if (range.size <= buffer.length) {
    readRange(range, buffer);
    return algorithms.map((algorithm) => hashBytes(algorithm, buffer.subarray(0, range.size)));
  }
  const hashers = algorithms.map(hasherFor);
  readRange(range, buffer, (piece) => {
    for (const hasher of hashers) hasher.update(piece);
  });
  return hashers.map((hasher) => hasher.digest('hex'));
}
