// The layout of languages.bin, which the build packs from the n-gram scores of the eld package.
// An n-gram is up to four bytes of a word's UTF-8 and two flags: whether it opens the word, and whether it closes it.

export const SLOTS = 1 << 18;
export const OPENS = 1;
export const CLOSES = 2;

export interface LanguageTable {
  /** For each slot, side by side: the n-gram's bytes, or 0 if it is free; and the offset of its scores times 4, plus its flags. */
  slots: Int32Array;
  /** Sixty two-letter codes; then for each n-gram a count, and that many pairs of language and score. */
  scores: Uint8Array;
}

export const LANGUAGE_COUNT = 60;

export function viewTable(bytes: Uint8Array): LanguageTable {
  return {
    slots: new Int32Array(bytes.buffer, bytes.byteOffset, SLOTS * 2),
    scores: bytes.subarray(SLOTS * 8),
  };
}

/** The slot that holds an n-gram, or else the free one where it belongs. */
export function slotOf({ slots }: LanguageTable, gram: number, flags: number): number {
  let slot = Math.imul(gram ^ flags, 0x9e3779b1) >>> 14;
  while (slots[2 * slot] !== 0 && (slots[2 * slot] !== gram || ((slots[2 * slot + 1] as number) & 3) !== flags))
    slot = (slot + 1) % SLOTS;
  return slot;
}
