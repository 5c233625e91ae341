import { EnsembleError, invalidData, show } from '../core/errors.js';
import { largest } from '../core/math.js';
import { toScalar } from './cells.js';
import { inputRow, type RowSelection } from './rows.js';
import type { ClassTarget } from './targets.js';
import type { Label } from './types.js';
import { readNumber, type Values } from './values.js';

export type ClassWeight =
  'balanced' | ReadonlyMap<Label, number> | Readonly<Record<string, number>>;

export function readWeights(values: Values): Float64Array {
  if ((values.width ?? 1) > 1) {
    throw invalidData(`${values.name} must hold one number per row.`);
  }
  const weights = new Float64Array(values.rows);
  for (let row = 0; row < values.rows; row++) {
    weights[row] = readNumber(values, row, 0);
    if (weights[row] < 0) {
      throw invalidData(
        `Row ${row} of ${values.name} must not be negative; received ${weights[row]}.`,
      );
    }
  }
  return weights;
}

/** Returns the class weights as a map, and the function that gives a label's key in that map. */
export function namedWeights(classWeight: Exclude<ClassWeight, 'balanced'>): {
  given: Map<Label, number>;
  keyOf(label: Label): Label;
} {
  // A record's keys are strings whatever the labels are; a Map tells 1 from "1".
  const isMap = classWeight instanceof Map;
  return {
    given: new Map<Label, number>(isMap ? classWeight : Object.entries(classWeight)),
    keyOf: (label) => (isMap ? label : String(label)),
  };
}

/** Returns each class's weight factor. `weights` is indexed by input row. */
export function classFactors(
  classWeight: ClassWeight,
  { classes, labels }: ClassTarget,
  rows: RowSelection,
  weights: Float64Array,
  y?: Values,
): number[] {
  if (classWeight === 'balanced') {
    // factor = 1 / (the class's total weight), so that every class weighs the same.
    const totals = classes.map(() => 0);
    for (let position = 0; position < rows.count; position++) {
      totals[labels[position]] += weights[inputRow(rows, position)];
    }
    return totals.map((total) => 1 / total);
  }
  const { given, keyOf } = namedWeights(classWeight);
  const keys = classes.map(keyOf);
  for (const key of given.keys()) {
    // A class may be in y and not in `classes`, if all its rows have weight 0.
    const isRowOf = (_: number, row: number): boolean =>
      keyOf(toScalar(y?.read(row, 0)) ?? NaN) === key;
    if (keys.includes(key) || weights.some(isRowOf)) continue;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option classWeight names ${show(key)}, which is not a class of y.`,
    );
  }
  return keys.map((key) => given.get(key) ?? 1);
}

/** Returns the selected rows' weights scaled to a mean of 1, or undefined if they are all equal. */
export function normalizeWeights(
  weights: Float64Array,
  rows: RowSelection,
): Float32Array | undefined {
  // Dividing by the largest first keeps the sum finite.
  const top = largest(weights);
  let total = 0;
  for (const weight of weights) total += weight / top;
  if (total === rows.count) return undefined;
  const scaled = new Float32Array(rows.count);
  for (let position = 0; position < rows.count; position++) {
    scaled[position] = (weights[inputRow(rows, position)] / top) * (rows.count / total);
  }
  return scaled;
}

const MEDIAN_SAMPLE = 4096;

/** Estimates the median weight, capped at 1. A few very heavy rows push it far below the mean of 1. */
export function typicalWeight(weights?: Float32Array): number {
  if (!weights) return 1;
  const length = Math.min(weights.length, MEDIAN_SAMPLE);
  const sample = Float32Array.from(
    { length },
    (_, i) => weights[Math.floor((i * weights.length) / length)],
  );
  return Math.min(sample.sort()[length >> 1], 1);
}
