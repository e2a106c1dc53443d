import { FondsError } from '../errors.js';

/** The most characters of one item or example that are mined. */
export const MINED_LIMIT = 100_000;
/** The most names of one kind that become facets of one item; the commonest are kept. */
export const NAMES_LIMIT = 200;

/** For each category, so that every round of the trial has one to hold out. */
export const LEAST_EXAMPLES = 5;
export const EXAMPLES_LIMIT = 100_000;
export const CATEGORIES_LIMIT = 200;
/** The most examples that are taken from one search; the best matches are kept. */
export const SEARCH_EXAMPLES_LIMIT = 2000;
/** The distinct words of all examples, each counted once an example. They are held in memory. */
export const TRAINING_WORDS_LIMIT = 40_000_000;
const LABELS_FILE_LIMIT = 200 * 2 ** 20;

export function checkLabelsSize(name: string, size: number): void {
  if (size > LABELS_FILE_LIMIT)
    throw new FondsError('too-large', `${name} is larger than ${LABELS_FILE_LIMIT / 2 ** 20} MiB.`, 'labels');
}
