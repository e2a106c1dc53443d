import { COMPANY_FORMS, ORGANISATION_HEADS, SUFFIXES } from './cues.js';
import type { Named } from './entity.js';
import { Is } from './lexicon.js';
import { type Token, tokenise } from './tokens.js';

/** Tokens from `from` up to, but not including, `to`. */
export interface Span {
  from: number;
  to: number;
}

const NONE: Token = {
  text: '',
  key: '',
  capitalised: false,
  capitals: false,
  bits: 0,
  start: 0,
  end: 0,
  opensSentence: true,
};

export const isInitial = ({ text }: Token): boolean => /^(?:\p{Lu}\.)+$/u.test(text);

/** One text, and what has been found in it so far. */
export class Reading {
  readonly tokens: Token[];
  /** What a name, or a short form of one, has been found to mean in this text. */
  readonly known = new Map<string, Named>();
  private readonly taken: (Named | undefined)[];
  private lowerCase?: Set<string>;

  constructor(readonly text: string) {
    this.tokens = tokenise(text);
    this.taken = new Array(this.tokens.length);
  }

  at(index: number): Token {
    return this.tokens[index] ?? NONE;
  }

  has(index: number, bits: number): boolean {
    return (this.at(index).bits & bits) !== 0;
  }

  nameAt(index: number): Named | undefined {
    return this.taken[index];
  }

  /** A capitalised word that is in no name yet. */
  isFree(index: number): boolean {
    return this.at(index).capitalised && !this.taken[index];
  }

  /** No dictionary has it, and the text never writes it in lower case. */
  isStrange(index: number): boolean {
    this.lowerCase ??= new Set(this.tokens.filter((token) => !token.capitalised).map((token) => token.text));
    const { key, text } = this.at(index);
    return (
      !this.has(index, Is.Common | Is.Rare | Is.Grammar | Is.Demonym) &&
      !this.lowerCase.has(key) &&
      /^\D{2,}$/.test(text)
    );
  }

  /** Whether a word in lower case stands beside the span, as none does in a menu or a heading. */
  isInProse({ from, to }: Span): boolean {
    return /^\p{Ll}/u.test(this.at(from - 1).text) || /^[\p{Ll},'’]/u.test(this.at(to).text);
  }

  keyOf(from: number, to: number): string {
    let { key } = this.at(from);
    for (let index = from + 1; index < to; index++) if (this.at(index).text !== '&') key += ` ${this.at(index).key}`;
    return key;
  }

  take({ from, to }: Span, named: Named): void {
    this.taken.fill(named, from, to);
    const learn = (key: string) => this.known.has(key) || this.known.set(key, named);
    learn(this.keyOf(from, to));
    if (to - from === 1) return;
    if (named.kind === 'person') {
      learn(this.at(SUFFIXES.has(this.at(to - 1).key) ? to - 2 : to - 1).key);
      if (!this.has(from, Is.Common) && !isInitial(this.at(from))) learn(this.at(from).key);
    } else if (named.kind === 'organisation') {
      const last = this.at(to - 1).key;
      const words = this.tokens.slice(from, to).filter((token) => token.capitalised);
      if (words.length > 2 || this.at(to).text === '(') learn(words.map(({ key }) => key[0]).join(''));
      if (COMPANY_FORMS.has(last)) learn(this.keyOf(from, this.at(to - 2).text === ',' ? to - 2 : to - 1));
      if (this.has(from, Is.Place | Is.GivenName | Is.Demonym)) {
        // The `Yankees` of `New York Yankees`.
        if (last.endsWith('s') && !ORGANISATION_HEADS.has(last) && this.has(to - 1, Is.Organisation)) learn(last);
      } else if (COMPANY_FORMS.has(last) || this.isStrange(from)) learn(this.at(from).key);
    }
  }
}
