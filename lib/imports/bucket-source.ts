import type { Buckets } from '../ports/buckets.js';
import type { Source } from './source.js';

/** `s3://BUCKET/PREFIX`. The prefix is taken as it is written: S3 URLs have no escapes. */
export function bucketSource(buckets: Buckets, url: string): Source {
  const [bucket = '', ...path] = url.slice('s3://'.length).split('/');
  return {
    async *list() {
      for await (const { key, size, version } of buckets.list(bucket, path.join('/'))) {
        const name = key.slice(key.lastIndexOf('/') + 1);
        yield { name, size, identity: JSON.stringify([bucket, key, version]), locations: [key] };
      }
    },
    async copy({ locations: [key = ''] }, keep) {
      const { bytes, verified } = await buckets.read(bucket, key);
      await keep(bytes);
      return verified;
    },
  };
}
