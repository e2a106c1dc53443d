export interface BucketObject {
  key: string;
  size: number;
  /** Changes whenever the bytes do. */
  version: string;
}

export interface BucketRead {
  size: number;
  /** False if the bucket keeps no checksum that the bytes can be held against. */
  verified: boolean;
  /** Throws at its end if the bytes do not match the bucket's checksum. */
  bytes: AsyncIterable<Buffer>;
}

/** S3 buckets that are not part of the store. They are reached with the host's credentials, so only for administrators. */
export interface Buckets {
  list(bucket: string, prefix: string): AsyncIterable<BucketObject>;
  read(bucket: string, key: string): Promise<BucketRead>;
  /** The object appears whole or not at all. */
  write(bucket: string, key: string, body: AsyncIterable<Buffer>): Promise<void>;
}
