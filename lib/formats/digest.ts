import { createHash, hash } from 'node:crypto';
import { fromBase32, toBase32 } from '@exodus/bytes/base32.js';
import type { Body } from './bytes.js';

const DIGEST_BYTES: Record<string, number> = { md5: 16, sha1: 20, sha224: 28, sha256: 32, sha384: 48, sha512: 64 };

/** The digest of no bytes, which says nothing about which capture a revisit repeats. */
export const EMPTY_DIGESTS = new Set(Object.keys(DIGEST_BYTES).map((name) => `${name}:${hash(name, '')}`));

function decodeValue(value: string, size: number): Uint8Array | undefined {
  const bare = value.replace(/=+$/, '');
  if (bare.length === size * 2 && /^[\da-f]+$/i.test(bare)) return Buffer.from(bare, 'hex');
  if (bare.length === Math.ceil((size * 8) / 6) && /^[\w+/-]+$/.test(bare)) return Buffer.from(bare, 'base64');
  if (bare.length !== Math.ceil((size * 8) / 5)) return undefined;
  try {
    return fromBase32(bare.toUpperCase());
  } catch {
    return undefined;
  }
}

/** A digest in hex, base32 or base64, with or without its label, as `algorithm:hex`. */
export function normaliseDigest(text: string | undefined): string | undefined {
  if (!text) return undefined;
  const colon = text.indexOf(':');
  const algorithms =
    colon < 0 ? ['sha1', 'sha256', 'md5', 'sha512'] : [text.slice(0, colon).toLowerCase().replace('-', '')];
  for (const algorithm of algorithms) {
    const bytes = decodeValue(text.slice(colon + 1).trim(), DIGEST_BYTES[algorithm] ?? -1);
    if (bytes) return `${algorithm}:${Buffer.from(bytes).toString('hex')}`;
  }
  return undefined;
}

export const algorithmOf = (digest: string): string => digest.slice(0, digest.indexOf(':'));

/** As capture indexes write it: SHA-1 in bare base32, any other with its label. */
export const indexDigest = (digest: string): string =>
  digest.startsWith('sha1:') ? toBase32(Buffer.from(digest.slice(5), 'hex')) : digest;

/** The digest of a body as `algorithm:hex`. */
export async function digestOf(body: Body, algorithm: string): Promise<string> {
  if (body.whole) return `${algorithm}:${hash(algorithm, body.bytes)}`;
  const hasher = createHash(algorithm);
  for await (const chunk of body.stream()) hasher.update(chunk);
  return `${algorithm}:${hasher.digest('hex')}`;
}

/** A name derived from a text: the first `length` hex digits of its SHA-256. */
export const shortHash = (text: string, length: number): string => hash('sha256', text).slice(0, length);
