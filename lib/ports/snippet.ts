import { type Query, soughtWords } from './query.js';
import { wordPattern, wordsOf } from './words.js';

export interface Snippet {
  /** Plain text, never markup. */
  text: string;
  /** The start and end of each match within `text`, in UTF-16 code units. */
  highlights: [number, number][];
}

const BEFORE = 70;
const LENGTH = 240;

/** The matches in a text, from the first on, as far as one snippet reaches. */
function findMatches(text: string, query: Query): [number, number][] {
  const phrases = soughtWords(query).filter(({ titleOnly }) => !titleOnly);
  const longest = Math.max(0, ...phrases.map(({ words }) => words.length));
  const found: [number, number][] = [];
  const recent: { word: string; start: number }[] = [];
  for (const { 0: written, index: start } of longest > 0 ? text.matchAll(wordPattern()) : []) {
    if (found[0] && start > found[0][0] + LENGTH) break;
    for (const word of /^[a-z\d]+$/i.test(written) ? [written.toLowerCase()] : wordsOf(written)) {
      if (recent.push({ word, start }) > longest) recent.shift();
      const phrase = phrases.find(({ words, prefix }) =>
        words.every((wanted, index) => {
          const seen = recent[recent.length - words.length + index]?.word;
          return prefix && index === words.length - 1 ? seen?.startsWith(wanted) : seen === wanted;
        }),
      );
      if (!phrase) continue;
      let from = recent.at(-phrase.words.length)?.start ?? start;
      while ((found.at(-1)?.[1] ?? -1) >= from) from = Math.min(from, found.pop()?.[0] ?? from);
      found.push([from, start + written.length]);
    }
  }
  return found;
}

/** The text round the first match of a query, or its beginning. */
export function snippetOf(text: string, query: Query): Snippet {
  const found = findMatches(text, query);
  const first = found[0]?.[0] ?? 0;
  let start = Math.max(0, first - BEFORE);
  if (start > 0) start += text.slice(start, first).indexOf(' ') + 1;
  let end = Math.min(text.length, start + LENGTH);
  if (end < text.length) end -= /( \S{0,30})$/.exec(text.slice(start, end))?.[0].length ?? 0;
  const lead = start > 0 ? '… ' : '';
  const shift = lead.length - start;
  return {
    text: `${lead}${text.slice(start, end)}${end < text.length ? ' …' : ''}`.toWellFormed(),
    highlights: found.filter(([from]) => from < end).map(([from, to]) => [from + shift, Math.min(to, end) + shift]),
  };
}
