import { createHash } from 'node:crypto';
import type { JobContext } from '../archive/registry.js';
import { shortHash } from '../formats/digest.js';
import type { ChartData } from './charts.js';

export interface DatasetFile {
  dataset: string;
  name: string;
  type: string;
  rows: number;
  size: number;
  sha256: string;
}

/** What a result was made from. */
export interface Provenance {
  collection?: string;
  title?: string;
  /** What a sub-collection picks. */
  definition?: Record<string, unknown>;
  restricted?: boolean;
  /** Read straight from these. */
  files?: { name: string; size: number }[];
}

export interface FilesResult {
  files: DatasetFile[];
}

export interface DeriveResult extends FilesResult {
  version: string;
  selection: Provenance;
}

/** Stored beside a dataset's files. */
export interface Glance {
  columns: string[];
  rows: string[][];
  chart: ChartData;
}

/** The last segment of a file's key. A container's name may be too long for a local store, once that has escaped it. */
export const storedName = (name: string): string => (/^[a-z\d._-]{1,100}$/.test(name) ? name : shortHash(name, 32));

export const glanceName = (dataset: string): string => `${dataset}.glance.json`;

/**
 * Stores a file of a job's result. `tally` is read once the bytes have ended. Every try of a step must make the same
 * bytes, since the file of one may be kept with the checksum of another.
 */
export async function storeFile(
  context: JobContext<unknown>,
  file: Pick<DatasetFile, 'dataset' | 'name' | 'type'>,
  bytes: AsyncIterable<Buffer>,
  tally: { rows: number },
): Promise<DatasetFile> {
  const hash = createHash('sha256');
  let size = 0;
  async function* measured() {
    for await (const chunk of bytes) {
      hash.update(chunk);
      size += chunk.length;
      context.progress(size);
      yield chunk;
    }
  }
  await context.archive.objects.put(context.resultKey(storedName(file.name)), measured());
  return { ...file, rows: tally.rows, size, sha256: hash.digest('hex') };
}
