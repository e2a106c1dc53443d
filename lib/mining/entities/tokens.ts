import { LRUCache } from 'lru-cache';
import { keyOf } from '../sorted-table.js';
import { ABBREVIATIONS, NOT_NAMES } from './cues.js';
import { bitsOf, Is } from './lexicon.js';

export interface Word {
  text: string;
  key: string;
  capitalised: boolean;
  /** Two or more letters, all capitals. */
  capitals: boolean;
  /** What the lexicon knows of it, if it is capitalised. */
  bits: number;
}

export interface Token extends Word {
  start: number;
  end: number;
  /** Its capital may be only that of a sentence. */
  opensSentence: boolean;
}

// Initials, a word without its possessive ending, or one other character. Every part is bounded, so no text is slow.
const TOKEN =
  /(?:\p{Lu}\.){1,5}(?!\p{L})|[\p{L}\d][\p{L}\p{M}\d]{0,40}(?:(?:[&]|[./](?=\p{Ll})|[@_]|(?<=\.\p{Ll}{2,4})\/|-(?=\p{Lu})|(?<=\b(?:[ae]l|\p{Lu}\p{Ll}{1,4}))-(?=\p{Ll}{2,4}\b)|['’](?![sS]\b|ll\b|ve\b|re\b|[dmt]\b))[\p{L}\p{M}\d]{1,40}){0,3}|['’][sS]\b|\S/gu;
const BEFORE_SENTENCE = /^[.!?:"“‘`|•·_—–([]$/;

const words = new LRUCache<string, Word>({ max: 50_000 });

function bitsOfWord(key: string): number {
  if (NOT_NAMES.has(key)) return Is.Grammar;
  const parts = key.split(' ');
  const bits = bitsOf(key);
  if (bits || parts.length === 1) return bits;
  // `Jean-Paul` is a given name, and `Anglo-French` a demonym.
  const each = parts.map(bitsOf);
  return each.reduce((all, part) => all & part) | ((each.at(-1) as number) & Is.Demonym);
}

function wordOf(text: string): Word {
  const first = text.charCodeAt(0);
  if (first < 65 || (first > 96 && first < 128 && text[2] !== '-'))
    return { text, key: text, capitalised: false, capitals: false, bits: 0 };
  let word = words.get(text);
  if (!word) {
    const capitalised = /^(?:[ae]l-)?\p{Lu}(?!.*(?:[@/_]|\.\p{Ll}))/u.test(text);
    // A part of a string keeps the whole alive, so the cache gets a copy.
    const copy = structuredClone(text);
    const key = capitalised ? keyOf(copy) : copy;
    const capitals = capitalised && /^\P{Ll}*\p{Lu}\P{Ll}*\p{Lu}\P{Ll}*$/u.test(text);
    word = { text: copy, key, capitalised, capitals, bits: capitalised ? bitsOfWord(key) : 0 };
    words.set(copy, word);
  }
  return word;
}

export function tokenise(text: string): Token[] {
  const tokens: Token[] = [];
  let opensSentence = true;
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const { key, capitalised, capitals, bits } = wordOf(match[0]);
    if (capitalised && text[TOKEN.lastIndex] === '.' && ABBREVIATIONS.has(key)) TOKEN.lastIndex++;
    tokens.push({
      text: match[0],
      key,
      capitalised,
      capitals,
      bits,
      start: match.index,
      end: TOKEN.lastIndex,
      opensSentence,
    });
    opensSentence = match[0].length === 1 && BEFORE_SENTENCE.test(match[0]);
  }
  return tokens;
}
