import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  type HeadObjectOutput,
  ListObjectVersionsCommand,
  RestoreObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { FondsError } from '../../errors.js';
import { collect } from '../../formats/streams.js';
import { linksKey } from '../../jobs/job.js';
import {
  type ByteRange,
  checkObjectKey,
  type DownloadLink,
  missingObject,
  type ObjectInfo,
  type ObjectStore,
} from '../../ports/object-store.js';
import { CLIENT_OPTIONS, isNamed, statusOf } from './clients.js';
import { AREAS, type Area, EXPIRING_TAG, ORIGINALS_PREFIX } from './names.js';
import { formDecode, listObjects, readObject } from './s3-reading.js';
import { ObjectWrite } from './s3-writing.js';

const RESTORED_DAYS = 7;

/** Not a `FondsError`: a job would report that as the file's fault and go on, where it should wait. */
export class ColdObject extends Error {
  override message = 'Files are being restored from cold storage, which can take 12 hours.';
}

const isCold = ({ StorageClass, Restore }: HeadObjectOutput) =>
  (StorageClass === 'GLACIER' || StorageClass === 'DEEP_ARCHIVE') && !Restore?.includes('ongoing-request="false"');

/** An object has the same key in its area's bucket as in the store. */
export class S3Objects implements ObjectStore {
  private readonly s3 = new S3Client(CLIENT_OPTIONS);

  constructor(private readonly buckets: Partial<Record<Area, string>>) {}

  async put(key: string, body: Uint8Array | AsyncIterable<Uint8Array>, options?: { ifAbsent?: boolean }) {
    const expires = key.startsWith('results/') && key !== linksKey(key.split('/')[1] ?? '');
    const Tagging = expires ? `${EXPIRING_TAG}=true` : undefined;
    return new ObjectWrite(this.s3, this.locate(key), { ...options, Tagging }).send(body);
  }

  async get(key: string, range?: ByteRange): Promise<Buffer | undefined> {
    try {
      return Buffer.concat(await collect(this.read(key, range)));
    } catch (error) {
      if (isNamed(error, 'NoSuchKey')) return undefined;
      throw error;
    }
  }

  async *stream(key: string, range?: ByteRange): AsyncGenerator<Buffer> {
    try {
      yield* this.read(key, range);
    } catch (error) {
      throw isNamed(error, 'NoSuchKey') ? missingObject(key) : error;
    }
  }

  async head(key: string): Promise<ObjectInfo | undefined> {
    const head = await this.describe(key);
    return head && { key, size: head.ContentLength ?? 0, modified: Number(head.LastModified) };
  }

  async *list(prefix: string, after?: string): AsyncGenerator<ObjectInfo> {
    for await (const { Key, Size, LastModified } of listObjects(this.s3, this.bucketOf(prefix), prefix, after)) {
      // The S3 console makes an empty object to stand for a folder.
      if (!Key.endsWith('/')) yield { key: Key, size: Size, modified: Number(LastModified) };
    }
  }

  async delete(key: string): Promise<void> {
    const object = this.locate(key);
    if (!key.startsWith('archive/')) return void (await this.s3.send(new DeleteObjectCommand(object)));
    // A key's own versions come before those of the longer keys that begin with it.
    for (let more = true; more; ) {
      const page = await this.s3.send(
        new ListObjectVersionsCommand({ Bucket: object.Bucket, Prefix: key, EncodingType: 'url' }),
      );
      const own = [...(page.Versions ?? []), ...(page.DeleteMarkers ?? [])].filter(
        ({ Key }) => formDecode(Key) === key,
      );
      // Oldest first, so that a delete that is cut short never brings an old version back.
      for (const { VersionId } of own.reverse()) await this.s3.send(new DeleteObjectCommand({ ...object, VersionId }));
      more = own.length > 0 && page.IsTruncated === true;
    }
  }

  async downloadUrl(key: string, { expiresIn, contentType, contentDisposition }: DownloadLink): Promise<string> {
    if (key.startsWith(ORIGINALS_PREFIX) && (await this.restore(key))) throw new ColdObject();
    const input = {
      ...this.locate(key),
      ResponseContentType: contentType,
      ResponseContentDisposition: contentDisposition,
    };
    return getSignedUrl(this.s3, new GetObjectCommand(input), { expiresIn });
  }

  /** Asks for an object to be brought back, if it is cold. True if it cannot be read yet. */
  async restore(key: string): Promise<boolean> {
    const head = await this.describe(key);
    if (!head || !isCold(head)) return false;
    if (!head.Restore) {
      await this.s3
        .send(new RestoreObjectCommand({ ...this.locate(key), RestoreRequest: { Days: RESTORED_DAYS } }))
        .catch((error) => (isNamed(error, 'RestoreAlreadyInProgress') ? undefined : Promise.reject(error)));
    }
    return true;
  }

  private async *read(key: string, range?: ByteRange): AsyncGenerator<Buffer> {
    // HTTP has no empty range, and a missing object must still show.
    const isEmpty = range?.length === 0;
    try {
      for await (const chunk of readObject(this.s3, this.locate(key), isEmpty ? { offset: 0, length: 1 } : range))
        if (!isEmpty) yield chunk;
    } catch (error) {
      if (!isNamed(error, 'InvalidObjectState')) throw error;
      await this.restore(key);
      throw new ColdObject();
    }
  }

  private describe(key: string): Promise<HeadObjectOutput | undefined> {
    return this.s3
      .send(new HeadObjectCommand(this.locate(key)))
      .catch((error) => (statusOf(error) === 404 ? undefined : Promise.reject(error)));
  }

  private locate(key: string): { Bucket: string; Key: string } {
    checkObjectKey(key);
    return { Bucket: this.bucketOf(key), Key: key };
  }

  private bucketOf(prefix: string): string {
    const area = AREAS.find((name) => prefix.startsWith(`${name}/`));
    const bucket = area && this.buckets[area];
    if (!bucket) throw new FondsError('invalid', `${JSON.stringify(prefix)} does not begin an object key.`);
    return bucket;
  }
}
