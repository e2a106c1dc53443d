import { readFileSync } from 'node:fs';
import { builtFile } from '../assets.js';
import { CLOSES, LANGUAGE_COUNT, type LanguageTable, OPENS, SLOTS, slotOf, viewTable } from './language-table.js';

let loaded: LanguageTable | undefined;

/** eld stores each score less this much. */
const SCORE_FLOOR = 53;
const SAMPLE_LENGTH = 120;

/** Three stretches from the middle of a long text: its ends are mostly menus, which are often in English. */
function sampleOf(text: string | Buffer): string {
  if (text.length <= 3 * SAMPLE_LENGTH) return text.toString();
  const starts = [0.3, 0.45, 0.6].map((place) => Math.floor((text.length - SAMPLE_LENGTH) * place));
  return starts
    .map((start) =>
      typeof text === 'string'
        ? text.slice(start, start + SAMPLE_LENGTH)
        : text.toString('utf8', start, start + SAMPLE_LENGTH),
    )
    .join(' ');
}

const totals = new Int32Array(LANGUAGE_COUNT);
/** An n-gram counts once in a text. Its slot is marked by a bit. */
const seen = new Int32Array(SLOTS / 32);

function addScores(table: LanguageTable, words: Buffer, start: number, end: number, flags: number): void {
  let gram = 0;
  for (let at = start; at < end; at++) gram = (gram << 8) | (words[at] as number);
  const slot = slotOf(table, gram, flags);
  if (table.slots[2 * slot] === 0 || (seen[slot >> 5] as number) & (1 << slot)) return;
  (seen[slot >> 5] as number) |= 1 << slot;
  const { scores } = table;
  const first = ((table.slots[2 * slot + 1] as number) >> 2) + 1;
  for (let at = first, stop = first + 2 * (scores[first - 1] as number); at < stop; at += 2) {
    (totals[scores[at] as number] as number) += (scores[at + 1] as number) + SCORE_FLOOR;
  }
}

/** Each word gives its overlapping runs of four bytes. The text is in lower case, and all but letters end a word. */
function scoreWords(table: LanguageTable, words: Buffer): void {
  for (let start = 0, end = 0; end < words.length; end++) {
    const byte = words[end] as number;
    if (byte > 127 || (byte >= 97 && byte <= 122) || byte === 39) continue;
    let at = start;
    for (; at + 4 < end; at += 3) addScores(table, words, at, at + 4, at === start ? OPENS : 0);
    if (end > start) addScores(table, words, Math.max(start, end - 4), end, at === start ? OPENS | CLOSES : CLOSES);
    start = end + 1;
  }
}

/** The ISO 639-1 code of the likeliest of sixty languages. Empty if the text has no words. */
export function detectLanguage(text: string | Buffer): string {
  if (text.length === 0) return '';
  loaded ??= viewTable(readFileSync(builtFile('assets/languages.bin')));
  totals.fill(0);
  seen.fill(0);
  scoreWords(
    loaded,
    Buffer.from(
      `${sampleOf(text)
        .replace(/[^\0-\x7f\p{L}’]/gu, ' ')
        .toLowerCase()} `,
    ),
  );
  const best = totals.indexOf(Math.max(...totals));
  return totals[best] ? String.fromCharCode(...loaded.scores.subarray(best * 2, best * 2 + 2)) : '';
}
