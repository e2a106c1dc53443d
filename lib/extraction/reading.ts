import type { Body } from '../formats/bytes.js';
import { CorruptData } from '../formats/streams.js';

/** The longest that one document, with all that is attached to it, is read. */
export const TIME_LIMIT = 60_000;

/** Stops a reader that has nothing wrong with it. */
export class Enough extends Error {}

export const encrypted = (): CorruptData => new CorruptData('it is encrypted');

/** A format's reader. False if the content proves not to be its own. */
export type Reader = (body: Body, reading: Reading) => Promise<boolean>;

/** The text of one document as it is gathered, and the bounds on gathering it. */
export class Reading {
  title?: string;
  /** Why some of the text is missing. */
  cut?: string;
  private readonly deadline: number;
  private readonly parts: string[] = [];
  private length = 0;
  private pending = '';

  constructor(
    private readonly textLimit: number,
    /** Reads a document that lies inside this one, whatever its format. */
    readonly attach: (bytes: Buffer, name: string, type?: string) => Promise<void>,
    private readonly timeLimit = TIME_LIMIT,
  ) {
    this.deadline = performance.now() + timeLimit;
  }

  /** The first that is given stands, so that an attachment's never replaces its message's. */
  entitle(title: string | undefined): void {
    this.title ??= title === undefined ? undefined : oneLine(title.slice(0, 2000)).trim();
  }

  /** Adds text that may begin or end within a word. Throws `Enough` just past the limit, so that the cut shows. */
  add(text: string): void {
    for (let at = 0; at < text.length; at += 65_536) {
      this.pending += text.slice(at, at + 65_536);
      if (this.pending.length < 65_536) return;
      this.settle();
      if (this.length > this.textLimit + 1) throw new Enough();
      this.timeLeft();
    }
  }

  addWords(text: string | undefined): void {
    if (text) this.add(`${text} `);
  }

  /** In milliseconds. Throws `Enough` when there is none. */
  timeLeft(): number {
    const left = Math.ceil(this.deadline - performance.now());
    return left > 0 ? left : this.outOfTime();
  }

  outOfTime(): never {
    return this.stop(`reading it was stopped after ${this.timeLimit / 1000} seconds`);
  }

  stop(cause: string): never {
    this.cut = cause;
    throw new Enough();
  }

  text(): string {
    this.settle();
    return this.parts.join('').trimEnd().toWellFormed();
  }

  private settle(): void {
    const line = oneLine(this.pending);
    const part = this.parts.at(-1)?.endsWith(' ') === false ? line : line.trimStart();
    this.pending = '';
    this.length += part.length;
    if (part) this.parts.push(part);
  }
}

/** Soft hyphens, and the mark that PDFium leaves for a hyphen at the end of a line, are no part of a word. */
const oneLine = (text: string) =>
  text.replace(/[\xad\ufffe]/g, '').replace(/[\s\0-\x1f\x7f-\x9f]{2,}|[^\S ]|[\0-\x1f\x7f-\x9f]/g, ' ');
