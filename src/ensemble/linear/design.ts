// Builds a linear model's design matrix from coded features. A number becomes one standardised
// input, and a category becomes one-hot inputs.

import { sum } from '../../core/math.js';
import { isSparse } from '../../data/sparse.js';
import type { Matrix } from '../../data/types.js';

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

/** Returns a number's input. */
export function standardize(
  { means, deviations, lows, highs }: Design,
  feature: number,
  value: number,
): number {
  // (value − mean) / deviation, in halves so that the difference cannot overflow.
  if (Number.isFinite(value)) return 2 * ((value / 2 - means[feature] / 2) / deviations[feature]);
  return Number.isNaN(value) ? 0 : (value > 0 ? highs : lows)[feature];
}

/**
 * Calls `use` with the index and value of each input of a coded row, skipping the structural zeros.
 */
export function visitInputs(
  design: Design,
  x: Matrix,
  row: number,
  use: (input: number, value: number) => void,
): void {
  const { levels } = design;
  // Sparse rows have only numbers. Their inputs are given less those of a row of zeros.
  if (isSparse(x)) {
    for (let at = x.indptr[row]; at < x.indptr[row + 1]; at++) {
      const feature = x.indices[at];
      use(feature, standardize(design, feature, x.data[at]) - standardize(design, feature, 0));
    }
    return;
  }
  for (let feature = 0, input = 0; feature < levels.length; input += levels[feature++] || 1) {
    const value = x.data[row * levels.length + feature];
    if (levels[feature] === 0) use(input, standardize(design, feature, value));
    else if (Number.isInteger(value) && value >= 0 && value < levels[feature])
      use(input + value, 1);
  }
}

/** Returns Σ β·input over the numbers, for a row in which they are all 0. */
export function sumAtZero(design: Design, coefficients: ArrayLike<number>): number {
  let [input, total] = [0, 0];
  for (const [feature, count] of design.levels.entries()) {
    if (count === 0) total += coefficients[input] * standardize(design, feature, 0);
    input += count || 1;
  }
  return total;
}
