import { hash } from 'node:crypto';
import { FondsError } from '../../errors.js';
import { compareText } from '../../formats/streams.js';
import { wordsOf } from '../../ports/words.js';
import { CATEGORIES_LIMIT, EXAMPLES_LIMIT, LEAST_EXAMPLES, MINED_LIMIT, TRAINING_WORDS_LIMIT } from '../limits.js';
import { type Terms, termsOf } from './terms.js';

export interface Example {
  category: number;
  terms: Terms;
}

const NAME_LIMIT = 200;

const tooMany = (what: string, limit: number) =>
  new FondsError('too-large', `There are more than ${limit.toLocaleString('en')} ${what}.`);

/** Gathers labelled texts. Their order, repeats, and the case and spacing of labels make no difference to the outcome. */
export class Examples {
  /** By a digest of their words. One that was given two categories has none. */
  private readonly texts = new Map<string, { category?: string; terms: Terms }>();
  /** How often each way of writing a category was used. */
  private readonly spellings = new Map<string, Map<string, number>>();
  private words = 0;

  /** Makes a category known, so that it is missed if it gets no example. Gives its key. */
  expect(label: string): string {
    const written = label.normalize().replace(/\s+/g, ' ').trim();
    if (!written || written.length > NAME_LIMIT)
      throw new FondsError(
        'invalid',
        `A category has 1 to ${NAME_LIMIT} characters, unlike ${JSON.stringify(written.slice(0, 40))}.`,
      );
    const key = written
      .normalize('NFKC')
      .toLowerCase()
      .replace(/(?<=[^.])\.$/, '');
    const spellings = this.spellings.get(key) ?? new Map<string, number>();
    this.spellings.set(key, spellings.set(written, (spellings.get(written) ?? 0) + 1));
    if (this.spellings.size > CATEGORIES_LIMIT) throw tooMany('categories', CATEGORIES_LIMIT);
    return key;
  }

  /** Gives the cause, if the example is left out. */
  add(label: string, text: string): string | undefined {
    const category = this.expect(label);
    const { hashes, counts } = termsOf(text);
    if (hashes.length === 0) return 'it has no text';
    const digest = hash('sha1', wordsOf(text.slice(0, MINED_LIMIT)).join(' '));
    const earlier = this.texts.get(digest);
    if (earlier) {
      if (earlier.category === category) return undefined;
      earlier.category = undefined;
      return 'the same text is an example of another category, so neither is used';
    }
    this.texts.set(digest, { category, terms: { hashes: hashes.slice(), counts: counts.slice() } });
    this.words += hashes.length;
    if (this.texts.size > EXAMPLES_LIMIT) throw tooMany('examples', EXAMPLES_LIMIT);
    if (this.words > TRAINING_WORDS_LIMIT) throw tooMany('words in the examples', TRAINING_WORDS_LIMIT);
    return undefined;
  }

  /** The categories in alphabetical order, each as it was most often written, and the examples category by category. */
  finish(): { categories: string[]; examples: Example[] } {
    const keys = [...this.spellings.keys()].sort();
    const categories = keys.map((key) => {
      const [commonest] = [...(this.spellings.get(key) ?? [])].sort((a, b) => b[1] - a[1] || compareText(b[0], a[0]));
      return commonest?.[0] ?? key;
    });
    if (categories.length < 2) {
      throw new FondsError(
        'invalid',
        `A model needs at least 2 categories with ${LEAST_EXAMPLES} different examples each, and there is ${categories.length === 0 ? 'none' : `only ${JSON.stringify(categories[0])}`}.`,
      );
    }
    const examples = [...this.texts]
      .sort((a, b) => compareText(a[0], b[0]))
      .flatMap(([, { category, terms }]) => (category ? { category: keys.indexOf(category), terms } : []))
      .sort((a, b) => a.category - b.category);
    const short = categories.flatMap((name, index) => {
      const held = examples.filter(({ category }) => category === index).length;
      return held < LEAST_EXAMPLES ? `${JSON.stringify(name)} has ${held} and needs ${LEAST_EXAMPLES - held} more` : [];
    });
    if (short.length > 0) {
      const rest = short.length > 10 ? `; ${short.length - 10} other categories are short too` : '';
      throw new FondsError(
        'invalid',
        `Each category needs at least ${LEAST_EXAMPLES} different examples: ${short.slice(0, 10).join('; ')}${rest}.`,
      );
    }
    return { categories, examples };
  }
}
