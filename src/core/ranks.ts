/** How much a result counts at a rank, from 0. */
export const discount = (rank: number): number => 1 / Math.log2(rank + 2);

/**
 * The discounted gain of the first `depth` of `rows`, which are in descending order of `scores`.
 * Tied rows share their mean gain, or else data sorted by relevance would flatter a weak model.
 */
export function discountedGain(
  rows: readonly number[],
  gains: ArrayLike<number>,
  scores: ArrayLike<number>,
  depth: number,
): number {
  let total = 0;
  for (let start = 0, end = 0; start < Math.min(rows.length, depth); start = end) {
    let gain = gains[rows[end++]];
    while (end < rows.length && scores[rows[end]] === scores[rows[start]])
      gain += gains[rows[end++]];
    for (let rank = start; rank < Math.min(end, depth); rank++)
      total += (gain / (end - start)) * discount(rank);
  }
  return total;
}
