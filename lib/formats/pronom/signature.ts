import { childrenNamed, type XmlElement } from '../xml.js';
import { matchesAt, type Pattern, parsePattern, prefixOf } from './pattern.js';

/** A pattern, and the gap between it and the step before. */
interface Option {
  pattern: Pattern;
  min: number;
  max: number;
}

/** Steps in order from the start of a file, or from its end. Each is a choice among options. */
interface Sequence {
  fromEnd: boolean;
  steps: Option[][];
  /** Bytes that must occur somewhere, for a sequence that would otherwise be tried at every offset. */
  needs: string[];
}

/** It matches if all of its sequences do. */
export type Signature = Sequence[];

/** Stands for a gap with no maximum, since JSON has no infinity. */
const UNBOUNDED = 2 ** 30;

type Gap = Omit<Option, 'pattern'>;

/** The fragments on one side of a subsequence, from the inside outwards. Those of one position are alternatives. */
function fragmentsOf(subsequence: XmlElement, name: string): Option[][] {
  const positions: Option[][] = [];
  for (const { attributes, text } of childrenNamed(subsequence, name)) {
    const position = Number(attributes.Position ?? 1);
    const option = {
      pattern: parsePattern(text),
      min: Number(attributes.MinOffset),
      max: Number(attributes.MaxOffset),
    };
    positions[position] = [...(positions[position] ?? []), option];
  }
  return positions.filter(Boolean);
}

function readSequence(element: XmlElement): Sequence {
  const reference = element.attributes.Reference;
  const fromEnd = reference === 'EOFoffset';
  const subsequences = childrenNamed(element, 'SubSequence').sort(
    (a, b) => Number(a.attributes.Position ?? 0) - Number(b.attributes.Position ?? 0),
  );
  const steps: Option[][] = [];
  const needs: string[] = [];
  for (const [index, subsequence] of subsequences.entries()) {
    const { SubSeqMinOffset, SubSeqMaxOffset } = subsequence.attributes;
    const min = Number(SubSeqMinOffset ?? 0);
    const floats = SubSeqMaxOffset === undefined || (index === 0 && !fromEnd && reference !== 'BOFoffset');
    let gap: Gap = { min, max: floats ? UNBOUNDED : Math.max(min, Number(SubSeqMaxOffset)) };
    const pattern = parsePattern(childrenNamed(subsequence, 'Sequence')[0]?.text ?? '');
    if (index === 0 && floats) needs.push(prefixOf(pattern));
    // A fragment's gap lies on its inner side, so on the way inwards it belongs to the step that follows.
    for (const options of fragmentsOf(subsequence, fromEnd ? 'RightFragment' : 'LeftFragment').reverse()) {
      steps.push(options.map((option) => ({ ...option, ...gap })));
      gap = { min: Math.min(...options.map((each) => each.min)), max: Math.max(...options.map((each) => each.max)) };
    }
    steps.push([{ pattern, ...gap }], ...fragmentsOf(subsequence, fromEnd ? 'LeftFragment' : 'RightFragment'));
  }
  return { fromEnd, steps, needs };
}

/** Reads an `InternalSignature`. Sequences that are tied to an end come first, as they fail soonest. */
export const readSignature = (element: XmlElement): Signature =>
  childrenNamed(element, 'ByteSequence')
    .map(readSequence)
    .sort((a, b) => a.needs.length - b.needs.length);

/**
 * Follows all ways through the steps at once, as the sorted distances from the anchoring end at which the last step
 * may have ended. Each step tries an offset once at most, so unlike a regular expression it never backtracks.
 */
function matchesSequence({ fromEnd, steps, needs }: Sequence, bytes: string): boolean {
  if (!needs.every((literal) => bytes.includes(literal))) return false;
  let reached = [0];
  for (const [index, options] of steps.entries()) {
    // Before an unbounded gap, the nearest match serves for all.
    const firstServes = steps[index + 1]?.every(({ max }) => max === UNBOUNDED) ?? true;
    const ends: number[] = [];
    for (const { pattern, min, max } of options) {
      const last = bytes.length - pattern.size;
      const prefix = fromEnd || max - min < 16 ? '' : prefixOf(pattern);
      let at = 0;
      search: for (const from of reached) {
        const to = Math.min(from + max, last);
        for (at = Math.max(at, from + min); at <= to; at++) {
          if (prefix) {
            const found = bytes.slice(at, to + prefix.length).indexOf(prefix);
            at = found < 0 ? to + 1 : at + found;
            if (found < 0) break;
          }
          if (!matchesAt(pattern, bytes, fromEnd ? last - at : at)) continue;
          ends.push(at + pattern.size);
          if (firstServes) break search;
        }
      }
    }
    if (ends.length === 0) return false;
    reached = options.length > 1 ? ends.sort((a, b) => a - b) : ends;
  }
  return true;
}

/** `bytes` is Latin-1 text. */
export const matchesSignature = (signature: Signature, bytes: string): boolean =>
  signature.length > 0 && signature.every((sequence) => matchesSequence(sequence, bytes));
