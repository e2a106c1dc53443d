/** A buffer holds UTF-8 text. */
export type Cell = string | number | Buffer;

const QUOTE = 34;
const COMMA = 44;
const NEEDS_QUOTES = /[",\r\n]/;

export function csvCell(cell: Cell): string {
  const text = cell.toString();
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One line of RFC 4180 CSV, which keeps every cell's text exactly. */
export const csvLine = (cells: readonly Cell[]): string => `${cells.map(csvCell).join(',')}\n`;

/** The most bytes that `CsvWriter` needs for a line. */
export function csvRoom(cells: readonly Cell[]): number {
  let room = 0;
  for (const cell of cells) room += typeof cell === 'number' ? 32 : cell.length * 3 + 3;
  return room;
}

function writeText(text: string, target: Buffer, start: number): number {
  // Most cells are short and plain, and copying them here is cheaper than a call to the encoder. Strings come in so
  // many inner shapes that looking the method up on each would cost more than the copy.
  const { length } = text;
  const { charCodeAt } = String.prototype;
  for (let index = 0; index < length; index++) {
    const code = charCodeAt.call(text, index);
    if (code > 127 || code === COMMA || code === QUOTE || code === 10 || code === 13)
      return start + target.write(csvCell(text), start);
    target[start + index] = code;
  }
  return start + length;
}

function writeBytes(text: Buffer, target: Buffer, start: number): number {
  if (text.length === 0) return start;
  let at = start;
  let from = 0;
  target[at++] = QUOTE;
  // Each quote ends one copy and begins the next, which doubles it.
  for (let quote = text.indexOf(QUOTE); quote >= 0; quote = text.indexOf(QUOTE, quote + 1)) {
    at += text.copy(target, at, from, quote + 1);
    from = quote;
  }
  at += text.copy(target, at, from);
  target[at] = QUOTE;
  return at + 1;
}

/** Writes lines straight into a buffer. The leading cells that a line shares with the one before are copied from it. */
export class CsvWriter {
  private previous: readonly Cell[] = [];
  private previousStart = 0;
  /** Where each cell of the line before ended, from the start of that line. */
  private readonly ends: number[] = [];

  /** Gives the end of the line. At a `start` other than 0, the line before must still be in `target`. */
  write(cells: readonly Cell[], target: Buffer, start: number): number {
    const { previous, ends } = this;
    let index = 0;
    while (start > 0 && index < cells.length - 1 && index < previous.length - 1 && cells[index] === previous[index])
      index++;
    let at = index > 0 ? start + (ends[index - 1] as number) : start;
    if (index > 0) target.copyWithin(start, this.previousStart, this.previousStart + at - start);
    for (; index < cells.length; index++) {
      const cell = cells[index] as Cell;
      at =
        typeof cell === 'object'
          ? writeBytes(cell, target, at)
          : writeText(typeof cell === 'string' ? cell : String(cell), target, at);
      target[at++] = COMMA;
      ends[index] = at - start;
    }
    target[at - 1] = 10;
    this.previous = cells;
    this.previousStart = start;
    return at;
  }
}
