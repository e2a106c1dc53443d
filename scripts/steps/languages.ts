import { CLOSES, LANGUAGE_COUNT, OPENS, SLOTS, slotOf, viewTable } from '../../lib/formats/language-table.js';
import { buildAsset } from '../assets.js';

interface NgramData {
  languages: Record<number, string>;
  ngrams: Record<string, Record<number, number>>;
}

/** Packs eld's n-gram scores into the table that lib/formats/language.ts reads. It relies on eld's files, so eld is pinned. */
async function packLanguages(): Promise<Buffer> {
  const load = (name: string) => import(new URL(`../${name}`, import.meta.resolve('eld')).href);
  const { languages, ngrams } = (await load('ngrams/medium.js')).ngramsData as NgramData;
  // eld writes each byte outside ASCII as one printable character.
  const standIns: string[] = (await load('dictionary.js')).dictionary;
  const bytes = Buffer.alloc(SLOTS * 8 + (8 << 20));
  const table = viewTable(bytes);
  const codes = Object.values(languages).join('');
  if (codes.length !== LANGUAGE_COUNT * 2)
    throw new Error('eld no longer has the languages that the table is laid out for');
  table.scores.set(Buffer.from(codes));
  let offset = codes.length;
  for (const [key, scores] of Object.entries(ngrams)) {
    const gram = [...key.trim()].reduce((packed, character) => (packed << 8) | standIns.indexOf(character), 0);
    if (gram === 0 || key.trim().length > 4) continue;
    const flags = (key.startsWith(' ') ? OPENS : 0) | (key.endsWith(' ') ? CLOSES : 0);
    const slot = slotOf(table, gram, flags);
    table.slots[2 * slot] = gram;
    table.slots[2 * slot + 1] = offset * 4 + flags;
    const pairs = Object.entries(scores).flatMap(([language, score]) => [Number(language), score]);
    table.scores.set([pairs.length / 2, ...pairs], offset);
    offset += pairs.length + 1;
  }
  return bytes.subarray(0, SLOTS * 8 + offset);
}

export default (): Promise<void> => buildAsset('languages.bin', import.meta.url, packLanguages);
