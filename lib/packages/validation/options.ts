import type { TreeFile } from '../tree/tree.js';

export const EARK_VERSIONS = ['2.0.4', '2.1.0', '2.2.0'] as const;
export type EarkVersion = (typeof EARK_VERSIONS)[number];

export interface ValidationOptions {
  /** Gives an installed XSD by its file name. */
  schemas?(name: string): Promise<Buffer | undefined>;
  /** Holds an E-ARK package to this version, whatever its profile says. */
  version?: EarkVersion;
  /** False leaves the content of listed files unread. Sizes are still compared. */
  checksums?: boolean;
  /** A digest in hex that the caller has already taken. The algorithm is named as in `node:crypto`. */
  knownDigest?(file: TreeFile, algorithm: string): string | undefined;
  /** How many threads may take the checksums of files on this machine. */
  threads?: number;
  signal?: AbortSignal;
  /** Bytes whose checksums have been taken, and how many there are. */
  progress?(done: number, total: number): void;
}
