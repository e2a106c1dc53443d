import { StringDecoder } from 'node:string_decoder';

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

/** Ends a quoted cell byte by byte, which is faster where quotes are as common as in markup. */
function writeRest(text: Buffer, from: number, target: Buffer, start: number): number {
  let at = start;
  for (let index = from, { length } = text; index < length; index++) {
    const byte = text[index] as number;
    target[at++] = byte;
    if (byte === QUOTE) target[at++] = byte;
  }
  target[at] = QUOTE;
  return at + 1;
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
    const quotes = at - start - from;
    if (quotes > 32 + from / 100) {
      target[at] = QUOTE;
      return writeRest(text, from + 1, target, at + 1);
    }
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

/** A spreadsheet's cell holds 32,767 characters, and Excel spills the rest into new rows. */
const SPREADSHEET_CELL = 32_000;
export const SPREADSHEET_ROWS = 1_048_575;

/** A line for a spreadsheet program: text that it would take for a formula gets an apostrophe, and long text is cut. */
export function spreadsheetLine(cells: readonly Cell[]): string {
  const quoted = cells.map((cell) => {
    const whole = cell.toString();
    if (typeof cell === 'number' || /^-?\d+(?:\.\d+)?$/.test(whole)) return whole;
    const text = whole.length > SPREADSHEET_CELL ? `${whole.slice(0, SPREADSHEET_CELL).toWellFormed()}…` : whole;
    // Where the list separator is a semicolon or a tab, a cell may begin after one, or after a line break.
    return `"${text.replace(/(?<=^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g, "'").replaceAll('"', '""')}"`;
  });
  return `${quoted.join(',')}\r\n`;
}

/** Parses the whole lines at the start of a text into `rows`, and gives where they end. */
function parseLines(text: string, rows: string[][]): number {
  const bareEnd = /[,\n]/g;
  let row: string[] = [];
  let done = 0;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) === QUOTE) {
      let end = text.indexOf('"', at + 1);
      while (end >= 0 && text.charCodeAt(end + 1) === QUOTE) end = text.indexOf('"', end + 2);
      if (end < 0) break;
      row.push(text.slice(at + 1, end).replaceAll('""', '"'));
      at = end + 1;
    } else {
      bareEnd.lastIndex = at;
      if (!bareEnd.test(text)) break;
      row.push(text.slice(at, bareEnd.lastIndex - 1));
      at = bareEnd.lastIndex - 1;
    }
    if (text.charCodeAt(at) !== 10) continue;
    rows.push(row);
    row = [];
    done = at + 1;
  }
  return done;
}

/** Reads back, in batches, what this file's writers wrote. It is not for users' files, which come in many dialects. */
export async function* ownCsvRows(bytes: AsyncIterable<Buffer>): AsyncGenerator<string[][]> {
  const decoder = new StringDecoder();
  let text = '';
  let unfinished = 0;
  for await (const chunk of bytes) {
    text += decoder.write(chunk);
    // A long row is tried again only once it has doubled.
    if (text.length < unfinished * 2) continue;
    const rows: string[][] = [];
    text = text.slice(parseLines(text, rows));
    unfinished = text.length;
    yield rows;
  }
  const rows: string[][] = [];
  parseLines(text, rows);
  yield rows;
}
