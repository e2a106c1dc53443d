import type { Vector } from './vocabulary.js';

const ROUNDS_LIMIT = 100;
const TOLERANCE = 0.02;
const COST = 1;

/**
 * The weights of a linear support vector machine with squared hinge loss, by dual coordinate descent (Hsieh and others,
 * 2008). It has no intercept, which would hand every unfamiliar text to the largest category.
 */
export function fitWeights(
  vectors: readonly Vector[],
  isMember: (index: number) => boolean,
  size: number,
): Float64Array {
  const weights = new Float64Array(size);
  const duals = new Float64Array(vectors.length);
  const signs = Int8Array.from(vectors, (_, index) => (isMember(index) ? 1 : -1));
  const order = Int32Array.from(vectors.keys());
  const ridge = 0.5 / COST;
  // The same examples must give the same model, so the shuffle has a fixed seed.
  let seed = 1;
  for (let round = 0, worst = Infinity; round < ROUNDS_LIMIT && worst > TOLERANCE; round++) {
    worst = 0;
    for (let place = 0; place < order.length; place++) {
      seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
      const other = place + Math.floor((seed / 2 ** 32) * (order.length - place));
      const example = order[other] as number;
      order[other] = order[place] as number;
      order[place] = example;

      const { features, values } = vectors[example] as Vector;
      const sign = signs[example] as number;
      const dual = duals[example] as number;
      let score = 0;
      for (let at = 0; at < features.length; at++)
        score += (weights[features[at] as number] as number) * (values[at] as number);
      const gradient = sign * score - 1 + ridge * dual;
      if (dual === 0 && gradient >= 0) continue;
      worst = Math.max(worst, Math.abs(gradient));
      // No vector is longer than 1.
      const step = Math.max(-dual, -gradient / (1 + ridge));
      duals[example] = dual + step;
      for (let at = 0; at < features.length; at++)
        (weights[features[at] as number] as number) += step * sign * (values[at] as number);
    }
  }
  return weights;
}
