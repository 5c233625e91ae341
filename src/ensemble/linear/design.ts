// Builds a linear model's design matrix from coded features. A number becomes one standardised
// input, and a category becomes one-hot inputs.
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import type { Matrix } from '../../data/types.js';

/** The solver factors an [inputs, inputs] matrix, which limits the number of inputs. */
const MAX_INPUTS = 2048;

/**
 * How features become inputs. Each array is [features]. A missing value is 0 in all of its
 * feature's inputs, which for a number stands for the mean.
 */
export interface Design {
  /** How many of the feature's categories have an input, or 0 for a numeric feature. */
  readonly levels: readonly number[];
  readonly means: readonly number[];
  readonly deviations: readonly number[];
  /** What −Infinity and Infinity stand for: the standardised extremes of the finite values. */
  readonly lows: readonly number[];
  readonly highs: readonly number[];
}

export function inputCount({ levels }: Design): number {
  return sum(levels.map((count) => count || 1));
}

/**
 * Returns the weighted mean and deviation of a column's finite values, and their standardised
 * extremes.
 */
function describeColumn(
  { x: { data, shape }, weights }: Dataset<unknown>,
  column: number,
): [mean: number, deviation: number, low: number, high: number] {
  const [rows, width] = shape;
  const visit = (use: (value: number, weight: number) => void): void => {
    for (let row = 0; row < rows; row++) {
      if (Number.isFinite(data[row * width + column]))
        use(data[row * width + column], weights?.[row] ?? 1);
    }
  };
  let [low, high, total] = [Infinity, -Infinity, 0];
  visit((value, weight) => {
    [low, high, total] = [Math.min(low, value), Math.max(high, value), total + weight];
  });
  if (!(low < high)) return [Number.isFinite(low) ? low : 0, 1, 0, 0];
  // The moments are summed in units of half the range, so that nothing overflows.
  const [middle, unit] = [low / 2 + high / 2, high / 2 - low / 2 || high - low];
  let [offset, squares] = [0, 0];
  visit((value, weight) => {
    offset += (weight / total) * ((value - middle) / unit);
  });
  visit((value, weight) => {
    squares += (weight / total) * ((value - middle) / unit - offset) ** 2;
  });
  const spread = Math.sqrt(squares) || 1;
  return [
    middle + offset * unit,
    spread * unit || unit,
    (-1 - offset) / spread,
    (1 - offset) / spread,
  ];
}

/**
 * Measures each feature. Only the `maxLevels` most frequent categories of a feature get an input.
 */
export function fitDesign(data: Dataset<unknown>, maxLevels: number): Design {
  const levels = data.encoder.features.map(({ categories = [] }) =>
    Math.min(categories.length, maxLevels),
  );
  const columns = levels.map((count, column) =>
    count > 0 ? [0, 1, 0, 0] : describeColumn(data, column),
  );
  const [means, deviations, lows, highs] = [0, 1, 2, 3].map((part) =>
    columns.map((column) => column[part]),
  );
  const design = { levels, means, deviations, lows, highs };
  if (inputCount(design) <= MAX_INPUTS) return design;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `With its categories one-hot, x has ${inputCount(design)} columns, but a linear model's limit is ${MAX_INPUTS}.`,
  );
}

/**
 * Calls `use` with the index and value of each input of a coded row, skipping the structural zeros.
 */
export function visitInputs(
  { levels, means, deviations, lows, highs }: Design,
  x: Matrix,
  row: number,
  use: (input: number, value: number) => void,
): void {
  for (let feature = 0, input = 0; feature < levels.length; input += levels[feature++] || 1) {
    const value = x.data[row * levels.length + feature];
    if (levels[feature] > 0) {
      if (Number.isInteger(value) && value >= 0 && value < levels[feature]) use(input + value, 1);
    } else if (Number.isFinite(value)) {
      // (value − mean) / deviation, in halves so that the difference cannot overflow.
      use(input, 2 * ((value / 2 - means[feature] / 2) / deviations[feature]));
    } else if (!Number.isNaN(value)) use(input, (value > 0 ? highs : lows)[feature]);
  }
}

/**
 * Returns rows of the design matrix, [end − start, inputs + 1]. The last column is the intercept's
 * 1.
 */
export function designRows(design: Design, x: Matrix, start: number, end: number): tf.Tensor2D {
  const width = inputCount(design) + 1;
  const cells = new Float32Array((end - start) * width);
  for (let row = start; row < end; row++) {
    const first = (row - start) * width;
    visitInputs(design, x, row, (input, value) => {
      cells[first + input] = value;
    });
    cells[first + width - 1] = 1;
  }
  return tf.tensor2d(cells, [end - start, width]);
}

/** Returns the design matrix as `designRows` does, from a coded tensor. */
export function designTensor(
  { levels, means, deviations, lows, highs }: Design,
  x: tf.Tensor2D,
): tf.Tensor2D {
  const finite = tf.div(tf.sub(x, [...means]), [...deviations]);
  const zeros = tf.zerosLike(finite);
  const extreme = tf.where(tf.greater(x, 0), tf.add(zeros, [...highs]), tf.add(zeros, [...lows]));
  const numbers = tf.where(tf.isNaN(x), zeros, tf.where(tf.isInf(x), extreme, finite));
  const inputs = levels.map((count, feature) => {
    const column = (of: tf.Tensor): tf.Tensor => tf.slice(of, [0, feature], [-1, 1]);
    return count > 0
      ? tf.cast(tf.equal(column(x), tf.range(0, count)), 'float32')
      : column(numbers);
  });
  return tf.concat([...inputs, tf.ones([x.shape[0], 1])], 1) as tf.Tensor2D;
}
