// Regression metrics. With several outputs, each metric is the mean of its values per output.
import { invalidData } from '../core/errors.js';
import { largest, sum } from '../core/math.js';
import { checkOptions, rule } from '../core/options.js';
import type { Target } from '../data/types.js';
import { columnsOf, METRIC_RULES, type MetricOptions, openPair, weightedMean } from './inputs.js';

type Numbers = Target<number | bigint>;

function meanOverOutputs(
  name: string,
  yTrue: unknown,
  yPred: unknown,
  options: MetricOptions,
  measure: (
    errors: Float64Array,
    weights: Float64Array,
    truth: Float64Array,
    predicted: Float64Array,
  ) => number,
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
      predicted[k],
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

/** Options of `pinball`. */
export interface PinballOptions extends MetricOptions {
  /** The quantile that was predicted, or that of each column of predictions. Default 0.5. */
  readonly quantile?: number | readonly number[];
}

const QUANTILES = rule('a number from 0 to 1, or an array of them', (value) =>
  [value].flat().every((each) => typeof each === 'number' && each >= 0 && each <= 1),
);

/**
 * The pinball loss of predicted quantiles (Koenker and Bassett, 1978), as the mean over rows and columns.
 *
 * @param yTrue The true values. One column serves every quantile.
 * @param yPred The predicted values.
 * @param options The quantiles, and a weight for each row.
 * @example
 * ```js
 * pinball([1, 2, 3], [[0, 2], [1, 4], [2, 5]], { quantile: [0.1, 0.9] });
 * ```
 */
export function pinball(yTrue: Numbers, yPred: Numbers, options: PinballOptions = {}): number {
  const { quantile = 0.5, ...rest } = checkOptions(
    'pinball',
    { ...METRIC_RULES, quantile: QUANTILES },
    options,
  );
  const pair = openPair(yTrue, yPred, rest);
  const [truth, predicted] = [pair.truth, pair.predicted].map(columnsOf);
  const levels = [quantile].flat();
  if ([truth, levels].some(({ length }) => length !== 1 && length !== predicted.length))
    throw invalidData(
      `yPred has ${predicted.length} columns, but yTrue has ${truth.length} and quantile ${levels.length}.`,
    );
  const losses = predicted.map((values, k) =>
    weightedMean(pair.weights, (row) => {
      const [level, error] = [levels[k] ?? levels[0], (truth[k] ?? truth[0])[row] - values[row]];
      return Math.max(level * error, (level - 1) * error);
    }),
  );
  return sum(losses) / losses.length;
}

/**
 * The mean Poisson deviance, 2·(y·ln(y/ŷ) − y + ŷ), for counts.
 *
 * @param yTrue The true values, each at least 0.
 * @param yPred The predicted values, each above 0.
 * @param options A weight for each row.
 * @example
 * ```js
 * poissonDeviance([0, 2, 5], [0.5, 2, 4]);
 * ```
 */
export function poissonDeviance(
  yTrue: Numbers,
  yPred: Numbers,
  options: MetricOptions = {},
): number {
  return meanOverOutputs('poissonDeviance', yTrue, yPred, options, (_, weights, truth, predicted) =>
    weightedMean(weights, (row) => {
      const [y, mean] = [truth[row], predicted[row]];
      if (y >= 0 && mean > 0) return 2 * ((y && y * Math.log(y / mean)) - y + mean);
      throw invalidData(
        `poissonDeviance needs y of at least 0 and a prediction above 0; row ${row} has ${y} and ${mean}.`,
      );
    }),
  );
}
