import { PARTICLES } from './cues.js';
import type { EntityKind, Mention } from './entity.js';
import { Reading, type Span } from './reading.js';
import { RULES } from './rules.js';
import type { Token } from './tokens.js';

/** Recorded with every field that it makes. Raise it with any change to the rules or the word lists. */
export const RECOGNISER = 'fonds-entities 1';
export const RECOGNISED_LANGUAGES = ['en'];

/** The most capitalised words that are weighed together. Longer runs are menus and headlines. */
const RUN_LIMIT = 12;

/** Runs of capitalised words, with the particles within a name such as `Ludwig van Beethoven`. */
function* runsOf(tokens: Token[]): Generator<Span> {
  for (let from = 0; from < tokens.length; from++) {
    if (!tokens[from]?.capitalised) continue;
    let to = from + 1;
    while (to - from < RUN_LIMIT) {
      let next = to;
      while (next < to + 2 && (PARTICLES.has(tokens[next]?.text ?? '') || tokens[next]?.text === '&')) next++;
      if (!tokens[next]?.capitalised) break;
      to = next + 1;
    }
    yield { from, to };
    from = to - 1;
  }
}

const titleCase = (text: string) =>
  text.toLowerCase().replace(/(?<![\p{L}'’])\p{L}/gu, (letter) => letter.toUpperCase());

function nameOf({ text, tokens }: Reading, { from, to }: Span, kind: EntityKind): string {
  const written = text.slice(tokens[from]?.start, tokens[to - 1]?.end).replace(/\s+/g, ' ');
  // A dateline's LONDON is London, but NATO and USA stay as they are.
  const isShouted =
    !/\p{Ll}|\./u.test(written) &&
    (kind === 'organisation' ? to - from > 2 : written.length > 4 || /^(?!USSR)\p{L}{4}$/u.test(written));
  return isShouted ? titleCase(written) : written;
}

/**
 * Finds the persons, organisations and places in English text. Each rule in turn takes the names that it is sure of,
 * from what the rules before it have left; capitalised words that no rule can vouch for are no names.
 */
export function recognise(text: string): Mention[] {
  const reading = new Reading(text);
  const mentions: Mention[] = [];
  const runs = [...runsOf(reading.tokens)];
  for (const rule of RULES) {
    for (const run of runs) {
      for (let at = run.from; at < run.to; at++) {
        if (!reading.isFree(at)) continue;
        const found = rule(reading, at, run);
        if (!found) continue;
        const { kind, from, to } = found;
        const mention = {
          kind,
          name: found.name ?? nameOf(reading, found, kind),
          start: (reading.tokens[from] as Token).start,
          end: (reading.tokens[to - 1] as Token).end,
        };
        reading.take(found, mention);
        mentions.push(mention);
      }
    }
  }
  return mentions.sort((a, b) => a.start - b.start);
}
