import { invalidData } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { checkOptions, integer, perRow, type Rules } from '../core/options.js';
import { discountedGain } from '../core/ranks.js';
import { groupRows } from '../data/row-groups.js';
import type { Label, Target } from '../data/types.js';
import { columnsOf, openPair } from './inputs.js';

/** Options of `ndcg`. */
export interface NdcgOptions {
  /** A query id per row. Default: all rows are one query. */
  readonly group?: Target<Label | bigint>;
  /** How many of each query's top results count. Default: all. */
  readonly k?: number;
}

/** Rankers report NDCG at this k. */
export const RANKING_DEPTH = 10;

const RULES: Rules<NdcgOptions> = { group: perRow, k: integer(1) };

/**
 * Normalised discounted cumulative gain (Järvelin and Kekäläinen, 2002), averaged over queries.
 * Rows with tied scores share their mean gain, and a query with no relevant row scores 1.
 *
 * @param yTrue Each row's relevance, which is at least 0.
 * @param yPred Each row's score. Higher scores rank first.
 * @param options Each row's query, and how many results count.
 * @example
 * ```js
 * const relevance = [2, 0, 0, 1];
 * ndcg(relevance, [0.9, 0.1, 0.6, 0.4], { group: ['a', 'a', 'b', 'b'], k: 10 });
 * ```
 */
export function ndcg(
  yTrue: Target<number | bigint>,
  yPred: Target<number>,
  options: NdcgOptions = {},
): number {
  const { group, k = Infinity } = checkOptions('ndcg', RULES, options);
  const pair = openPair(yTrue, yPred, {});
  const [[relevance], [scores]] = [pair.truth, pair.predicted].map((values) => {
    if ((values.width ?? 1) === 1) return columnsOf(values);
    throw invalidData(`${values.name} must hold one number per row.`);
  });
  const negative = relevance.findIndex((value) => value < 0);
  if (negative >= 0)
    throw invalidData(
      `Row ${negative} of yTrue must not be negative; received ${relevance[negative]}.`,
    );

  const gains = relevance.map((value) => 2 ** value - 1);
  const all = indices(scores.length);
  const values = (group ? groupRows(all, group, 'group') : [[...all]]).map((rows) => {
    const gainInOrderOf = (key: Float64Array): number =>
      discountedGain(
        [...rows].sort((a, b) => key[b] - key[a]),
        gains,
        key,
        k,
      );
    // NDCG = DCG / the best possible DCG, where DCG = Σ (2^y − 1) / log₂(1 + rank) over ranks 1 to
    // k.
    const ideal = gainInOrderOf(relevance);
    return ideal > 0 ? gainInOrderOf(scores) / ideal : 1;
  });
  return sum(values) / values.length;
}
