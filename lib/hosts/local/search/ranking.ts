import { FondsError } from '../../../errors.js';
import type { Mask } from './columns.js';

/** Hits go by descending rank, then by ascending document number. */
export interface Ranking {
  values: Float64Array | undefined;
  /** -1 puts low values first. */
  sign: 1 | -1;
}

const rankOf = ({ values, sign }: Ranking, number: number): number => (values ? sign * (values[number] as number) : 0);

/** Leaves only the best document of each group in the mask, and gives the size of each group by that document. */
export function keepBestOfGroups(mask: Mask, groups: Float64Array, ranking: Ranking): Int32Array {
  const best = new Map<number, number>();
  const sizes = new Int32Array(mask.length);
  for (let number = 1; number < mask.length; number++) {
    if (!mask[number]) continue;
    const group = groups[number] as number;
    const rival = best.get(group) ?? 0;
    const wins = rival === 0 || rankOf(ranking, number) > rankOf(ranking, rival);
    if (wins) best.set(group, number);
    sizes[wins ? number : rival] = (sizes[rival] as number) + 1;
    mask[wins ? rival : number] = 0;
  }
  return sizes;
}

function parseCursor(cursor: string | undefined): [rank: number, number: number] {
  if (cursor === undefined) return [Infinity, 0];
  const [rank = Number.NaN, number = Number.NaN] = cursor.split('_').map(Number);
  if (Number.isNaN(rank + number))
    throw new FondsError('invalid', 'The cursor is not one that a search gave.', 'cursor');
  return [rank, number];
}

/** One page of hits. Only a page's worth of candidates is ever sorted. */
export function pageOfHits(
  mask: Mask,
  ranking: Ranking,
  limit: number,
  cursor?: string,
): { numbers: number[]; next?: string } {
  const [afterRank, afterNumber] = parseCursor(cursor);
  if (limit === 0) return { numbers: [] };
  let candidates: number[] = [];
  let floor = -Infinity;
  const trim = () => {
    candidates = candidates.sort((a, b) => rankOf(ranking, b) - rankOf(ranking, a) || a - b).slice(0, limit + 1);
  };
  for (let number = 1; number < mask.length; number++) {
    if (!mask[number]) continue;
    const rank = rankOf(ranking, number);
    if (rank <= floor || rank > afterRank || (rank === afterRank && number <= afterNumber)) continue;
    if (candidates.push(number) < 2 * limit + 256) continue;
    trim();
    floor = rankOf(ranking, candidates[limit] as number);
  }
  trim();
  const last = candidates.length > limit ? candidates[limit - 1] : undefined;
  return {
    numbers: candidates.slice(0, limit),
    next: last === undefined ? undefined : `${rankOf(ranking, last)}_${last}`,
  };
}
