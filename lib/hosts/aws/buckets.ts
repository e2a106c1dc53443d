import { createHash } from 'node:crypto';
import { HeadObjectCommand, type HeadObjectOutput, S3Client } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { FondsError, messageOf } from '../../errors.js';
import type { BucketObject, BucketRead, Buckets } from '../../ports/buckets.js';
import { CLIENT_OPTIONS, isNamed, statusOf } from './clients.js';
import { listObjects, readObject } from './s3-reading.js';
import { ObjectWrite } from './s3-writing.js';

/** What S3 keeps of an object's bytes: their hash or, with `parts`, the hash of the hashes of its parts. */
interface Checksum {
  algorithm: string;
  hex: string;
  parts?: number;
}

function checksumOf(head: HeadObjectOutput): Checksum | undefined {
  const [etag = '', count] = (head.ETag ?? '').replaceAll('"', '').split('-');
  const parts = count ? Number(count) : undefined;
  const [algorithm, stated] = head.ChecksumSHA256 ? ['sha256', head.ChecksumSHA256] : ['sha1', head.ChecksumSHA1];
  if (stated) return { algorithm, hex: Buffer.from(stated.split('-')[0] ?? '', 'base64').toString('hex'), parts };
  // Under a KMS key, an ETag is no MD5.
  const isMd5 = /^[\da-f]{32}$/.test(etag) && !head.ServerSideEncryption?.startsWith('aws:kms');
  return isMd5 ? { algorithm: 'md5', hex: etag, parts } : undefined;
}

async function* checked(bytes: AsyncIterable<Buffer>, { algorithm, hex, parts }: Checksum, sizes: number[]) {
  const hashes = sizes.map(() => createHash(algorithm));
  let part = 0;
  let left = sizes[0] ?? 0;
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; ) {
      if (left === 0) left = sizes[++part] ?? Infinity;
      const piece = chunk.subarray(at, at + left);
      hashes[part]?.update(piece);
      at += piece.length;
      left -= piece.length;
    }
    yield chunk;
  }
  const digests = Buffer.concat(hashes.map((hash) => hash.digest()));
  const actual = parts ? createHash(algorithm).update(digests).digest('hex') : digests.toString('hex');
  if (actual !== hex) throw new FondsError('invalid', `its ${algorithm} is ${actual}, not the ${hex} that S3 states`);
}

/** Says what the user can do about a refusal. Other errors may pass, so they are left to be tried again. */
function explained(error: unknown, place: string): unknown {
  if (isNamed(error, 'InvalidObjectState'))
    return new FondsError('unavailable', `${place} is in cold storage. Restore it first.`);
  if (isNamed(error, 'CredentialsProviderError'))
    return new FondsError('unavailable', `There are no AWS credentials for ${place} (${messageOf(error)}).`);
  if (statusOf(error) === 404) return new FondsError('not-found', `${place} does not exist.`);
  if (statusOf(error) === 412) return new FondsError('conflict', `${place} changed while it was read.`);
  if (statusOf(error) !== 403) return error;
  return new FondsError('forbidden', `Access to ${place} is denied. A deployment reads only its sourceBuckets.`);
}

async function* explaining<T>(values: AsyncIterable<T>, place: string): AsyncGenerator<T> {
  try {
    yield* values;
  } catch (error) {
    throw explained(error, place);
  }
}

export class S3Buckets implements Buckets {
  // Any region will do to begin with, since S3 names the right one.
  private readonly s3 = new S3Client({
    ...CLIENT_OPTIONS,
    region: process.env.AWS_REGION ?? 'us-east-1',
    followRegionRedirects: true,
  });

  async *list(bucket: string, prefix: string): AsyncGenerator<BucketObject> {
    for await (const { Key, Size, ETag = '' } of explaining(listObjects(this.s3, bucket, prefix), `s3://${bucket}`))
      if (!Key.endsWith('/')) yield { key: Key, size: Size, version: ETag };
  }

  async read(Bucket: string, Key: string): Promise<BucketRead> {
    const place = `s3://${Bucket}/${Key}`;
    const head = (more: object) =>
      this.s3
        .send(new HeadObjectCommand({ Bucket, Key, ...more }))
        .catch((error) => Promise.reject(explained(error, place)));
    const whole = await head({ ChecksumMode: 'ENABLED' });
    const { ETag: IfMatch, ContentLength: size = 0 } = whole;
    const bytes = explaining(readObject(this.s3, { Bucket, Key, IfMatch }), place);
    const checksum = checksumOf(whole);
    if (!checksum) return { size, verified: false, bytes };
    const numbers = Array.from({ length: checksum.parts ?? 0 }, (_, index) => index + 1);
    const sizeOf = async (PartNumber: number) => (await head({ PartNumber })).ContentLength ?? 0;
    const sizes = checksum.parts ? await pMap(numbers, sizeOf, { concurrency: 16 }) : [size];
    return { size, verified: true, bytes: checked(bytes, checksum, sizes) };
  }

  async write(Bucket: string, Key: string, body: AsyncIterable<Buffer>): Promise<void> {
    await new ObjectWrite(this.s3, { Bucket, Key })
      .send(body)
      .catch((error) => Promise.reject(explained(error, `s3://${Bucket}/${Key}`)));
  }
}
