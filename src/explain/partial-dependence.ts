import { EnsembleError, invalidData, show } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { abortSignal, checkOptions, integer, oneOf } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import type { Feature, Input, Label } from '../data/types.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { readColumn, rederive, snapshotOf, workingCopy, writeColumn } from './snapshot.js';

/** The result of `partialDependence`. */
export interface PartialDependence {
  /** The feature's name. */
  readonly feature: string;
  /** The feature's values: ascending numbers (epoch milliseconds for a date), or categories. */
  readonly grid: Label[];
  /** [grid point][output] the mean prediction. */
  readonly values: number[][];
}

/** Options of `partialDependence`. */
export interface PartialDependenceOptions {
  /** The most points in the grid. Default 50. */
  readonly gridSize?: number;
  /** Whether to average the predictions, or the raw outputs before the link. Default `'value'`. */
  readonly output?: 'value' | 'raw';
  /** Cancels the computation. Default: none. */
  readonly signal?: AbortSignal;
}

/**
 * An evenly spaced grid omits this share of the rows at each end, so outliers do not stretch it.
 */
const TAIL = 0.05;

function findFeature(features: readonly Feature[], feature: string | number): number {
  const column = features.findIndex(({ name }, index) => feature === name || feature === index);
  if (column >= 0) return column;
  throw new EnsembleError(
    'INVALID_OPTION',
    `The feature must be the name or index of one of the model's ${features.length}; received ${show(feature)}.`,
  );
}

/** The distinct finite values in `cells` or, if there are over `size`, an evenly spaced grid. */
function numberGrid(cells: Float64Array, size: number): number[] {
  const sorted = cells.filter(Number.isFinite).sort();
  const distinct = sorted.filter((value, at) => value !== sorted[at - 1]);
  if (distinct.length <= size) return [...distinct];
  const last = sorted.length - 1;
  const cut = Math.round(TAIL * last);
  const skip = sorted[cut] < sorted[last - cut] ? cut : 0;
  const points = Array.from({ length: size }, (_, step) => {
    const share = step / (size - 1);
    return (1 - share) * sorted[skip] + share * sorted[last - skip];
  });
  return [...new Set(points)].sort((a, b) => a - b);
}

/** The codes of the `size` commonest categories in `cells`, out of `count`, in ascending order. */
function categoryGrid(cells: Float64Array, size: number, count: number): number[] {
  const rows = new Float64Array(count);
  for (const code of cells) if (code in rows) rows[code]++;
  const commonest = indices(count).sort((a, b) => rows[b] - rows[a] || a - b);
  return [...commonest.subarray(0, size).sort()];
}

/**
 * Partial dependence (Friedman, 2001): the mean prediction when one feature is set, in every row,
 * to each value of a grid.
 *
 * @param model A fitted model.
 * @param x The rows to average over, which also set the grid's range.
 * @param feature The feature's name or index.
 * @param options The size of the grid, the output to average, and an abort signal.
 * @example
 * ```js
 * const { grid, values } = await partialDependence(model, x, 'job');
 * grid; // ['clerk', 'pilot']
 * ```
 */
export async function partialDependence(
  model: AnyModel,
  x: Input,
  feature: string | number,
  options: PartialDependenceOptions = {},
): Promise<PartialDependence> {
  const caller = 'partialDependence';
  const rules = { gridSize: integer(2), output: oneOf('value', 'raw'), signal: abortSignal };
  const { gridSize = 50, output, signal } = checkOptions(caller, rules, options);
  const snapshot = snapshotOf(caller, model);
  const { encoder, predictor, request } = snapshot;
  const column = findFeature(encoder.given, feature);
  const { name, categories } = encoder.features[column];
  const coded = await workingCopy(snapshot, x, signal);
  const cells = readColumn(coded, column);
  const points = categories
    ? categoryGrid(cells, gridSize, categories.length)
    : numberGrid(cells, gridSize);
  if (points.length === 0) throw invalidData(`Column ${show(name)} of x has no finite value.`);

  const values: number[][] = [];
  for (const point of points) {
    await checkpoint(signal);
    writeColumn(coded, column, () => point);
    rederive(snapshot, coded, column);
    const prediction = await predictor.predict(coded, { ...request, output, signal });
    const [rows, width] = prediction.shape;
    // PD(v) = the mean over rows i of f(xᵢ with the feature set to v)
    values.push(Array.from(indices(width), (k) => sum(readColumn(prediction, k)) / rows));
  }
  return {
    feature: name,
    grid: categories ? points.map((code) => categories[code]) : points,
    values,
  };
}
