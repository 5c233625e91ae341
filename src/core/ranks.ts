/** The DCG weight of the result at `rank`, where the top result has rank 0. */
export const discount = (rank: number): number => 1 / Math.log2(rank + 2);

/**
 * Discounted cumulative gain (Järvelin and Kekäläinen, 2002) of the first `depth` of `rows`, which
 * are sorted by descending score. Tied rows share their mean gain (McSherry and Najork, 2008), or
 * else data sorted by relevance would flatter a weak model.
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
    // DCG = Σ gain / log₂(rank + 2)
    for (let rank = start; rank < Math.min(end, depth); rank++)
      total += (gain / (end - start)) * discount(rank);
  }
  return total;
}
