import { range } from './data.js';

/** An estimator of a user's own. It logs each fit, and predicts `answer(row, whatItWasFittedOn)`. */
export function custom(answer, log = []) {
  const rowsOf = ({ data, shape }) =>
    range(shape[0]).map((row) => Array.from(data.subarray(row * shape[1], (row + 1) * shape[1])));
  return {
    clone: () => custom(answer, log),
    async fit(matrix, y, { sampleWeight }) {
      this.seen = { x: rowsOf(matrix), y, sampleWeight };
      log.push(this.seen);
    },
    async predictMatrix(matrix) {
      const rows = rowsOf(matrix).map((row) => answer(row, this.seen));
      return { data: Float64Array.from(rows.flat()), shape: [rows.length, rows[0].length] };
    },
  };
}
