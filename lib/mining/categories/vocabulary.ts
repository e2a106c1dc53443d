import { slotOf, type Terms, termsOf } from './terms.js';

/** A text as weights of the words that a vocabulary has, by their numbers. */
export interface Vector {
  features: Int32Array;
  values: Float32Array;
}

const DAMPED = Float32Array.from({ length: 256 }, (_, count) => 1 + Math.log(count));

/** English words that say nothing of a topic, but that a few examples will have unevenly. */
const EMPTY_WORDS = new Set(
  termsOf(`a about after again all also an and another any are as at be because been before being between both but by can
    could d did do does down during each even few for from had has have he her here him his how i if in into is it its just
    like ll m made make many may me might more most much must my no not now of off on one only or other our out over own re
    s same she should so some still such t than that the their them then there these they this those though through to too
    two under until up ve very was way we well were what when where whether which while who why will with would you your`)
    .hashes,
);

/** The words that a model knows, and how rare each was among its examples. */
export class Vocabulary {
  private readonly bits: number;
  private readonly slots: Int32Array;
  private readonly scratch: Vector;

  /** `rarities` has one entry more than `hashes`: that of a word which no example has. */
  constructor(
    readonly hashes: Int32Array,
    readonly rarities: Float32Array,
  ) {
    this.bits = Math.ceil(Math.log2(hashes.length + 1)) + 1;
    this.slots = new Int32Array(1 << this.bits);
    this.scratch = { features: new Int32Array(hashes.length), values: new Float32Array(hashes.length) };
    for (const [index, hash] of hashes.entries()) this.slots[this.slotFor(hash)] = index + 1;
  }

  /** The `limit` words that are in the most texts. */
  static of(texts: readonly Terms[], limit: number): Vocabulary {
    const frequencies = new Map<number, number>();
    for (const { hashes } of texts) for (const hash of hashes) frequencies.set(hash, (frequencies.get(hash) ?? 0) + 1);
    const kept = [...frequencies]
      .filter(([hash]) => !EMPTY_WORDS.has(hash))
      .sort((a, b) => b[1] - a[1] || a[0] - b[0])
      .slice(0, limit);
    const rarityOf = (frequency: number) => Math.log((texts.length + 1) / (frequency + 1)) + 0.5;
    return new Vocabulary(
      Int32Array.from(kept, ([hash]) => hash),
      Float32Array.from([...kept.map(([, frequency]) => frequency), 0], rarityOf),
    );
  }

  /**
   * TF-IDF, valid only until the next call. Unknown words count towards the length that it is scaled by, so a text
   * that is unlike every example scores near zero in every category.
   */
  vectorOf({ hashes, counts }: Terms): Vector {
    const { features, values } = this.scratch;
    let size = 0;
    let squares = 0;
    for (let index = 0; index < hashes.length; index++) {
      const feature = (this.slots[this.slotFor(hashes[index] as number)] as number) - 1;
      const rarity = this.rarities[feature < 0 ? this.hashes.length : feature] as number;
      const value = rarity * (DAMPED[Math.min(counts[index] as number, 255)] as number);
      squares += value * value;
      if (feature < 0) continue;
      features[size] = feature;
      values[size++] = value;
    }
    const scale = 1 / Math.sqrt(squares);
    for (let index = 0; index < size; index++) (values[index] as number) *= scale;
    return { features: features.subarray(0, size), values: values.subarray(0, size) };
  }

  private slotFor(hash: number): number {
    const { slots, hashes } = this;
    let slot = slotOf(hash, this.bits);
    while (slots[slot] !== 0 && hashes[(slots[slot] as number) - 1] !== hash) slot = (slot + 1) & (slots.length - 1);
    return slot;
  }
}
