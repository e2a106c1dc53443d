import { type Terms, termsOf } from './terms.js';
import { Vocabulary } from './vocabulary.js';

export interface Verdict {
  /** The number of the likeliest category. */
  category: number;
  /** About the chance that it is right; less for a text that is unlike the examples. */
  confidence: number;
}

/** Below this an item gets no category, unless the user asks for another bar. */
export const USUAL_CONFIDENCE = 0.6;

/** What turns scores into confidence. Both come from held-out examples. */
export interface Calibration {
  /** The inverse temperature of a softmax. */
  sharpness: number;
  /** How far the best score usually lies above the mean. */
  usualLead: number;
}

export const UNCALIBRATED: Calibration = { sharpness: 1, usualLead: 0 };

/** A text with this share of the usual lead just reaches the usual confidence. */
const LEAST_LEAD = 0.3;

export const leadOf = (scores: Float64Array): number =>
  scores.reduce((most, score) => Math.max(most, score)) - scores.reduce((sum, score) => sum + score) / scores.length;

export function verdictOf(scores: Float64Array, { sharpness, usualLead }: Calibration): Verdict {
  let category = 0;
  for (let other = 1; other < scores.length; other++)
    if ((scores[other] as number) > (scores[category] as number)) category = other;
  let sum = 0;
  for (const score of scores) sum += Math.exp(sharpness * (score - (scores[category] as number)));
  // Among few categories, a softmax is sure of one even for a text that belongs to none.
  const familiarity = usualLead > 0 ? (USUAL_CONFIDENCE * leadOf(scores)) / (LEAST_LEAD * usualLead) : 1;
  return { category, confidence: Math.min(1 / sum, familiarity) };
}

const HEAD_BYTES = 16;

/** A linear model over TF-IDF. */
export class Classifier {
  /** `weights` has a row for each word, with a column for each category.  */
  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly weights: Float32Array,
    private readonly categories: number,
    private readonly calibration: Calibration,
  ) {}

  static fromBytes(bytes: Buffer): Classifier {
    const [words, categories] = [bytes.readUInt32LE(0), bytes.readUInt32LE(4)];
    // A copy, since typed arrays must be aligned.
    const { buffer } = new Uint8Array(bytes.subarray(HEAD_BYTES));
    const vocabulary = new Vocabulary(new Int32Array(buffer, 0, words), new Float32Array(buffer, words * 4, words + 1));
    const calibration = { sharpness: bytes.readFloatLE(8), usualLead: bytes.readFloatLE(12) };
    return new Classifier(vocabulary, new Float32Array(buffer, words * 8 + 4), categories, calibration);
  }

  toBytes(): Buffer {
    const { hashes, rarities } = this.vocabulary;
    const head = Buffer.alloc(HEAD_BYTES);
    head.writeUInt32LE(hashes.length, 0);
    head.writeUInt32LE(this.categories, 4);
    head.writeFloatLE(this.calibration.sharpness, 8);
    head.writeFloatLE(this.calibration.usualLead, 12);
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
    return verdictOf(this.scoresOf(termsOf(text)), this.calibration);
  }
}
