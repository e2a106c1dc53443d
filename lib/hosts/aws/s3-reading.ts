import {
  type _Object,
  GetObjectCommand,
  type GetObjectCommandInput,
  ListObjectsV2Command,
  type S3Client,
} from '@aws-sdk/client-s3';
import type { ByteRange } from '../../ports/object-store.js';
import { backOff, statusOf } from './clients.js';

const TRIES = 5;

/** The bytes of one version of an object. The SDK retries a request, but not a body that breaks off; this does. */
export async function* readObject(
  s3: S3Client,
  object: Pick<GetObjectCommandInput, 'Bucket' | 'Key' | 'IfMatch'>,
  { offset, length = Infinity }: ByteRange = { offset: 0 },
): AsyncGenerator<Buffer> {
  let { IfMatch } = object;
  let end = offset + length;
  for (let at = offset, tries = 1; at < end; tries++) {
    const Range = at === 0 && end === Infinity ? undefined : `bytes=${at}-${end === Infinity ? '' : end - 1}`;
    const response = await s3
      .send(new GetObjectCommand({ ...object, IfMatch, Range }))
      .catch((error) => (statusOf(error) === 416 ? undefined : Promise.reject(error)));
    if (!response) return;
    IfMatch = response.ETag;
    end = at + (response.ContentLength ?? 0);
    try {
      for await (const chunk of response.Body as AsyncIterable<Buffer>) {
        at += chunk.length;
        tries = 1;
        yield chunk;
      }
      if (at < end) throw new Error(`S3 sent only part of ${object.Key}.`);
    } catch (error) {
      // With every byte read, the error is that of the SDK's checksum.
      if (tries === TRIES || at >= end) throw error;
      await backOff(tries);
    }
  }
}

export async function* listObjects(
  s3: S3Client,
  Bucket: string,
  Prefix: string,
  StartAfter?: string,
): AsyncGenerator<_Object & { Key: string; Size: number }> {
  let ContinuationToken: string | undefined;
  do {
    // XML cannot carry every character that a key can hold.
    const page = await s3.send(
      new ListObjectsV2Command({ Bucket, Prefix, StartAfter, ContinuationToken, EncodingType: 'url' }),
    );
    for (const object of page.Contents ?? []) yield { ...object, Key: formDecode(object.Key), Size: object.Size ?? 0 };
    ContinuationToken = page.NextContinuationToken;
  } while (ContinuationToken);
}

export const formDecode = (key = ''): string => decodeURIComponent(key.replaceAll('+', ' '));
