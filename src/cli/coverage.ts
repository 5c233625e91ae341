// How often the truth is within a model's interval or set of classes, or below its quantile.
import { toRows } from '../data/matrix.js';
import type { Matrix } from '../data/types.js';
import { ConformalClassifier, ConformalRegressor } from '../ensemble/decisions/index.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { formatPercent } from '../plot/format.js';
import { meanOf, type Predicted, quantilesOf } from './scores.js';
import { formatScore } from './terminal.js';

export interface Coverage {
  readonly of: 'interval' | 'set' | 'quantile';
  /** The share of rows that the model was made to cover, and the share that it did. */
  readonly wanted: number;
  readonly observed: number;
  /** The mean width of the intervals in the target's units, or the mean number of classes in a set. */
  readonly meanSize?: number;
}

export type Interval = readonly [low: number, high: number];

/** Each row's conformal interval, or else its lowest and highest quantile, if the model has two. */
export function intervalsOf(
  model: AnyModel,
  prediction: Matrix,
): { wanted: number; intervals: Interval[] } | undefined {
  if (model instanceof ConformalRegressor)
    return { wanted: model.coverage, intervals: model.intervalsOf(prediction) };
  const levels = quantilesOf(model) ?? [];
  const last = levels.length - 1;
  if (last < 1) return undefined;
  // Rounded, since 0.95 − 0.05 is not 0.9 in float64.
  const wanted = Number((levels[last] - levels[0]).toPrecision(12));
  return { wanted, intervals: toRows(prediction).map((row) => [row[0], row[last]]) };
}

/** The share of rows whose target is at or below this output of the model. */
export function shareBelow(predicted: Predicted, output: number): number {
  const { data, shape } = predicted.prediction;
  return meanOf(predicted, (row) =>
    Number(Number(predicted.truth[row]) <= data[row * shape[1] + output]),
  );
}

/** Returns undefined for a model that has no intervals, sets or quantiles. */
export function coverageOf(model: AnyModel, predicted: Predicted): Coverage | undefined {
  const { truth, prediction } = predicted;
  if (model instanceof ConformalClassifier) {
    const sets = model.setsOf(prediction);
    return {
      of: 'set',
      wanted: model.coverage,
      observed: meanOf(predicted, (row) => Number(sets[row].includes(truth[row]))),
      meanSize: meanOf(predicted, (row) => sets[row].length),
    };
  }
  const found = intervalsOf(model, prediction);
  if (found) {
    const { wanted, intervals } = found;
    const covers = ([low, high]: Interval, y: number): boolean => low <= y && y <= high;
    return {
      of: 'interval',
      wanted,
      observed: meanOf(predicted, (row) => Number(covers(intervals[row], Number(truth[row])))),
      meanSize: meanOf(predicted, (row) => intervals[row][1] - intervals[row][0]),
    };
  }
  const [level] = quantilesOf(model) ?? [];
  if (level === undefined) return undefined;
  return { of: 'quantile', wanted: level, observed: shareBelow(predicted, 0) };
}

/** Completes "80% of rows …". */
export const COVERED = {
  interval: 'are inside their interval',
  set: 'have their class in their set',
  quantile: 'are at or below their quantile',
};

export function coverageLines(coverage?: Coverage): string[] {
  if (!coverage) return [];
  const { of, wanted, observed, meanSize } = coverage;
  const share = `${formatPercent(observed)} of rows ${COVERED[of]}`;
  const lines = ['', `${'Coverage'.padEnd(11)}${share}; the aim is ${formatPercent(wanted)}`];
  if (meanSize === undefined) return lines;
  return [...lines, (of === 'set' ? 'Mean size' : 'Mean width').padEnd(11) + formatScore(meanSize)];
}
