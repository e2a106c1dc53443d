import { type Terms, termsOf } from './terms.js';
import { Vocabulary } from './vocabulary.js';

export interface Verdict {
  /** The number of the likeliest category. */
  category: number;
  /** About the chance that it is right. */
  confidence: number;
}

/** Below this an item gets no category, unless the user asks for another bar. */
export const USUAL_CONFIDENCE = 0.6;

/** Softmax: the best of the scores, and its share. */
export function verdictOf(scores: Float64Array, sharpness: number): Verdict {
  let category = 0;
  for (let other = 1; other < scores.length; other++)
    if ((scores[other] as number) > (scores[category] as number)) category = other;
  let sum = 0;
  for (const score of scores) sum += Math.exp(sharpness * (score - (scores[category] as number)));
  return { category, confidence: 1 / sum };
}

const HEAD_BYTES = 12;

/** A linear model over TF-IDF. */
export class Classifier {
  /** `weights` has a row for each word, with a column for each category. `sharpness` turns scores into chances. */
  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly weights: Float32Array,
    private readonly categories: number,
    private readonly sharpness: number,
  ) {}

  static fromBytes(bytes: Buffer): Classifier {
    const [words, categories] = [bytes.readUInt32LE(0), bytes.readUInt32LE(4)];
    // A copy, since typed arrays must be aligned.
    const { buffer } = new Uint8Array(bytes.subarray(HEAD_BYTES));
    const vocabulary = new Vocabulary(new Int32Array(buffer, 0, words), new Float32Array(buffer, words * 4, words + 1));
    return new Classifier(vocabulary, new Float32Array(buffer, words * 8 + 4), categories, bytes.readFloatLE(8));
  }

  toBytes(): Buffer {
    const { hashes, rarities } = this.vocabulary;
    const head = Buffer.alloc(HEAD_BYTES);
    head.writeUInt32LE(hashes.length, 0);
    head.writeUInt32LE(this.categories, 4);
    head.writeFloatLE(this.sharpness, 8);
    const arrays = [hashes, rarities, this.weights];
    return Buffer.concat([
      head,
      ...arrays.map((array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength)),
    ]);
  }

  scoresOf(terms: Terms): Float64Array {
    const { weights, categories } = this;
    const { features, values } = this.vocabulary.vectorOf(terms);
    const scores = new Float64Array(categories);
    for (let at = 0; at < features.length; at++) {
      const row = (features[at] as number) * categories;
      const value = values[at] as number;
      for (let category = 0; category < categories; category++)
        (scores[category] as number) += value * (weights[row + category] as number);
    }
    return scores;
  }

  classify(text: string): Verdict {
    return verdictOf(this.scoresOf(termsOf(text)), this.sharpness);
  }
}
