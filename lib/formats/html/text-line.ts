import { decodeHTML } from 'entities/decode';

/** By a hash of the reference as written, which saves making a string of each. */
const references = new Map<number, { written: Buffer; decoded: Buffer }>();

function decodeReference(input: Buffer, start: number, end: number): Buffer {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (hash * 31 + (input[at] as number)) & 0xffffff;
  const known = references.get(hash);
  let same = 0;
  while (known && same < known.written.length && known.written[same] === input[start + same]) same++;
  if (known && same === known.written.length && same === end - start) return known.decoded;
  const decoded = Buffer.from(decodeHTML(input.toString('latin1', start, end)));
  if (references.size >= 10_000) references.clear();
  if (end - start <= 32) references.set(hash, { written: Buffer.from(input.subarray(start, end)), decoded });
  return decoded;
}

const isReferenceByte = (byte: number): boolean =>
  ((byte | 32) - 97) >>> 0 < 26 || (byte - 48) >>> 0 < 10 || byte === 35;

/** What each byte is copied as; 0 for NUL, `&` and the first byte of a no-break space. */
const COPIES = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte === 0 || byte === 38 || byte === 0xc2 ? 0 : Math.max(byte, 32),
);

/** Gathers UTF-8 text on one line: each run of white space, no-break spaces included, becomes one space. */
export class TextLine {
  length = 0;
  private bytes = Buffer.allocUnsafeSlow(1 << 16);

  clear(): void {
    this.length = 0;
  }

  separate(): void {
    if (this.length > 0 && this.bytes[this.length - 1] !== 32) this.bytes[this.length++] = 32;
  }

  append(input: Buffer, start: number, end: number, decodeReferences = false): void {
    // Most texts are only the indentation between two tags.
    let first = start;
    while (first < end && ((input[first] as number) - 1) >>> 0 < 32) first++;
    if (first > start) this.separate();
    if (first === end) return;
    // A reference decodes to at most twice its length.
    const needed = this.length + (decodeReferences ? 2 : 1) * (end - start) + 1;
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.bytes.subarray(0, this.length)], needed * 2);
    for (let at = this.appendPlain(input, first, end); at < end; at = this.appendPlain(input, at, end)) {
      const byte = input[at++] as number;
      if (byte === 0xc2 && input[at] === 0xa0) {
        this.separate();
        at++;
      } else if (byte === 38 && decodeReferences) {
        const from = at - 1;
        while (at < end && isReferenceByte(input[at] as number)) at++;
        if (at < end && input[at] === 59) at++;
        const decoded = decodeReference(input, from, at);
        this.append(decoded, 0, decoded.length);
      } else if (byte !== 0) {
        this.bytes[this.length++] = byte;
      }
    }
  }

  /** Copies up to the next byte that needs a closer look. It has no branch on spaces, which come at random. */
  private appendPlain(input: Buffer, start: number, end: number): number {
    const { bytes } = this;
    const copies = COPIES;
    let length = this.length;
    let spaced = length === 0 || bytes[length - 1] === 32 ? 1 : 0;
    let at = start;
    for (; at < end; at++) {
      const copy = copies[input[at] as number] as number;
      if (copy === 0) break;
      const isSpace = (copy - 33) >>> 31;
      bytes[length] = copy;
      length += 1 - (isSpace & spaced);
      spaced = isSpace;
    }
    this.length = length;
    return at;
  }

  /** The text between two earlier values of `length`, trimmed. */
  slice(from = 0, to = this.length): string {
    const start = from < to && this.bytes[from] === 32 ? from + 1 : from;
    const end = start < to && this.bytes[to - 1] === 32 ? to - 1 : to;
    return start < end ? this.bytes.toString(undefined, start, end) : '';
  }

  /** A copy of all the text, trimmed. */
  toBuffer(): Buffer {
    return Buffer.from(this.bytes.subarray(0, this.bytes[this.length - 1] === 32 ? this.length - 1 : this.length));
  }
}
