import fc from 'fast-check';
import { expect, it } from 'vitest';
import { surt } from '../../lib/formats/surt.js';
import { fold, foldUtf8, wordsOf } from '../../lib/ports/words.js';

const SEED = { seed: 20_270_102, numRuns: 2000 };

it('folds bytes as it folds text', () => {
  const piece = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('é', 'ß', '’', '東京', '\ufdfa', ' a'));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      expect(foldUtf8(Buffer.from(pieces.join(''))).toString()).toBe(fold(pieces.join('')));
    }),
    SEED,
  );
});

it('gives one word for every way of writing it', () => {
  expect(wordsOf('Été ÉTÉ e\u0301te\u0301 é\u00adté ＥＴＥ')).toEqual(Array(5).fill('ete'));
});

it('makes the same key by its short way as by its long one', () => {
  const pieces = fc.array(
    fc.constantFrom('www.', 'WWW2.', 'a', 'B', '1', '.', 'org', '/', '..', '-', ',', '~', ':80'),
    { maxLength: 9 },
  );
  fc.assert(
    fc.property(pieces, (rest) => {
      // A fragment is dropped from the key, and rules out the short way.
      expect(surt(`http://${rest.join('')}`)).toBe(surt(`http://${rest.join('')}#`));
    }),
    SEED,
  );
});
