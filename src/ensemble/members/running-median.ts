import type { Aggregator } from './aggregate.js';

/** Keeps `weightedMedian` up to date by insertion, so that a new voter needs no full sort. */
export function runningMedian(): Aggregator {
  // [ranks][rows]: each row's values in ascending order, and their voters' weights.
  const sorted: Float64Array[] = [];
  const weights: Float64Array[] = [];
  let total = 0;
  return {
    add({ data }, weight) {
      sorted.push(new Float64Array(data.length));
      weights.push(new Float64Array(data.length));
      for (let row = 0; row < data.length; row++) {
        let rank = sorted.length - 1;
        for (; rank > 0 && sorted[rank - 1][row] > data[row]; rank--) {
          sorted[rank][row] = sorted[rank - 1][row];
          weights[rank][row] = weights[rank - 1][row];
        }
        sorted[rank][row] = data[row];
        weights[rank][row] = weight;
      }
      total += weight;
    },
    result() {
      const data = sorted[0].map((_, row) => {
        let rank = 0;
        for (let below = weights[0][row]; below < total / 2; below += weights[rank][row]) rank++;
        return sorted[rank][row];
      });
      return { data, shape: [data.length, 1] };
    },
  };
}
