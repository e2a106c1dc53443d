import { randomUUID } from 'node:crypto';
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  HeadObjectCommand,
  PutObjectCommand,
  type S3Client,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { FondsError } from '../../errors.js';
import { backOff, statusOf, wasResent } from './clients.js';

const PART_LIMIT = 10_000;
/** A stream's size is not known, so parts grow: 10,000 of them hold 1.6 TiB. */
const partSize = (index: number) => (16 << 20) * (1 + Math.floor(index / 500));

/** Gives at least one part, and a short or empty one last. */
async function* partsOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let chunks: Buffer[] = [];
  let size = 0;
  let index = 0;
  for await (const chunk of body) {
    // The producer may use its buffer again.
    chunks.push(Buffer.from(chunk));
    size += chunk.length;
    if (size < partSize(index)) continue;
    if (++index === PART_LIMIT) throw new FondsError('too-large', 'An object is larger than 1.6 TiB.');
    yield Buffer.concat(chunks);
    [chunks, size] = [[], 0];
  }
  yield Buffer.concat(chunks);
}

/** One write of one object, in one request or in parts. */
export class ObjectWrite {
  /** Tells this write's object from another's, when an answer was lost. */
  private readonly writer = randomUUID();
  private readonly labels: { Metadata: Record<string, string>; Tagging?: string };
  private readonly condition: { IfNoneMatch?: string };

  constructor(
    private readonly s3: S3Client,
    private readonly object: { Bucket: string; Key: string },
    { ifAbsent, Tagging }: { ifAbsent?: boolean; Tagging?: string } = {},
  ) {
    this.labels = { Metadata: { writer: this.writer }, Tagging };
    this.condition = ifAbsent ? { IfNoneMatch: '*' } : {};
  }

  async send(body: Uint8Array | AsyncIterable<Uint8Array>): Promise<boolean> {
    if (body instanceof Uint8Array) return this.whole(body);
    const parts = partsOf(body);
    const first = (await parts.next()).value as Buffer;
    if (first.length < partSize(0)) return this.whole(first);
    try {
      return await this.inParts(first, parts);
    } finally {
      await parts.return(undefined);
    }
  }

  private async whole(Body: Uint8Array): Promise<boolean> {
    const input = { ...this.object, ...this.condition, ...this.labels, Body };
    for (let tries = 1; ; tries++) {
      try {
        await this.s3.send(new PutObjectCommand(input));
        return true;
      } catch (error) {
        if (statusOf(error) === 412) return (tries > 1 || wasResent(error)) && (await this.writerNow()) === this.writer;
        // 409: another conditional write was under way.
        if (statusOf(error) !== 409 || tries === 10) throw error;
        await backOff(tries);
      }
    }
  }

  private async inParts(first: Buffer, rest: AsyncIterable<Buffer>): Promise<boolean> {
    const { s3, object } = this;
    const ChecksumAlgorithm = 'CRC32';
    const { UploadId } = await s3.send(
      new CreateMultipartUploadCommand({ ...object, ...this.labels, ChecksumAlgorithm }),
    );
    const upload = { ...object, UploadId };
    async function* all() {
      yield first;
      for await (const part of rest) if (part.length > 0) yield part;
    }
    const sendPart = async (Body: Buffer, index: number) => {
      const PartNumber = index + 1;
      const { ETag, ChecksumCRC32 } = await s3.send(
        new UploadPartCommand({ ...upload, PartNumber, Body, ChecksumAlgorithm }),
      );
      return { PartNumber, ETag, ChecksumCRC32 };
    };
    try {
      const Parts = await pMap(all(), sendPart, { concurrency: 3 });
      await s3.send(new CompleteMultipartUploadCommand({ ...upload, ...this.condition, MultipartUpload: { Parts } }));
      return true;
    } catch (error) {
      // If this fails too, the bucket's lifecycle rule clears the parts.
      await s3.send(new AbortMultipartUploadCommand(upload)).catch(() => {});
      if (![404, 409, 412].includes(statusOf(error) ?? 0)) throw error;
      const writer = await this.writerNow();
      if (writer === this.writer) return true;
      // After a 409 the upload would have to begin again, and the stream is spent. Its step is tried again instead.
      if (writer === undefined || !this.condition.IfNoneMatch) throw error;
      return false;
    }
  }

  /** Undefined if there is no object. */
  private writerNow(): Promise<string | undefined> {
    return this.s3.send(new HeadObjectCommand(this.object)).then(
      ({ Metadata }) => Metadata?.writer ?? '',
      (error) => (statusOf(error) === 404 ? undefined : Promise.reject(error)),
    );
  }
}
