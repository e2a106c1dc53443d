import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Archive } from './archive.js';

const SECRET_KEY = 'archive/signing-secret';

/** The longest that anything signed stays valid. */
export const SIGNED_SECONDS = 15 * 60;

const secrets = new WeakMap<Archive, Buffer>();

async function signature(archive: Archive, purpose: string, payload: string): Promise<Buffer> {
  let secret = secrets.get(archive) ?? (await archive.objects.get(SECRET_KEY));
  while (!secret) {
    await archive.objects.put(SECRET_KEY, randomBytes(32), { ifAbsent: true });
    secret = await archive.objects.get(SECRET_KEY);
  }
  secrets.set(archive, secret);
  return Buffer.from(createHmac('sha256', secret).update(`${purpose}\n${payload}`).digest('base64url'));
}

/** A URL-safe text that vouches for a value for a short time, and for one purpose only. It does not hide the value. */
export async function sign(
  archive: Archive,
  purpose: string,
  value: unknown,
  seconds = SIGNED_SECONDS,
): Promise<{ signed: string; expires: string }> {
  const expires = Date.now() + Math.min(seconds, SIGNED_SECONDS) * 1000;
  const payload = Buffer.from(JSON.stringify([expires, value])).toString('base64url');
  return {
    signed: `${payload}.${await signature(archive, purpose, payload)}`,
    expires: new Date(expires).toISOString(),
  };
}

/** Undefined if the text is forged, meant for something else, or out of date. */
export async function unsign<T>(archive: Archive, purpose: string, signed: string): Promise<T | undefined> {
  const [payload = '', given = ''] = signed.split('.');
  const [expected, actual] = [await signature(archive, purpose, payload), Buffer.from(given)];
  if (actual.length !== expected.length || !timingSafeEqual(actual, expected)) return undefined;
  const [expires, value] = JSON.parse(Buffer.from(payload, 'base64url').toString()) as [number, T];
  return expires > Date.now() ? value : undefined;
}
