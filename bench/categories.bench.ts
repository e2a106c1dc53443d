import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { USUAL_CONFIDENCE, type Verdict } from '../lib/mining/categories/classifier.js';
import { Examples } from '../lib/mining/categories/examples.js';
import { train } from '../lib/mining/categories/training.js';
import { percentile, report } from './measure.js';
import { corpusFolder, runPeer } from './mining-peers.js';

const ROUNDS = 5;
const LEAST_STORIES = 10;

/** The stories that have one topic, of the topics with enough such stories to train on, in the ApteMod split. */
function readReuters() {
  const folder = corpusFolder('reuters');
  const stories = readFileSync(join(folder, 'cats.txt'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' '))
    .filter((fields) => fields.length === 2)
    .map(([file = '', category = '']) => ({
      category,
      isTest: file.startsWith('test'),
      text: readFileSync(join(folder, file), 'latin1'),
    }));
  const sizes = new Map<string, number>();
  for (const { category, isTest } of stories) if (!isTest) sizes.set(category, (sizes.get(category) ?? 0) + 1);
  const kept = stories.filter(({ category }) => (sizes.get(category) ?? 0) >= LEAST_STORIES);
  return { training: kept.filter(({ isTest }) => !isTest), test: kept.filter(({ isTest }) => isTest) };
}

/** Accuracy and speed of the classifier beside scikit-learn. Each classifies from raw text in memory, on one thread. */
export default async function run(): Promise<void> {
  const { training, test } = readReuters();
  const texts = test.map(({ text }) => text);
  type Result = { training: number; seconds: number; answers: string[] };
  const peers = runPeer<Record<string, Result>>('sklearn_categories.py', { training, texts, rounds: ROUNDS });

  const began = performance.now();
  const examples = new Examples();
  for (const { category, text } of training) examples.add(category, text);
  const prepared = examples.finish();
  const { classifier, evaluation } = await train(prepared);
  const trained = (performance.now() - began) / 1000;
  let verdicts: Verdict[] = [];
  const rounds = Array.from({ length: ROUNDS }, () => {
    const start = performance.now();
    verdicts = texts.map((text) => classifier.classify(text));
    return (performance.now() - start) / 1000;
  });
  const own = {
    training: trained,
    seconds: percentile(rounds, 0.5),
    answers: verdicts.map(({ category }) => prepared.categories[category] ?? ''),
  };

  console.log(
    '  Reuters-21578, Distribution 1.0, labelled by the staff of Reuters and Carnegie Group, as NLTK distributes it:',
  );
  console.log(`  ${prepared.categories.length} topics, ${training.length} stories to train on, ${test.length} to test`);
  const accuracyOf = ({ answers }: Result) =>
    (100 * test.filter(({ category }, index) => answers[index] === category).length) / test.length;
  for (const [name, result] of Object.entries({ Fonds: own, ...peers }))
    console.log(
      `  ${name.padEnd(36)} accuracy ${accuracyOf(result).toFixed(1)}%, ${Math.round(test.length / result.seconds)} stories/s, trained in ${result.training.toFixed(1)} s`,
    );
  const sure = [...test.keys()].filter((index) => (verdicts[index]?.confidence ?? 0) >= USUAL_CONFIDENCE);
  const right = sure.filter((index) => own.answers[index] === test[index]?.category);
  console.log(`  Fonds's training includes its own trial, which foretold ${(evaluation.accuracy * 100).toFixed(1)}%.`);
  console.log(
    `  It is sure of ${((100 * sure.length) / test.length).toFixed(1)}% of the stories, and right in ${((100 * right.length) / sure.length).toFixed(1)}% of those.`,
  );
  report(
    'accuracy below the best peer',
    Math.max(...Object.values(peers).map(accuracyOf)) - accuracyOf(own),
    'points',
    2,
  );
  report(
    'Fonds / the fastest peer',
    own.seconds / Math.min(...Object.values(peers).map(({ seconds }) => seconds)),
    'of the time',
    0.5,
  );
}
