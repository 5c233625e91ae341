// Metrics of predicted labels.
import { EnsembleError, invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_CLASSES } from '../core/limits.js';
import { sum } from '../core/math.js';
import { checkOptions, oneOf, type Rules, rule } from '../core/options.js';
import type { Label, Target } from '../data/types.js';
import {
  CLASS_METRIC_RULES,
  type ClassMetricOptions,
  classIndices,
  distinctLabels,
  labelsOf,
  METRIC_RULES,
  type MetricOptions,
  openPair,
  weightedMean,
} from './inputs.js';

/** Options of `f1`, `precision` and `recall`. */
export interface F1Options extends ClassMetricOptions {
  /**
   * How to combine the classes: score only the positive class (`'binary'`), take the mean
   * (`'macro'`), pool the counts (`'micro'`), or weight each class by its true rows (`'weighted'`).
   * Default: `'binary'` with up to two classes or with `positive`, or else `'macro'`.
   */
  readonly average?: 'binary' | 'macro' | 'micro' | 'weighted';
  /** The class that `'binary'` scores. Default: the last class. */
  readonly positive?: Label;
}

const F1_RULES: Rules<F1Options> = {
  ...CLASS_METRIC_RULES,
  average: oneOf('binary', 'macro', 'micro', 'weighted'),
  positive: rule('a label', (value) => typeof value !== 'object'),
};

function readLabels(
  yTrue: unknown,
  yPred: unknown,
  options: MetricOptions,
): { truth: Label[]; predicted: Label[]; weights: Float64Array } {
  const pair = openPair(yTrue, yPred, options);
  const [truth, predicted] = [pair.truth, pair.predicted].map(labelsOf);
  const types = new Set(truth.map((label) => typeof label));
  if (predicted.some((label) => types.has(typeof label)))
    return { truth, predicted, weights: pair.weights };
  throw invalidData(
    `True labels such as ${show(truth[0])} and predicted ones such as ${show(predicted[0])} differ in type.`,
  );
}

/**
 * The share of rows whose predicted label equals the true label.
 *
 * @param yTrue The true labels.
 * @param yPred The predicted labels.
 * @param options A weight for each row.
 * @example
 * ```js
 * const predicted = await model.predict(x);
 * accuracy(y, predicted);
 * ```
 */
export function accuracy(
  yTrue: Target<Label | bigint>,
  yPred: Target<Label | bigint>,
  options: MetricOptions = {},
): number {
  const { truth, predicted, weights } = readLabels(
    yTrue,
    yPred,
    checkOptions('accuracy', METRIC_RULES, options),
  );
  return weightedMean(weights, (row) => Number(truth[row] === predicted[row]));
}

/** The classes, and the total weight of the rows in each [true class][predicted class] cell. */
export function tabulate(
  yTrue: unknown,
  yPred: unknown,
  options: ClassMetricOptions,
): { classes: readonly Label[]; counts: number[][] } {
  const { truth, predicted, weights } = readLabels(yTrue, yPred, options);
  const classes = options.classes ?? distinctLabels(truth.concat(predicted));
  checkLimit('There are', classes.length, 'distinct labels', MAX_CLASSES);
  const [rows, columns] = [truth, predicted].map((labels) => classIndices(labels, classes));
  const counts = classes.map(() => classes.map(() => 0));
  for (const [row, weight] of weights.entries()) counts[rows[row]][columns[row]] += weight;
  return { classes, counts };
}

/**
 * Counts the rows for each pair of true and predicted class.
 *
 * @param yTrue The true labels.
 * @param yPred The predicted labels.
 * @param options The order of the classes, and a weight for each row.
 * @returns The counts, or sums of weights, as [true class][predicted class].
 * @example
 * ```js
 * const truth = ['cat', 'cat', 'dog'];
 * confusionMatrix(truth, ['cat', 'dog', 'dog']); // [[1, 1], [0, 1]]
 * ```
 */
export function confusionMatrix(
  yTrue: Target<Label | bigint>,
  yPred: Target<Label | bigint>,
  options: ClassMetricOptions = {},
): number[][] {
  return tabulate(yTrue, yPred, checkOptions('confusionMatrix', CLASS_METRIC_RULES, options))
    .counts;
}

/**
 * The F1 score, which is the harmonic mean of precision and recall. A class that neither occurs nor
 * is predicted scores 0.
 *
 * @param yTrue The true labels.
 * @param yPred The predicted labels.
 * @param options How to combine the classes, the positive class, and a weight for each row.
 * @example
 * ```js
 * const predicted = await model.predict(x);
 * f1(y, predicted, { average: 'macro' });
 * ```
 */
export function f1(
  yTrue: Target<Label | bigint>,
  yPred: Target<Label | bigint>,
  options: F1Options = {},
): number {
  // F1 = 2·TP / (2·TP + FP + FN), whose denominator is the true rows plus the predicted rows.
  return averaged(
    'f1',
    yTrue,
    yPred,
    options,
    (hits, actual, predicted) => (2 * hits) / (actual + predicted),
  );
}

/**
 * The share of the rows predicted as a class that are of it. A class that is never predicted scores 0.
 *
 * @param yTrue The true labels.
 * @param yPred The predicted labels.
 * @param options As for `f1`.
 * @example
 * ```js
 * precision([1, 1, 0, 0], [1, 0, 0, 0]);
 * ```
 */
export function precision(
  yTrue: Target<Label | bigint>,
  yPred: Target<Label | bigint>,
  options: F1Options = {},
): number {
  return averaged('precision', yTrue, yPred, options, (hits, _, predicted) => hits / predicted);
}

/**
 * The share of a class's rows that are predicted as it. A class that never occurs scores 0.
 *
 * @param yTrue The true labels.
 * @param yPred The predicted labels.
 * @param options As for `f1`.
 * @example
 * ```js
 * recall([1, 1, 0, 0], [1, 0, 0, 0]);
 * ```
 */
export function recall(
  yTrue: Target<Label | bigint>,
  yPred: Target<Label | bigint>,
  options: F1Options = {},
): number {
  return averaged('recall', yTrue, yPred, options, (hits, actual) => hits / actual);
}

/** Combines a measure of each class, which is given its right, true and predicted rows. */
function averaged(
  name: string,
  yTrue: unknown,
  yPred: unknown,
  options: F1Options,
  measure: (hits: number, actual: number, predicted: number) => number,
): number {
  const { classes, counts } = tabulate(yTrue, yPred, checkOptions(name, F1_RULES, options));
  const support = counts.map(sum);
  const scores = counts.map(
    (row, k) => measure(row[k], support[k], sum(counts.map((other) => other[k]))) || 0,
  );
  const { average = classes.length <= 2 || options.positive !== undefined ? 'binary' : 'macro' } =
    options;
  if (average === 'macro') return sum(scores) / scores.length;
  if (average === 'micro') return sum(counts.map((row, k) => row[k])) / sum(support);
  if (average === 'weighted')
    return sum(scores.map((score, k) => score * support[k])) / sum(support);
  if (classes.length > 2 && options.positive === undefined) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `With ${classes.length} classes, a binary ${name} needs option positive.`,
    );
  }
  // If the only class is 0, −1 or false, it is still the negative class.
  const last = classes.length === 1 && Number(classes[0]) <= 0 ? true : classes[classes.length - 1];
  const index = classes.indexOf(options.positive ?? last);
  if (index >= 0 || classes.length === 1) return scores[index] ?? 0;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option positive names ${show(options.positive)}, which is not a class.`,
  );
}
