// Measures the training features for a linear model, and lists its inputs by row.

import type { Dataset } from '../../data/dataset.js';
import { isSparse } from '../../data/sparse.js';
import { byColumn, sparseColumnReader } from '../../data/sparse-columns.js';
import { type Design, visitInputs } from './design.js';

/** A feature's training values, with their rows' weights. */
interface Column {
  readonly values: Float64Array;
  readonly weights?: Float32Array;
}

/** Returns the weighted mean and deviation of a column's finite values, and their standardised extremes. */
function describeColumn({
  values,
  weights,
}: Column): [mean: number, deviation: number, low: number, high: number] {
  let [low, high, total] = [Infinity, -Infinity, 0];
  for (let at = 0; at < values.length; at++) {
    if (!Number.isFinite(values[at])) continue;
    low = Math.min(low, values[at]);
    high = Math.max(high, values[at]);
    total += weights ? weights[at] : 1;
  }
  if (!(low < high)) return [Number.isFinite(low) ? low : 0, 1, 0, 0];
  // The moments are summed in units of half the range, so that nothing overflows.
  const [middle, unit] = [low / 2 + high / 2, high / 2 - low / 2 || high - low];
  const moment = (about: number, isSquared: boolean): number => {
    let sum = 0;
    for (let at = 0; at < values.length; at++) {
      const gap = (values[at] - middle) / unit - about;
      if (Number.isFinite(values[at]))
        sum += (weights ? weights[at] : 1) * (isSquared ? gap * gap : gap);
    }
    return sum / total;
  };
  const offset = moment(0, false);
  const spread = Math.sqrt(moment(offset, true)) || 1;
  return [
    middle + offset * unit,
    spread * unit || unit,
    (-1 - offset) / spread,
    (1 - offset) / spread,
  ];
}

function columnReader({ x, weights, rows }: Dataset<unknown>): (feature: number) => Column {
  if (isSparse(x)) return sparseColumnReader(x, byColumn(x), weights);
  const values = new Float64Array(rows);
  return (feature) => {
    for (let row = 0; row < rows; row++) values[row] = x.data[row * x.shape[1] + feature];
    return { values, weights };
  };
}

export function fitDesign(data: Dataset<unknown>): Design {
  const levels = data.encoder.features.map(({ categories = [] }) => categories.length);
  const read = columnReader(data);
  const columns = levels.map((count, feature) =>
    count > 0 ? [0, 1, 0, 0] : describeColumn(read(feature)),
  );
  const [means, deviations, lows, highs] = [0, 1, 2, 3].map((part) =>
    columns.map((column) => column[part]),
  );
  return { levels, means, deviations, lows, highs };
}

/** The design matrix as compressed sparse rows, without the intercept's column. */
export interface DesignRows {
  /** [rows + 1] where each row's entries start. */
  readonly starts: Int32Array;
  readonly inputs: Int32Array;
  readonly values: Float64Array;
}

export function designRows(design: Design, { x, rows }: Dataset<unknown>): DesignRows {
  const starts = new Int32Array(rows + 1);
  const [inputs, values] = [new Int32Array(x.data.length), new Float64Array(x.data.length)];
  let size = 0;
  const add = (input: number, value: number): void => {
    inputs[size] = input;
    values[size++] = value;
  };
  for (let row = 0; row < rows; row++) {
    visitInputs(design, x, row, add);
    starts[row + 1] = size;
  }
  return { starts, inputs, values };
}
