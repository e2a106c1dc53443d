import { fold } from '../../ports/words.js';
import { MINED_LIMIT } from '../limits.js';

/** The distinct words of a text, as hashes that are never 0, and how often each occurs. A model holds no words. */
export interface Terms {
  hashes: Int32Array;
  counts: Int32Array;
}

/** For ASCII: a letter in lower case, one code for all digits, and 0 for what ends a word. */
const FOLDED = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[a-z]/i.test(character) ? code | 32 : /\d/.test(character) ? 48 : 0;
});

const SEED = 0x811c9dc5 | 0;
/** More than twice the distinct words that a mined text can have. */
const SLOT_BITS = 18;
const slots = new Int32Array(1 << SLOT_BITS);
const hashes = new Int32Array(MINED_LIMIT);
const counts = new Int32Array(MINED_LIMIT);
const used = new Int32Array(MINED_LIMIT);

/** The first slot to try in a table of 2 ** `bits` slots. */
export const slotOf = (hash: number, bits: number): number => Math.imul(hash, 0x9e3779b1) >>> (32 - bits);

/** The result is valid only until the next call. */
export function termsOf(whole: string): Terms {
  const text = fold(whole.slice(0, MINED_LIMIT));
  let size = 0;
  let hash = SEED;
  for (let at = 0; at <= text.length && size < MINED_LIMIT; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    const folded = code < 128 ? (FOLDED[code] as number) : code;
    if (folded !== 0) hash = Math.imul(hash ^ folded, 0x01000193);
    else if (hash !== SEED) {
      hash ||= 1;
      let slot = slotOf(hash, SLOT_BITS);
      while (slots[slot] !== 0 && hashes[(slots[slot] as number) - 1] !== hash) slot = (slot + 1) & (slots.length - 1);
      if (slots[slot] === 0) {
        hashes[size] = hash;
        counts[size] = 1;
        used[size] = slot;
        slots[slot] = ++size;
      } else (counts[(slots[slot] as number) - 1] as number)++;
      hash = SEED;
    }
  }
  for (let index = 0; index < size; index++) slots[used[index] as number] = 0;
  return { hashes: hashes.subarray(0, size), counts: counts.subarray(0, size) };
}
