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
