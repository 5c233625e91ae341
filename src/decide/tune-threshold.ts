import { EnsembleError } from '../core/errors.js';
import { indices } from '../core/math.js';
import { checkOptions, isRecord, nonNegative, oneOf, type Rules, rule } from '../core/options.js';
import type { ClassTarget } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { ThresholdClassifier } from '../ensemble/decisions/index.js';
import { classTotals, HELD_OUT_RULES, type HeldOutOptions, predictHeldOut } from './held-out.js';

/** Each takes the weights of the true and false positives, and those of all the positive and negative rows. */
const MEASURES = {
  f1: (hits, alarms, positives) => (2 * hits) / (hits + alarms + positives),
  accuracy: (hits, alarms, positives, negatives) =>
    (hits + negatives - alarms) / (positives + negatives),
  balancedAccuracy: (hits, alarms, positives, negatives) =>
    (hits / positives + 1 - alarms / negatives) / 2,
  precision: (hits, alarms) => hits / (hits + alarms) || 0,
  recall: (hits, _, positives) => hits / positives,
} satisfies Record<
  string,
  (hits: number, alarms: number, positives: number, negatives: number) => number
>;

/** Options of `tuneThreshold`. The positive class is `classes[1]`. */
export interface TuneThresholdOptions extends HeldOutOptions {
  /** What to maximise. Default `'f1'`, unless `costs` is given. */
  readonly metric?: 'f1' | 'accuracy' | 'balancedAccuracy' | 'precision' | 'recall';
  /** What each kind of mistake costs, by name or as [true class][predicted class]. Their total is minimised. */
  readonly costs?:
    | { readonly falsePositive: number; readonly falseNegative: number }
    | readonly (readonly number[])[];
}

const isPair = (value: unknown, accepts: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.length === 2 && value.every(accepts);

const RULES: Rules<TuneThresholdOptions> = {
  ...HELD_OUT_RULES,
  metric: oneOf(...Object.keys(MEASURES)),
  costs: rule(
    '{ falsePositive, falseNegative } of at least 0, or a 2 × 2 matrix',
    (value) =>
      isPair(value, (row) => isPair(row, Number.isFinite)) ||
      (isRecord(value) &&
        Object.keys(value).length === 2 &&
        [value.falsePositive, value.falseNegative].every(nonNegative.accepts)),
  ),
};

/**
 * Returns a classifier of two classes whose `predict` uses the threshold that does best on these rows.
 *
 * @param model A fitted classifier of two classes, which is left as it is.
 * @param x Rows that it was not trained on.
 * @param y Their labels.
 * @param options The metric to maximise or the costs to minimise, and any row weights.
 * @example
 * ```js
 * const wary = await tuneThreshold(model, x, y, { costs: { falsePositive: 1, falseNegative: 5 } });
 * const [threshold, labels] = [wary.threshold, await wary.predict(x)];
 * ```
 */
export async function tuneThreshold<Model extends AnyClassifier>(
  model: Model,
  x: Input,
  y: Target<Label | bigint>,
  options: TuneThresholdOptions = {},
): Promise<ThresholdClassifier<Model['classes'][number]>> {
  const { metric, costs, ...rest } = checkOptions('tuneThreshold', RULES, options);
  if (metric && costs)
    throw new EnsembleError('INVALID_OPTION', 'tuneThreshold takes metric or costs, not both.');
  const {
    values,
    target: { labels },
    weights,
    wrap,
  } = await predictHeldOut<ClassTarget>('tuneThreshold', ['classification'], model, x, y, rest);
  const [rows, width] = values.shape;
  if (width !== 2)
    throw new EnsembleError(
      'INVALID_MODEL',
      `tuneThreshold needs two classes, and the model has ${width}.`,
    );
  const [negatives, positives] = classTotals('tuneThreshold', labels, weights, 2);
  const matrix =
    costs &&
    ('falsePositive' in costs
      ? [
          [0, costs.falsePositive],
          [costs.falseNegative, 0],
        ]
      : costs);
  const merit = ([alarms, hits]: number[]): number =>
    matrix
      ? hits * (matrix[1][0] - matrix[1][1]) + alarms * (matrix[0][0] - matrix[0][1])
      : MEASURES[metric ?? 'f1'](hits, alarms, positives, negatives);

  // The threshold comes down past one probability at a time. It starts above them all, where no row is positive.
  const chance = (row: number): number => values.data[2 * row + 1];
  const order = indices(rows).sort((a, b) => chance(b) - chance(a));
  const taken = [0, 0];
  let best = { threshold: 1 + 2 ** -20, merit: merit(taken) };
  for (const [at, row] of order.entries()) {
    taken[labels[row]] += weights[row];
    const next = at + 1 < rows ? chance(order[at + 1]) : -chance(row);
    if (next === chance(row) && at + 1 < rows) continue;
    const middle = (chance(row) + next) / 2;
    if (merit(taken) > best.merit)
      best = { threshold: middle > next ? middle : chance(row), merit: merit(taken) };
  }
  return wrap(ThresholdClassifier<Model['classes'][number]>, { threshold: best.threshold });
}
