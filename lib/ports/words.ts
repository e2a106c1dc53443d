// Both hosts index the output of `fold` with the simplest tokeniser that they have, so that they find the same things.

/** Scripts that do not put spaces between words. Each character is a word, and a query for several is a phrase. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30fc`;
const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, 'gu');
/** Latin, Greek and Cyrillic accents; Hebrew and Arabic vowel points; soft hyphens, joiners and variation selectors. */
const IGNORED =
  /[\u0300-\u036f]|[\u0591-\u05bd]|[\u05c1\u05c2]|[\u064b-\u065f]|[\ufe00-\ufe0f]|\u0640|\u00ad|\u200c|\u200d/g;
const UNDECOMPOSABLE: Record<string, string> = {
  ß: 'ss',
  ς: 'σ',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ħ: 'h',
  ı: 'i',
  æ: 'ae',
  œ: 'oe',
};

const foldRun = (run: string): string =>
  run
    .replace(/[^\p{L}\p{N}\p{M}\u00ad\u200c]/gu, ' ')
    .normalize('NFKD')
    .toLowerCase()
    .replace(IGNORED, '')
    .normalize('NFC')
    .replace(/[ßςøłđħıæœ]/g, (letter) => UNDECOMPOSABLE[letter] as string)
    .replace(/[^\p{L}\p{N}\p{M}]/gu, ' ')
    .replace(UNSPACED_CHARACTER, ' $& ');

const folded = new Map<string, string>();

function foldCached(run: string): string {
  if (run.length > 12) return foldRun(run);
  let result = folded.get(run);
  if (result === undefined) {
    if (folded.size >= 50_000) folded.clear();
    result = foldRun(run);
    folded.set(run, result);
  }
  return result;
}

/**
 * Folds case and accents outside ASCII. In the result, a word is a run of characters that are ASCII letters, ASCII
 * digits or not ASCII; what is left to the engine is to split there and to lower-case ASCII.
 */
export const fold = (text: string): string => text.replace(/[^\0-\x7f]+/g, foldCached);

/** Lone accented letters and punctuation marks, by their two or three bytes. */
const foldedCharacters = new Map<number, Buffer>();

function foldedBytes(text: Buffer, start: number, end: number): Buffer {
  const key = end - start <= 3 ? text.readUIntBE(start, end - start) : 0;
  let bytes = foldedCharacters.get(key);
  bytes ??= Buffer.from(foldCached(text.toString('utf8', start, end)));
  if (key !== 0) foldedCharacters.set(key, bytes);
  return bytes;
}

/** `fold` for UTF-8, which spares a long text being decoded and encoded again. */
export function foldUtf8(text: Buffer): Buffer {
  let output = Buffer.allocUnsafe(text.length + 64);
  let length = 0;
  for (let at = 0; at < text.length; ) {
    while (at < text.length && (text[at] as number) < 128) output[length++] = text[at++] as number;
    const start = at;
    while (at < text.length && (text[at] as number) >= 128) at++;
    if (at === start) break;
    const run = foldedBytes(text, start, at);
    const needed = length + run.length + text.length - at;
    if (needed > output.length) output = Buffer.concat([output.subarray(0, length)], 2 * needed);
    for (let index = 0; index < run.length; index++) output[length++] = run[index] as number;
  }
  return output.subarray(0, length);
}

export const wordsOf = (text: string): string[] =>
  fold(text)
    .toLowerCase()
    .match(/[a-z\d\x80-\uffff]+/g) ?? [];

/** Finds the stretches of an unfolded text that give words. */
export const wordPattern = (): RegExp =>
  new RegExp(
    String.raw`[a-zA-Z\d]+(?![^\0-\x7f])(?![a-zA-Z\d])|[${UNSPACED}][\u3099\u309a]?|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}\u00ad\u200c])+`,
    'gu',
  );
