// Metrics of predicted scores: a column per class or, for two classes, only the second's.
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
const SLACK = 0.02;

/** The mean of −ln p(true class). */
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
    if (p >= 0 && p <= 1 + SLACK && Math.abs(total - 1) <= SLACK)
      return -Math.log(Math.max(p, MIN_PROBABILITY));
    throw invalidData(
      `Row ${row} of yPred must hold probabilities, but gives its class ${p} of ${total}.`,
    );
  });
}

/** The positive and negative weight at or above each distinct score, from the highest down. */
type Curve = [positive: number, negative: number][];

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
 * `use` of the second class's curve or, for more classes, of each that occurs against the rest.
 * One curve is held at a time.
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

type Strip = (from: Curve[number], to: Curve[number], all: Curve[number]) => number;

export function areaUnder(curve: Curve, strip: Strip): number {
  const all = curve[curve.length - 1];
  return sum(curve.slice(1).map((point, index) => strip(curve[index], point, all)));
}

export const rocStrip: Strip = (from, to, all) =>
  (((from[0] + to[0]) / 2 / all[0]) * (to[1] - from[1])) / all[1];

function meanArea(
  name: string,
  yTrue: unknown,
  yPred: unknown,
  options: ClassMetricOptions,
  strip: Strip,
): number {
  const checked = checkOptions(name, CLASS_METRIC_RULES, options);
  const areas = mapCurves(name, yTrue, yPred, checked, (curve) => areaUnder(curve, strip));
  return sum(areas) / areas.length;
}

/** The chance that a positive row outscores a negative one, where a tie counts half. */
export function rocAuc(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassMetricOptions = {},
): number {
  return meanArea('rocAuc', yTrue, yPred, options, rocStrip);
}

/** Σ (the rise in recall) · precision, over the thresholds. */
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
    (from, to, all) => (((to[0] - from[0]) / all[0]) * to[0]) / (to[0] + to[1]) || 0,
  );
}
