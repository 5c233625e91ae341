// Split conformal prediction (Vovk et al., 2005), and its form for quantile models (Romano et al., 2019).
import { EnsembleError, invalidData } from '../core/errors.js';
import { abortSignal, between, checkOptions } from '../core/options.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { ConformalClassifier, ConformalRegressor } from '../ensemble/decisions/index.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import type { AnyRegressor, RegressionValue } from '../ensemble/regressor.js';
import { type HeldOut, predictHeldOut } from './held-out.js';

/** Options of `conformalize`. */
export interface ConformalizeOptions {
  /** The share of new rows whose interval or set should hold the truth. Default 0.9. */
  readonly coverage?: number;
  /** Cancels the work. Default: none. */
  readonly signal?: AbortSignal;
}

/** Keeps 0.9 · 10 from rounding up to 10. */
const NUDGE = 1e-9;

/** [rows] how far each row's truth lies outside its prediction, or minus its class's probability. */
function missesOf({
  values: {
    data,
    shape: [rows, width],
  },
  target,
}: HeldOut<AnyTarget>): Float64Array {
  const misses = new Float64Array(rows);
  if (isClassTarget(target)) return misses.map((_, row) => -data[row * width + target.labels[row]]);
  const isAscending = data.every((value, at) => at % width === 0 || value >= data[at - 1]);
  if (target.columns.length > 1 || !isAscending)
    throw new EnsembleError(
      'INVALID_MODEL',
      'conformalize takes a regressor of one output, or of several quantiles of one column of y.',
    );
  const [y] = target.columns;
  return misses.map((_, row) =>
    Math.max(data[row * width] - y[row], y[row] - data[(row + 1) * width - 1]),
  );
}

/**
 * Returns a classifier that also gives sets of classes, which hold the true class for a stated share of new rows.
 *
 * @param model A fitted classifier, which is left as it is.
 * @param x Rows that it was not trained on, and that are like the rows to come.
 * @param y Their labels.
 * @param options The share to cover.
 * @example
 * ```js
 * const careful = await conformalize(model, x, y, { coverage: 0.9 });
 * const sets = await careful.predictSet(x);
 * ```
 */
export function conformalize<Model extends AnyClassifier>(
  model: Model,
  x: Input,
  y: Target<Label | bigint>,
  options?: ConformalizeOptions,
): Promise<ConformalClassifier<Model['classes'][number]>>;
/**
 * Returns a regressor that also gives intervals, which hold the true value for a stated share of new rows.
 *
 * @param model A fitted regressor. If it predicts several quantiles, each interval is its outer two, moved by one margin.
 * @param x Rows that it was not trained on, and that are like the rows to come.
 * @param y Their values.
 * @param options The share to cover.
 */
export function conformalize<Y extends RegressionValue>(
  model: AnyRegressor<Y>,
  x: Input,
  y: Target<number | bigint>,
  options?: ConformalizeOptions,
): Promise<ConformalRegressor<Y>>;
export async function conformalize(
  model: AnyModel,
  x: Input,
  y: unknown,
  options: ConformalizeOptions = {},
): Promise<AnyModel> {
  const { coverage = 0.9, signal } = checkOptions(
    'conformalize',
    { coverage: between(0, 1), signal: abortSignal },
    options,
  );
  const held = await predictHeldOut('conformalize', ['classification', 'regression'], model, x, y, {
    signal,
  });
  const misses = missesOf(held).sort();
  // A new row's miss is among the smallest ⌈coverage · (n + 1)⌉ of n + 1 with at least that chance.
  const rank = Math.max(Math.ceil(coverage * (misses.length + 1) - NUDGE), 1);
  if (rank > misses.length) {
    const needed = Math.ceil(coverage / (1 - coverage) - NUDGE);
    throw invalidData(
      `A coverage of ${coverage} needs at least ${needed} rows; received ${misses.length}.`,
    );
  }
  const learned = { coverage, margin: misses[rank - 1] + 0 };
  return isClassTarget(held.target)
    ? held.wrap(ConformalClassifier<Label>, learned)
    : held.wrap(ConformalRegressor<number>, learned);
}
