import { LEAST_EXAMPLES } from '../limits.js';
import { type Calibration, Classifier, leadOf, UNCALIBRATED, USUAL_CONFIDENCE, verdictOf } from './classifier.js';
import type { Example } from './examples.js';
import { fitWeights } from './svm.js';
import { Vocabulary } from './vocabulary.js';

/** How a model did on examples that it was not trained on. */
export interface Evaluation {
  heldOut: number;
  /** The share whose likeliest category was right, however unsure. */
  accuracy: number;
  /** The share that would get no category. */
  unsure: number;
  /** An unsure example counts against recall, and not against precision. */
  categories: { category: string; examples: number; precision: number; recall: number }[];
}

interface Trial {
  category: number;
  scores: Float64Array;
}

const FOLDS = LEAST_EXAMPLES;
/** Once this many examples have been held out, further folds would add time and little else. */
const ENOUGH_TRIALS = 2000;
const WEIGHTS_LIMIT = 16_000_000;
const WORDS_LIMIT = 200_000;

/** Called between pieces of work, so that a job can show that it is alive, or stop. */
type Pause = () => Promise<void>;

async function fitClassifier(
  examples: Example[],
  categories: number,
  calibration: Calibration,
  pause: Pause,
): Promise<Classifier> {
  const vocabulary = Vocabulary.of(
    examples.map(({ terms }) => terms),
    Math.min(WORDS_LIMIT, Math.floor(WEIGHTS_LIMIT / categories)),
  );
  const vectors = examples.map(({ terms }) => {
    const { features, values } = vocabulary.vectorOf(terms);
    return { features: features.slice(), values: values.slice() };
  });
  const words = vocabulary.hashes.length;
  const weights = new Float32Array(words * categories);
  for (let category = 0; category < categories; category++) {
    await pause();
    const column = fitWeights(vectors, (index) => examples[index]?.category === category, words);
    for (let word = 0; word < words; word++) weights[word * categories + category] = column[word] as number;
  }
  return new Classifier(vocabulary, weights, categories, calibration);
}

/** The sharpness whose confidences best match the trials. As in Platt's method, a few trials prove no certainty. */
function calibrate(trials: Trial[]): Calibration {
  const doubt = 1 / (trials.length + 2);
  const lossAt = (sharpness: number) =>
    trials.reduce((sum, trial) => {
      const { category, confidence } = verdictOf(trial.scores, { ...UNCALIBRATED, sharpness });
      const target = category === trial.category ? 1 - doubt : doubt;
      return sum - target * Math.log(confidence) - (1 - target) * Math.log(Math.max(1 - confidence, 1e-12));
    }, 0);
  const tried = Array.from({ length: 40 }, (_, step) => 0.5 * 1.12 ** step).map((sharpness) => ({
    sharpness,
    loss: lossAt(sharpness),
  }));
  const { sharpness } = tried.reduce((best, each) => (each.loss < best.loss ? each : best));
  const leads = trials.map(({ scores }) => leadOf(scores)).sort((a, b) => a - b);
  return { sharpness: Math.fround(sharpness), usualLead: Math.fround(leads[leads.length >> 1] ?? 0) };
}

function evaluate(categories: string[], examples: Example[], trials: Trial[], calibration: Calibration): Evaluation {
  const outcomes = trials.map(({ category: wanted, scores }) => {
    const { category, confidence } = verdictOf(scores, calibration);
    return { wanted, likeliest: category, given: confidence >= USUAL_CONFIDENCE ? category : undefined };
  });
  type Outcome = (typeof outcomes)[number];
  const share = (among: Outcome[], holds: (outcome: Outcome) => boolean) =>
    Number((among.filter(holds).length / (among.length || 1)).toFixed(4));
  const isRight = ({ wanted, given }: Outcome) => wanted === given;
  return {
    heldOut: trials.length,
    accuracy: share(outcomes, ({ wanted, likeliest }) => wanted === likeliest),
    unsure: share(outcomes, ({ given }) => given === undefined),
    categories: categories.map((name, index) => ({
      category: name,
      examples: examples.filter(({ category }) => category === index).length,
      precision: share(
        outcomes.filter(({ given }) => given === index),
        isRight,
      ),
      recall: share(
        outcomes.filter(({ wanted }) => wanted === index),
        isRight,
      ),
    })),
  };
}

/** Tries models on held-out fifths of the examples, which come category by category; then trains one on them all. */
export async function train(
  { categories, examples }: { categories: string[]; examples: Example[] },
  pause: Pause = async () => {},
): Promise<{ classifier: Classifier; evaluation: Evaluation }> {
  const trials: Trial[] = [];
  for (let fold = 0; fold < FOLDS && trials.length < ENOUGH_TRIALS; fold++) {
    const isHeldOut = (index: number) => index % FOLDS === fold;
    const classifier = await fitClassifier(
      examples.filter((_, index) => !isHeldOut(index)),
      categories.length,
      UNCALIBRATED,
      pause,
    );
    for (const [index, { category, terms }] of examples.entries())
      if (isHeldOut(index)) trials.push({ category, scores: classifier.scoresOf(terms) });
  }
  const calibration = calibrate(trials);
  return {
    classifier: await fitClassifier(examples, categories.length, calibration, pause),
    evaluation: evaluate(categories, examples, trials, calibration),
  };
}
