import { readFileSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { builtFile } from '../assets.js';
import { wordsOf } from '../ports/words.js';

const TAB = 9;
const NEWLINE = 10;

/** What the tables look a name up by: its words, without case, accents or punctuation. */
export const keyOf = (name: string): string => wordsOf(name).join(' ');

/** Lines of `key<TAB>value` in the order of their UTF-8 bytes, which is what `SortedTable` reads. */
export function packTable(entries: Iterable<[key: string, value: string]>): Buffer {
  const lines = Array.from(entries, ([key, value]) => Buffer.from(`${key}\t${value}\n`).toString('latin1'));
  return Buffer.from(lines.sort().join(''), 'latin1');
}

/** A table made by the build. It is searched where it lies in one buffer, so loading it is one read and no parsing. */
export class SortedTable<T extends object> {
  private loaded?: Buffer;
  private readonly found = new LRUCache<string, T | false>({ max: 50_000 });

  constructor(
    private readonly asset: string,
    private readonly parse: (value: string, key: string) => T,
  ) {}

  private get bytes(): Buffer {
    this.loaded ??= readFileSync(builtFile(`assets/${this.asset}`));
    return this.loaded;
  }

  get(key: string): T | undefined {
    let value = this.found.get(key);
    if (value === undefined) {
      const start = this.find(Buffer.from(`${key}\t`));
      value = start >= 0 && this.lineAt(start);
      this.found.set(key, value);
    }
    return value || undefined;
  }

  /** The entry whose line begins at this byte. */
  lineAt(start: number): T {
    const { bytes } = this;
    const tab = bytes.indexOf(TAB, start);
    return this.parse(bytes.toString('utf8', tab + 1, bytes.indexOf(NEWLINE, tab)), bytes.toString('utf8', start, tab));
  }

  private find(wanted: Buffer): number {
    const { bytes } = this;
    for (let low = 0, high = bytes.length; low < high; ) {
      let start = (low + high) >> 1;
      while (start > low && bytes[start - 1] !== NEWLINE) start--;
      let same = 0;
      while (same < wanted.length && bytes[start + same] === wanted[same]) same++;
      if (same === wanted.length) return start;
      if ((bytes[start + same] as number) > (wanted[same] as number)) high = start;
      else low = bytes.indexOf(NEWLINE, start) + 1;
    }
    return -1;
  }
}
