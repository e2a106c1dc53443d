import { type ByteSource, MIB } from './bytes.js';
import { CorruptData } from './streams.js';

const LAST_SECTOR = 0xfffffffa;
const MINI_SECTOR = 64;
const MINI_CUTOFF = 4096;
const ENTRY_SIZE = 128;
const STORAGE = 1;
const STREAM = 2;
export const COMPOUND_STREAM_LIMIT = 128 * MIB;

const damaged = (part: string) => new CorruptData(`the ${part} of its compound file is damaged`);

const numbersIn = (bytes: Buffer) =>
  Uint32Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readUInt32LE(index * 4));

function chainOf(table: Uint32Array, first: number, most: number): number[] {
  const chain: number[] = [];
  for (let sector = first; sector <= LAST_SECTOR && chain.length < most; sector = table[sector] ?? Infinity)
    if (chain.push(sector) > table.length) throw damaged('allocation table');
  return chain;
}

/** Microsoft's OLE2 container ([MS-CFB]). Only the streams that are asked for are read. Throws `CorruptData`. */
export class CompoundFile {
  /** By path, with `/` after the name of each storage. */
  readonly streams = new Map<string, { start: number; size: number }>();
  private table: Uint32Array = new Uint32Array();
  private root = { start: 0, size: 0 };
  private mini?: { table: Uint32Array; bytes: Buffer };

  private constructor(
    private readonly source: ByteSource,
    private readonly header: Buffer,
    private readonly sectorSize: number,
  ) {}

  static async open(source: ByteSource): Promise<CompoundFile> {
    const header = Buffer.from(await source.read(0, 512));
    if (header.length < 512 || ![9, 12].includes(header.readUInt16LE(30))) throw damaged('header');
    const file = new CompoundFile(source, header, 1 << header.readUInt16LE(30));
    await file.readTable();
    file.readDirectory(await file.readChain(header.readUInt32LE(48), 16 * MIB));
    return file;
  }

  async read(path: string): Promise<Buffer | undefined> {
    const stream = this.streams.get(path);
    if (!stream) return undefined;
    const { start, size } = stream;
    if (size >= MINI_CUTOFF) return this.readStream(stream);
    this.mini ??= {
      table: numbersIn(await this.readChain(this.header.readUInt32LE(60), 16 * MIB)),
      bytes: await this.readStream(this.root),
    };
    const { table, bytes } = this.mini;
    const sectors = chainOf(table, start, Math.ceil(size / MINI_SECTOR));
    return Buffer.concat(sectors.map((at) => bytes.subarray(at * MINI_SECTOR, (at + 1) * MINI_SECTOR))).subarray(
      0,
      size,
    );
  }

  private readStream({ start, size }: { start: number; size: number }): Promise<Buffer> {
    if (size > COMPOUND_STREAM_LIMIT) throw new CorruptData(`a part of it is over ${COMPOUND_STREAM_LIMIT / MIB} MiB`);
    return this.readChain(start, size);
  }

  private async readChain(first: number, size: number): Promise<Buffer> {
    return (await this.readSectors(chainOf(this.table, first, Math.ceil(size / this.sectorSize)))).subarray(0, size);
  }

  /** Neighbours are read together. */
  private async readSectors(sectors: number[]): Promise<Buffer> {
    const { sectorSize, source } = this;
    const bytes = Buffer.alloc(sectors.length * sectorSize);
    for (let from = 0, to = 1; from < sectors.length; from = to++) {
      const first = sectors[from] as number;
      while (sectors[to] === first + to - from && (to - from) * sectorSize < 4 * MIB) to++;
      // Some writers leave the last sector short.
      if ((first + to - from) * sectorSize >= source.size) throw new CorruptData('it is cut short');
      (await source.read((first + 1) * sectorSize, (to - from) * sectorSize)).copy(bytes, from * sectorSize);
    }
    return bytes;
  }

  private async readTable(): Promise<void> {
    const { header, sectorSize } = this;
    const needed = Math.ceil(this.source.size / sectorSize / (sectorSize / 4));
    const count = Math.min(header.readUInt32LE(44), needed);
    const sectors = [...numbersIn(header.subarray(76))];
    for (let next = header.readUInt32LE(68); sectors.length < count && next <= LAST_SECTOR; ) {
      sectors.push(...numbersIn(await this.readSectors([next])));
      next = sectors.pop() as number;
    }
    this.table = numbersIn(await this.readSectors(sectors.slice(0, count).filter((sector) => sector <= LAST_SECTOR)));
  }

  private readDirectory(directory: Buffer): void {
    if (directory.length < ENTRY_SIZE) throw damaged('directory');
    const placeOf = (at: number) => ({
      start: directory.readUInt32LE(at + 116),
      size: directory.readUInt32LE(at + 120),
    });
    this.root = placeOf(0);
    const seen = new Set([0]);
    const waiting = [{ id: directory.readUInt32LE(76), folder: '' }];
    for (const { id, folder } of waiting) {
      const at = id * ENTRY_SIZE;
      if (seen.has(id) || at + ENTRY_SIZE > directory.length || folder.length > 1000) continue;
      seen.add(id);
      const path = folder + directory.toString('utf16le', at, at + 64).split('\0', 1)[0];
      waiting.push({ id: directory.readUInt32LE(at + 68), folder }, { id: directory.readUInt32LE(at + 72), folder });
      if (directory[at + 66] === STORAGE) waiting.push({ id: directory.readUInt32LE(at + 76), folder: `${path}/` });
      else if (directory[at + 66] === STREAM) this.streams.set(path, placeOf(at));
    }
  }
}
