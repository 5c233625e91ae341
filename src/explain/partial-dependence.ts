import { EnsembleError, invalidData, show } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { abortSignal, checkOptions, integer, oneOf } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import type { Feature, Input, Label } from '../data/types.js';
import type { AnyModel } from '../ensemble/from-json.js';
import { readColumn, subjectOf, workingCopy, writeColumn } from './subject.js';

export interface PartialDependence {
  readonly feature: string;
  /** Ascending numbers (epoch milliseconds for a date), or categories. */
  readonly grid: Label[];
  /** [grid][output] */
  readonly values: number[][];
}

export interface PartialDependenceOptions {
  /** The most points in the grid. Default 50. */
  readonly gridSize?: number;
  /** Default `'value'`. */
  readonly output?: 'value' | 'raw';
  readonly signal?: AbortSignal;
}

/** The share of the rows at each end that an even grid leaves out, so that outliers do not stretch it. */
const TAIL = 0.05;

function findFeature(features: readonly Feature[], feature: string | number): number {
  const column = features.findIndex(({ name }, index) => feature === name || feature === index);
  if (column >= 0) return column;
  throw new EnsembleError(
    'INVALID_OPTION',
    `The feature must be the name or index of one of the model's ${features.length}; received ${show(feature)}.`,
  );
}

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

/** The codes of all `count` categories or, of more than `size`, the commonest in `cells`. */
function categoryGrid(cells: Float64Array, size: number, count: number): number[] {
  const rows = new Float64Array(count);
  for (const code of cells) if (code in rows) rows[code]++;
  const commonest = indices(count).sort((a, b) => rows[b] - rows[a] || a - b);
  return [...commonest.subarray(0, size).sort()];
}

/** The mean prediction on `x` when one feature is set, in every row, to each value of a grid. */
export async function partialDependence(
  model: AnyModel,
  x: Input,
  feature: string | number,
  options: PartialDependenceOptions = {},
): Promise<PartialDependence> {
  const caller = 'partialDependence';
  const rules = { gridSize: integer(2), output: oneOf('value', 'raw'), signal: abortSignal };
  const { gridSize = 50, output, signal } = checkOptions(caller, rules, options);
  const subject = subjectOf(caller, model);
  const { encoder, predictor, request } = subject;
  const column = findFeature(encoder.features, feature);
  const { name, categories } = encoder.features[column];
  const coded = await workingCopy(subject, x, signal);
  const cells = readColumn(coded, column);
  const points = categories
    ? categoryGrid(cells, gridSize, categories.length)
    : numberGrid(cells, gridSize);
  if (points.length === 0) throw invalidData(`Column ${show(name)} of x has no finite value.`);

  const values: number[][] = [];
  for (const point of points) {
    await checkpoint(signal);
    writeColumn(coded, column, () => point);
    const prediction = await predictor.predict(coded, { ...request, output, signal });
    const [rows, width] = prediction.shape;
    values.push(Array.from(indices(width), (k) => sum(readColumn(prediction, k)) / rows));
  }
  return {
    feature: name,
    grid: categories ? points.map((code) => categories[code]) : points,
    values,
  };
}
