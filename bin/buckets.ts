import type { Buckets } from '../lib/ports/buckets.js';

let opened: Promise<Buckets> | undefined;

/** S3 for the local host, with the credentials of whoever runs Fonds. The SDK is loaded only if it is used. */
export function buckets(): Promise<Buckets> {
  opened ??= import('../lib/hosts/aws/buckets.js').then(({ S3Buckets }) => new S3Buckets());
  return opened;
}
