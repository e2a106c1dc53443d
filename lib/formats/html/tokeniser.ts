import { decodeHTMLAttribute } from 'entities/decode';
import { findTag, hashStep, spells, type Tag, tagNamed, UNKNOWN_TAG } from './tags.js';

const BANG = 33;
const QUOTE = 34;
const APOSTROPHE = 39;
const DASH = 45;
const SLASH = 47;
const LESS = 60;
const EQUALS = 61;
const GREATER = 62;
const QUESTION = 63;

// What a byte can end, as bits.
const SPACE = 1;
const ENDS_VALUE = 2;
const ENDS_TAG_NAME = 4;
const ENDS_ATTRIBUTE_NAME = 8;

export const Token = {
  End: 0,
  /** Text in which character references count. */
  Text: 1,
  /** Text to be taken as it is: the content of `tag` (script, style and the like), or a CDATA section. */
  RawText: 2,
  StartTag: 3,
  EndTag: 4,
  /** A comment, a doctype or a processing instruction. */
  Comment: 5,
} as const;
export type Token = (typeof Token)[keyof typeof Token];

const CLASSES = new Uint8Array(256);
for (const byte of Buffer.from(' \t\n\f\r')) CLASSES[byte] = SPACE | ENDS_VALUE | ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME;
CLASSES[GREATER] = ENDS_VALUE | ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME;
CLASSES[SLASH] = ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME;
CLASSES[EQUALS] = ENDS_ATTRIBUTE_NAME;

const isLetter = (byte: number): boolean => ((byte | 32) - 97) >>> 0 < 26;

const [SVG, MATH, P, BR] = ['svg', 'math', 'p', 'br'].map(tagNamed);
const HOLDS_HTML = new Set(['foreignobject', 'desc', 'title', 'mi', 'mo', 'mn', 'ms', 'mtext'].map(tagNamed));

/**
 * Splits HTML in any ASCII-compatible encoding into tokens by the WHATWG tokeniser's rules, with scripting off.
 * A token is a span of the bytes, and nothing is decoded until it is asked for. No tree is built: of the tree
 * builder's state it keeps only whether it is within SVG or MathML, where no element has raw text.
 */
export class Tokeniser {
  /** The span of the current token. */
  start = 0;
  end = 0;
  /** The current tag; for text, the element that made it raw text or RCDATA. */
  tag: Tag = UNKNOWN_TAG;
  /** Tells apart the tags that the table does not know. */
  nameHash = 0;
  selfClosing = false;
  /** Whether the current tag was met within SVG or MathML, and whether it opens an element of theirs. */
  wasForeign = false;
  isForeignTag = false;
  attributeCount = 0;

  private readonly words: DataView;
  private nameEnd = 0;
  /** Four offsets for each attribute: where its name and its value start and end. */
  private spans = new Int32Array(64);
  private rawElement: Tag | undefined;
  /** The open `svg` and `math` elements, and those within them that hold HTML again. */
  private readonly foreign: Tag[] = [];
  private isForeign = false;

