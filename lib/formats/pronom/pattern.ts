import { CorruptData } from '../streams.js';

/** A test of `size` bytes. Bytes are written as Latin-1 text, whose order is that of big-endian numbers. */
type Atom =
  | { size: number; literal: string }
  | { size: number; low: string; high: string; negated: boolean }
  | { size: number; mask: number; negated: boolean }
  | { size: number; oneOf: Pattern[] };

/** A run of bytes of fixed length. */
export interface Pattern {
  size: number;
  atoms: Atom[];
}

const BYTES = /^(?:'[^']*'|[\da-f]{2}|\s)+$/i;

function bytesOf(written: string): string {
  if (!BYTES.test(written)) throw new CorruptData(`${written} is not a sequence of bytes`);
  return written.replace(/'([^']*)'|([\da-f]{2})|\s/gi, (_, text, hex) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (text ?? ''),
  );
}

function bracketAtom(inside: string): Atom {
  const negated = inside.startsWith('!');
  const test = inside.slice(negated ? 1 : 0);
  if (test.startsWith('&')) return { size: 1, mask: bytesOf(test.slice(1)).charCodeAt(0), negated };
  const [, from = test, to = from] = /^('[^']*'|[\da-f\s]+)[:-](.+)$/i.exec(test) ?? [];
  const low = bytesOf(from);
  return { size: low.length, low, high: bytesOf(to), negated };
}

/** Reads hex digits, `'text'`, `[30:39]`, `[!00]`, `[&01]`, `??` and `(22|27)`. */
export function parsePattern(written: string): Pattern {
  const atoms: Atom[] = [];
  const tokens = written.matchAll(/\[((?:'[^']*'|[^\]])*)\]|\(([^)]*)\)|(\?\?)|((?:'[^']*'|[^[(?'])+|.)/gs);
  for (const [, bracket, choice, any, plain = ''] of tokens) {
    if (bracket !== undefined) atoms.push(bracketAtom(bracket.trim()));
    else if (any) atoms.push({ size: 1, mask: 0, negated: false });
    else if (choice !== undefined) {
      const oneOf = choice.split('|').map(parsePattern);
      const size = oneOf[0]?.size ?? 0;
      if (oneOf.some((each) => each.size !== size))
        throw new CorruptData(`the choices of (${choice}) differ in length`);
      atoms.push({ size, oneOf });
    } else if (plain.trim()) {
      const literal = bytesOf(plain);
      atoms.push({ size: literal.length, literal });
    }
  }
  return { atoms, size: atoms.reduce((sum, { size }) => sum + size, 0) };
}

function passes(atom: Atom, bytes: string, at: number): boolean {
  if ('literal' in atom) return bytes.startsWith(atom.literal, at);
  if ('oneOf' in atom) return atom.oneOf.some((pattern) => matchesAt(pattern, bytes, at));
  if ('mask' in atom) return ((bytes.charCodeAt(at) & atom.mask) === atom.mask) !== atom.negated;
  const value = bytes.slice(at, at + atom.size);
  return (value >= atom.low && value <= atom.high) !== atom.negated;
}

/** The pattern must fit into the bytes from `start`. */
export function matchesAt({ atoms }: Pattern, bytes: string, start: number): boolean {
  let at = start;
  for (const atom of atoms) {
    if (!passes(atom, bytes, at)) return false;
    at += atom.size;
  }
  return true;
}

/** The literal bytes that the pattern begins with, which can be searched for quickly. */
export const prefixOf = ({ atoms: [first] }: Pattern): string => (first && 'literal' in first ? first.literal : '');
