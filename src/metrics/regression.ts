// Regression metrics. With several outputs, each metric is the mean of its values per output.
import { invalidData } from '../core/errors.js';
import { largest, sum } from '../core/math.js';
import { checkOptions } from '../core/options.js';
import type { Target } from '../data/types.js';
import { columnsOf, METRIC_RULES, type MetricOptions, openPair, weightedMean } from './inputs.js';

type Numbers = Target<number | bigint>;

function meanOverOutputs(
  name: string,
  yTrue: unknown,
  yPred: unknown,
  options: MetricOptions,
  measure: (errors: Float64Array, weights: Float64Array, truth: Float64Array) => number,
): number {
  const pair = openPair(yTrue, yPred, checkOptions(name, METRIC_RULES, options));
  const [truth, predicted] = [pair.truth, pair.predicted].map(columnsOf);
  if (truth.length !== predicted.length) {
    throw invalidData(`yTrue has ${truth.length} columns, but yPred has ${predicted.length}.`);
  }
  const values = truth.map((column, k) =>
    measure(
      column.map((value, row) => value - predicted[k][row]),
      pair.weights,
      column,
    ),
  );
  return sum(values) / values.length;
}

/** Divides by the largest magnitude first, since squaring could overflow or underflow float64. */
function rootMeanSquare(values: Float64Array, weights: Float64Array): number {
  const unit = largest(values.map(Math.abs)) || 1;
  return unit * Math.sqrt(weightedMean(weights, (row) => (values[row] / unit) ** 2));
}

/**
 * The root mean squared error, √mean((y − ŷ)²), averaged over the outputs.
 *
 * @param yTrue The true values, as [rows] or [rows, outputs].
 * @param yPred The predicted values, in the same shape.
 * @param options A weight for each row.
 * @example
 * ```js
 * const truth = [3, 5, 8];
 * rmse(truth, [2.5, 5, 9]);
 * ```
 */
export function rmse(yTrue: Numbers, yPred: Numbers, options: MetricOptions = {}): number {
  return meanOverOutputs('rmse', yTrue, yPred, options, rootMeanSquare);
}

/**
 * The mean absolute error, mean(|y − ŷ|), averaged over the outputs.
 *
 * @param yTrue The true values, as [rows] or [rows, outputs].
 * @param yPred The predicted values, in the same shape.
 * @param options A weight for each row.
 * @example
 * ```js
 * const truth = [3, 5, 8];
 * mae(truth, [2.5, 5, 9], { sampleWeight: [1, 1, 2] });
 * ```
 */
export function mae(yTrue: Numbers, yPred: Numbers, options: MetricOptions = {}): number {
  return meanOverOutputs('mae', yTrue, yPred, options, (errors, weights) =>
    weightedMean(weights, (row) => Math.abs(errors[row])),
  );
}

/**
 * The coefficient of determination, R² = 1 − Σ(y − ŷ)² / Σ(y − ȳ)², averaged over the outputs. A
 * constant y scores 1 if it is predicted exactly, or else 0. A single row scores NaN.
 *
 * @param yTrue The true values, as [rows] or [rows, outputs].
 * @param yPred The predicted values, in the same shape.
 * @param options A weight for each row.
 * @example
 * ```js
 * const truth = [3, 5, 8];
 * r2(truth, [2.5, 5, 9]);
 * ```
 */
export function r2(yTrue: Numbers, yPred: Numbers, options: MetricOptions = {}): number {
  return meanOverOutputs('r2', yTrue, yPred, options, (errors, weights, truth) => {
    if (truth.length < 2) return NaN;
    // Measuring from the first value gives a constant y a spread of exactly 0.
    const offset = weightedMean(weights, (row) => truth[row] - truth[0]);
    const spread = rootMeanSquare(
      truth.map((value) => value - truth[0] - offset),
      weights,
    );
    const error = rootMeanSquare(errors, weights);
    return spread > 0 ? 1 - (error / spread) ** 2 : Number(error === 0);
  });
}

/** The weighted mean, over rows and outputs, of the loss `term` of a value and its prediction. */
export function meanOfTerms(
  yTrue: Numbers,
  yPred: Numbers,
  options: MetricOptions,
  term: (y: number, predicted: number, column: number) => number,
): number {
  const { truth, predicted, weights } = openPair(yTrue, yPred, options);
  const predictions = columnsOf(predicted);
  const values = columnsOf(truth).map((y, k) =>
    weightedMean(weights, (row) => term(y[row], predictions[k][row], k)),
  );
  return sum(values) / values.length;
}
