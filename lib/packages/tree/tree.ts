import { FondsError } from '../../errors.js';
import { type ByteSource, chunksOf, sliceSource } from '../../formats/bytes.js';

/** A range of a file on this machine, by path or by descriptor, which any thread can read. */
export interface LocalRange {
  file: string | Uint8Array | number;
  offset: number;
  size: number;
}

export interface TreeFile {
  /** From the package's root, with `/` between names, and never normalised. */
  path: string;
  /** The bytes of the path, only if they are not UTF-8. `path` is then a reading of them, for people. */
  rawPath?: Buffer;
  readonly size: number;
  /** Milliseconds since 1970. */
  readonly modified: number;
  /** Each call starts again. Throws `CorruptData` if its archive is damaged here. */
  stream(): AsyncIterable<Buffer>;
  /** Absent for a file in a ZIP, whose checksum only a whole read can check. */
  readonly seekable?: ByteSource;
  readonly local?: LocalRange;
}

export interface TreeFolder {
  path: string;
  rawPath?: Buffer;
}

/** The files and folders of a package, whatever holds them. No path leaves it, and none is there twice. */
export interface PackageTree {
  readonly form: 'folder' | 'zip' | 'tar' | 'tar.gz' | 'objects';
  /** The name of the root folder. An archive whose content is not all in one folder has none. */
  readonly root?: string;
  /** The bytes of that name, only if they are not UTF-8. */
  readonly rawRoot?: Buffer;
  /** By path, in the order in which they are quickest to read. */
  readonly files: ReadonlyMap<string, TreeFile>;
  /** By path: every folder below the root, empty ones too. */
  readonly folders: ReadonlyMap<string, TreeFolder>;
  /** What a desktop put beside an archive's root folder, such as `__MACOSX`. It is no part of the package. */
  readonly litter: readonly string[];
  /** The files of that litter, with their paths in the archive. */
  readonly beside?: readonly TreeFile[];
  /** Frees temporary space. */
  close(): void;
}

export type RefusalRule = 'FONDS-ARCHIVE' | 'FONDS-PATH' | 'FONDS-LINK' | 'FONDS-DUPLICATE' | 'FONDS-LIMIT';

export interface Refusal {
  rule: RefusalRule;
  file: string;
  message: string;
}

/** A package that cannot be read safely, or not whole. */
export class RefusedPackage extends FondsError {
  constructor(readonly refusals: [Refusal, ...Refusal[]]) {
    const [{ rule, file, message }] = refusals;
    super(rule === 'FONDS-LIMIT' ? 'too-large' : 'invalid', `${rule}: ${file}: ${message}`);
  }
}

/** A file whose bytes lie, as they are, in a range of a source. */
export class RangeFile implements TreeFile {
  rawPath?: Buffer;

  constructor(
    public path: string,
    readonly size: number,
    readonly modified: number,
    private readonly source: ByteSource & { file?: LocalRange['file'] },
    readonly offset = 0,
  ) {}

  get seekable(): ByteSource {
    return sliceSource(this.source, this.offset, this.size);
  }

  get local(): LocalRange | undefined {
    const { file } = this.source;
    return file === undefined ? undefined : { file, offset: this.offset, size: this.size };
  }

  stream(): AsyncIterable<Buffer> {
    return chunksOf(this.source, this.offset, this.offset + this.size);
  }
}
