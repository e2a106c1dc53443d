import type { Shard } from '../jobs/stage.js';

/** A file that a source offers. */
export interface SourceFile {
  name: string;
  size: number;
  /** The same for as long as the source's file is. */
  identity: string;
  /** URLs for WASAPI, tried in turn; the key for S3. */
  locations: string[];
  /** Hex digests by algorithm. */
  checksums?: Record<string, string>;
}

export interface SourceShard extends Shard {
  files: SourceFile[];
}

/** Somewhere that web archives can be copied from. */
export interface Source {
  list(): AsyncIterable<SourceFile>;
  /** Gives `keep` the bytes, which fail at their end if they are not what the source states. False if it states nothing. */
  copy(file: SourceFile, keep: (bytes: AsyncIterable<Buffer>) => Promise<unknown>): Promise<boolean>;
}
