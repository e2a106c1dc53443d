import { randomBytes } from 'node:crypto';

export interface Shares {
  shares: string[];
  common: string;
}

/** Puts a mark before the name of each file of a batch, by which its share of the tool's output is found. */
export class BatchMarks {
  /** Random, so that no file's content can pass for another file's output. */
  private readonly stem = `f${randomBytes(4).toString('hex')}n`;
  private readonly pattern = new RegExp(`${this.stem}(\\d+)_`, 'g');

  markOf(index: number): string {
    return `${this.stem}${index}_`;
  }

  /** The place in the batch of the first file that a text names. */
  ownerOf(text: string): number | undefined {
    this.pattern.lastIndex = 0;
    const index = this.pattern.exec(text)?.[1];
    return index === undefined ? undefined : Number(index);
  }

  unmarked(text: string): string {
    return text.replace(this.pattern, '');
  }

  /**
   * Each file's share: the members of a JSON array that name it, or else the lines that do, with those that follow
   * up to the next name. What names no file is `common`.
   */
  split(output: string, files: number): Shares {
    const shares = new Array<string>(files).fill('');
    let common = '';
    const members = jsonMembers(output);
    let owner: number | undefined;
    for (const piece of members ?? output.split(/(?<=\n)/)) {
      owner = this.ownerOf(piece) ?? (members ? undefined : owner);
      if (owner === undefined || owner >= files) common += piece;
      else shares[owner] += this.unmarked(piece);
    }
    return { shares, common };
  }
}

function jsonMembers(output: string): string[] | undefined {
  if (!/^\s*\[/.test(output)) return undefined;
  try {
    return (JSON.parse(output) as unknown[]).map((member) => `${JSON.stringify(member)}\n`);
  } catch {
    return undefined;
  }
}
