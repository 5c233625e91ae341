// Metrics of predicted scores: a column per class or, with two classes, one for the second class.
import { invalidData } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { checkOptions } from '../core/options.js';
import type { Label, Target } from '../data/types.js';
import {
  CLASS_METRIC_RULES,
  type ClassMetricOptions,
  openPair,
  scoresByClass,
  weightedMean,
} from './inputs.js';

const MIN_PROBABILITY = 1e-15;
/** Allows for probabilities that were rounded to a few digits. */
const TOLERANCE = 0.02;

/**
 * The log loss (cross-entropy): the mean of −ln p(true class), with p at least 10⁻¹⁵.
 *
 * @param yTrue The true labels.
 * @param yPred Probabilities as [rows, classes] or, with two classes, of the second class alone.
 * @param options The class of each column, and a weight for each row.
 * @example
 * ```js
 * const probabilities = await model.predictProba(x);
 * logLoss(y, probabilities, { classes: model.classes });
 * ```
 */
export function logLoss(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassMetricOptions = {},
): number {
  const pair = openPair(yTrue, yPred, checkOptions('logLoss', CLASS_METRIC_RULES, options));
  const { labels, columns } = scoresByClass(pair, options.classes);
  return weightedMean(pair.weights, (row) => {
    const p = columns[labels[row]][row];
    const total = sum(columns.map((column) => column[row]));
    if (p >= 0 && p <= 1 + TOLERANCE && Math.abs(total - 1) <= TOLERANCE)
      return -Math.log(Math.max(p, MIN_PROBABILITY));
    throw invalidData(
      `Row ${row} of yPred must hold probabilities, but gives its class ${p} of ${total}.`,
    );
  });
}

/**
 * The true and false positives (as weights) with each distinct score as threshold, highest first.
 */
type Curve = [truePositives: number, falsePositives: number][];

function curveOf(
  scores: Float64Array,
  isPositive: (row: number) => boolean,
  weights: Float64Array,
): Curve {
  const order = indices(scores.length).sort((a, b) => scores[b] - scores[a]);
  const curve: Curve = [[0, 0]];
  const totals = [0, 0];
  for (const [position, row] of order.entries()) {
    totals[isPositive(row) ? 0 : 1] += weights[row];
    if (scores[order[position + 1]] !== scores[row]) curve.push([totals[0], totals[1]]);
  }
  return curve;
}

/**
 * Calls `use` on the second class's curve or, with more than two classes, on the one-vs-rest curve
 * of each class that occurs. Only one curve is in memory at a time.
 */
export function mapCurves<Result>(
  name: string,
  yTrue: unknown,
  yPred: unknown,
  options: ClassMetricOptions,
  use: (curve: Curve, label: Label) => Result,
): Result[] {
  const pair = openPair(yTrue, yPred, options);
  const { classes, labels, columns } = scoresByClass(pair, options.classes);
  const results = columns.flatMap((scores, k) => {
    if (columns.length === 2 && k === 0) return [];
    const curve = curveOf(scores, (row) => labels[row] === k, pair.weights);
    return curve[curve.length - 1].includes(0) ? [] : [use(curve, classes[k])];
  });
  if (results.length > 0) return results;
  throw invalidData(`${name} needs rows of at least two classes.`);
}

/** The area under a curve between two adjacent points. `all` is the curve's last point. */
type SegmentArea = (from: Curve[number], to: Curve[number], all: Curve[number]) => number;

export function areaUnder(curve: Curve, segmentArea: SegmentArea): number {
  const all = curve[curve.length - 1];
  return sum(curve.slice(1).map((point, index) => segmentArea(curve[index], point, all)));
}

/** The trapezoid rule: mean true positive rate · the rise in false positive rate. */
export const rocStrip: SegmentArea = (from, to, all) =>
  (((from[0] + to[0]) / 2 / all[0]) * (to[1] - from[1])) / all[1];

function meanArea(
  name: string,
  yTrue: unknown,
  yPred: unknown,
  options: ClassMetricOptions,
  segmentArea: SegmentArea,
): number {
  const checked = checkOptions(name, CLASS_METRIC_RULES, options);
  const areas = mapCurves(name, yTrue, yPred, checked, (curve) => areaUnder(curve, segmentArea));
  return sum(areas) / areas.length;
}

/**
 * The area under the ROC curve: the chance that a positive row outscores a negative row, with a tie
 * counted as half (Hanley and McNeil, 1982). With more than two classes, the result is the mean
 * one-vs-rest area of the classes that occur.
 *
 * @param yTrue The true labels.
 * @param yPred Scores as [rows, classes] or, with two classes, of the second class alone.
 * @param options The class of each column, and a weight for each row.
 * @example
 * ```js
 * const probabilities = await model.predictProba(x);
 * rocAuc(y, probabilities);
 * ```
 */
export function rocAuc(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassMetricOptions = {},
): number {
  return meanArea('rocAuc', yTrue, yPred, options, rocStrip);
}

/**
 * The area under the precision-recall curve, without interpolation. With more than two classes, the
 * result is the mean one-vs-rest area of the classes that occur.
 *
 * @param yTrue The true labels.
 * @param yPred Scores as [rows, classes] or, with two classes, of the second class alone.
 * @param options The class of each column, and a weight for each row.
 * @example
 * ```js
 * const probabilities = await model.predictProba(x);
 * averagePrecision(y, probabilities);
 * ```
 */
export function averagePrecision(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassMetricOptions = {},
): number {
  return meanArea(
    'averagePrecision',
    yTrue,
    yPred,
    options,
    // AP = Σₙ (recallₙ − recallₙ₋₁) · precisionₙ, over the thresholds n.
    (from, to, all) => (((to[0] - from[0]) / all[0]) * to[0]) / (to[0] + to[1]) || 0,
  );
}

/**
 * The Brier score: the mean squared error of the second class's probability or, with more classes, of all summed.
 *
 * @param yTrue The true labels.
 * @param yPred The probabilities, as for `logLoss`.
 * @param options The order of the classes, and a weight for each row.
 * @example
 * ```js
 * brier(y, await model.predictProba(x));
 * ```
 */
export function brier(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassMetricOptions = {},
): number {
  const pair = openPair(yTrue, yPred, checkOptions('brier', CLASS_METRIC_RULES, options));
  const { labels, columns } = scoresByClass(pair, options.classes);
  const errorOf = (row: number, k: number): number => {
    const p = columns[k][row];
    if (p >= -TOLERANCE && p <= 1 + TOLERANCE) return (p - Number(labels[row] === k)) ** 2;
    throw invalidData(`Row ${row} of yPred must hold probabilities; received ${p}.`);
  };
  return weightedMean(pair.weights, (row) =>
    columns.length === 2 ? errorOf(row, 1) : sum(columns.map((_, k) => errorOf(row, k))),
  );
}