  constructor(readonly bytes: Buffer) {
    this.words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Some of the bytes, one character each. By default the current token. */
  written(start = this.start, end = this.end): string {
    return this.bytes.toString('latin1', start, end);
  }

  /** Whether the current token lies within SVG or MathML. */
  get inForeignContent(): boolean {
    return this.foreign.length > 0;
  }

  next(): Token {
    const { bytes } = this;
    const start = this.end;
    this.start = start;
    if (this.rawElement) {
      const element = this.rawElement;
      this.rawElement = undefined;
      this.end = this.endOfRawText(element);
      if (this.end > start) return element.content === 'rcdata' ? Token.Text : Token.RawText;
    }
    if (start >= bytes.length) return Token.End;
    if (bytes[start] === LESS) {
      const second = bytes[start + 1] ?? 0;
      if (isLetter(second)) return this.readTag(start + 1) ? this.enterElement() : Token.End;
      if (second === SLASH && start + 2 < bytes.length) {
        if (!isLetter(bytes[start + 2] ?? 0)) return this.commentFrom(start + 2);
        return this.readTag(start + 2) ? this.leaveElement() : Token.End;
      }
      if (second === BANG) return this.readDeclaration();
      if (second === QUESTION) return this.commentFrom(start + 2);
    }
    this.end = this.find(LESS, start + 1);
    this.tag = UNKNOWN_TAG;
    return Token.Text;
  }

  /** The current tag's name in lower case, known to the table of tags or not. */
  get name(): string {
    return (
      this.tag.name ||
      this.written(this.start + (this.bytes[this.start + 1] === SLASH ? 2 : 1), this.nameEnd).toLowerCase()
    );
  }

  /** The index of the current tag's first attribute of this lower-case name, or -1. */
  findAttribute(name: string): number {
    const { spans } = this;
    for (let index = 0; index < this.attributeCount; index++) {
      const start = spans[index * 4] as number;
      if ((spans[index * 4 + 1] as number) - start === name.length && spells(this.bytes, start, name)) return index;
    }
    return -1;
  }

  /** Where an attribute's name and value start and end. A value's span lies inside its quotes. */
  attributeSpans(index: number): [nameStart: number, nameEnd: number, valueStart: number, valueEnd: number] {
    return [...this.spans.subarray(index * 4, index * 4 + 4)] as [number, number, number, number];
  }

  attributeName(index: number): string {
    return this.written(this.spans[index * 4], this.spans[index * 4 + 1]).toLowerCase();
  }

  /** An attribute's value, read as UTF-8, with its character references decoded. */
  attributeValue(index: number): string {
    const start = this.spans[index * 4 + 2];
    const end = this.spans[index * 4 + 3];
    const value = this.bytes.toString(undefined, start, end);
    if (!/[\0\r&]/.test(value)) return value;
    if (!/[\0\r]|&(?!amp;)/.test(value)) return value.replaceAll('&amp;', '&');
    return decodeHTMLAttribute(value.replace(/\r\n?/g, '\n').replaceAll('\0', '\ufffd'));
  }

  attribute(name: string): string | undefined {
    const index = this.findAttribute(name);
    return index < 0 ? undefined : this.attributeValue(index);
  }

  /**
   * The next offset of a byte, or the end. Most are near, and are found four bytes at a time; calling the native
   * search costs as much as a hundred bytes of that.
   */
  private find(byte: number, from: number): number {
    const { bytes, words } = this;
    const pattern = Math.imul(byte, 0x01010101);
    const near = Math.min(from + 160, bytes.length - 3);
    let at = from;
    for (; at < near; at += 4) {
      const word = words.getInt32(at, true) ^ pattern;
      const zeros = (word - 0x01010101) & ~word & 0x80808080;
      if (zeros !== 0) return at + ((31 - Math.clz32(zeros & (~zeros + 1))) >> 3);
    }
    const index = bytes.indexOf(byte, at);
    return index < 0 ? bytes.length : index;
  }

  /** False if the input ends within the tag, which drops it. */
  private readTag(nameStart: number): boolean {
    const { bytes } = this;
    const length = bytes.length;
    const classes = CLASSES;
    let at = nameStart;
    let hash = 0;
    for (; at < length && !((classes[bytes[at] as number] as number) & ENDS_TAG_NAME); at++)
      hash = hashStep(hash, bytes[at] as number);
    this.tag = findTag(bytes, nameStart, at, hash);
    this.nameHash = hash;
    this.nameEnd = at;
    let count = 0;
    let slashAt = -1;
    while (at < length) {
      const byte = bytes[at] as number;
      if (byte === GREATER) {
        this.selfClosing = slashAt === at - 1;
        this.attributeCount = count;
        this.end = at + 1;
        return true;
      }
      if ((classes[byte] as number) & ENDS_TAG_NAME) {
        if (byte === SLASH) slashAt = at;
        at++;
        continue;
      }
      const start = at++;
      while (at < length && !((classes[bytes[at] as number] as number) & ENDS_ATTRIBUTE_NAME)) at++;
      const nameEnd = at;
      let valueStart = at;
      let valueEnd = at;
      while (at < length && (classes[bytes[at] as number] as number) & SPACE) at++;
      if (at < length && bytes[at] === EQUALS) {
        at++;
        while (at < length && (classes[bytes[at] as number] as number) & SPACE) at++;
        const opening = at < length ? bytes[at] : 0;
        if (opening === QUOTE || opening === APOSTROPHE) {
          valueStart = at + 1;
          valueEnd = this.find(opening, valueStart);
          at = valueEnd + 1;
        } else {
          valueStart = at;
          while (at < length && !((classes[bytes[at] as number] as number) & ENDS_VALUE)) at++;
          valueEnd = at;
        }
      }
      if (count * 4 === this.spans.length) this.growSpans();
      const { spans } = this;
      spans[count * 4] = start;
      spans[count * 4 + 1] = nameEnd;
      spans[count * 4 + 2] = valueStart;
      spans[count * 4 + 3] = valueEnd;
      count++;
    }
    this.end = length;
    return false;
  }

  private growSpans(): void {
    const larger = new Int32Array(this.spans.length * 2);
    larger.set(this.spans);
    this.spans = larger;
  }

  private enterElement(): Token {
    const { tag } = this;
    if (this.isForeign && tag.leavesForeign) this.closeForeignElements();
    this.wasForeign = this.isForeign;
    this.isForeignTag = this.isForeign || tag === SVG || tag === MATH;
    if (tag === SVG || tag === MATH || (this.isForeign && HOLDS_HTML.has(tag))) {
      if (!this.selfClosing) this.keepForeign(this.foreign.push(tag));
    } else if (!this.isForeign && tag.content !== 'markup') {
      this.rawElement = tag;
    }
    return Token.StartTag;
  }

  private leaveElement(): Token {
    const { tag, foreign } = this;
    this.wasForeign = this.isForeign;
    if (foreign.length > 0) {
      const open = foreign.length > 512 ? -1 : foreign.lastIndexOf(tag);
      if (open >= 0) this.keepForeign(open);
      // The end of an HTML element round an unclosed `svg` closes that too.
      else if (this.isForeign && (tag === P || tag === BR || tag.leavesForeign || tag.separates))
        this.closeForeignElements();
    }
    return Token.EndTag;
  }

  private closeForeignElements(): void {
    this.keepForeign(this.foreign.findLastIndex((tag) => HOLDS_HTML.has(tag)) + 1);
  }

  private keepForeign(depth: number): void {
    this.foreign.length = depth;
    const innermost = this.foreign[depth - 1];
    this.isForeign = innermost === SVG || innermost === MATH;
  }

  private commentFrom(from: number): Token {
    this.end = Math.min(this.find(GREATER, from) + 1, this.bytes.length);
    return Token.Comment;
  }

  private readDeclaration(): Token {
    const { bytes, start } = this;
    if (this.isForeign && this.written(start + 2, start + 9) === '[CDATA[') {
      const close = bytes.indexOf(']]>', start + 9);
      this.end = close < 0 ? bytes.length : close + 3;
      this.tag = UNKNOWN_TAG;
      return Token.RawText;
    }
    if (!spells(bytes, start + 2, '--')) return this.commentFrom(start + 2);
    // `-->` may share its dashes with the opening, as in `<!-->`; `--!>` may not.
    for (let at = this.find(GREATER, start + 4); at < bytes.length; at = this.find(GREATER, at + 1)) {
      const last = bytes[at - 1] === BANG && at >= start + 7 ? at - 2 : at - 1;
      if (bytes[last] === DASH && bytes[last - 1] === DASH) return this.commentFrom(at);
    }
    return this.commentFrom(bytes.length);
  }

  private namesElement(at: number, name: string): boolean {
    return (
      spells(this.bytes, at, name) && ((CLASSES[this.bytes[at + name.length] ?? 0] as number) & ENDS_TAG_NAME) !== 0
    );
  }

  private endOfRawText({ name, content }: Tag): number {
    const { bytes } = this;
    if (content === 'plaintext') return bytes.length;
    // In a script, `<!--` then `<script` hides the next `</script`, until `-->`.
    let escapeEnd = -1;
    let hidden = false;
    for (let at = this.find(LESS, this.start); at < bytes.length; at = this.find(LESS, at + 1)) {
      const second = bytes[at + 1];
      const escaped = at < escapeEnd;
      hidden &&= escaped;
      if (second === SLASH) {
        if (!this.namesElement(at + 2, name)) continue;
        if (!hidden) return at;
        hidden = false;
      } else if (escaped) {
        hidden ||= this.namesElement(at + 1, name);
      } else if (second === BANG && content === 'script' && spells(bytes, at + 2, '--')) {
        escapeEnd = this.endOfEscape(at + 2);
      }
    }
    return bytes.length;
  }

  private knownEscapeEnd = -1;

  /** Remembered, since many scripts that open a comment and never close it would each search the whole page. */
  private endOfEscape(from: number): number {
    if (this.knownEscapeEnd < from) {
      const index = this.bytes.indexOf('-->', from);
      this.knownEscapeEnd = index < 0 ? this.bytes.length : index;
    }
    return this.knownEscapeEnd;
  }
}
