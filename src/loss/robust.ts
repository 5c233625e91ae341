// Losses that grow only linearly with a large error, so that outliers pull little.
import * as tf from '@tensorflow/tfjs-core';
import { clamp, indices, largest, sum } from '../core/math.js';
import { type Loss, type Objective, scaledTargets } from './loss.js';
import { spreadAround, weightedMean } from './squared-error.js';

/** The loss per unit of y above the prediction, and per unit below it. */
export type Slopes = readonly [above: number, below: number];

/** The median absolute deviation times this is 1.345 σ of normal data: Huber's choice of δ. */
const HUBER_FACTOR = 1.345 / 0.6745;
/** Scaled targets stay below its inverse, however far out they lie. */
const LEAST_SCALE = 1e-9;

/** With slopes (τ, 1 − τ) the quantile loss, and with (1, 1) the absolute error. */
export function pinball(slopes: readonly Slopes[]): Loss {
  const gradientOf = (errors: tf.Tensor): tf.Tensor => {
    const [above, below] = [0, 1].map((side) => slopes.map((pair) => [pair[side]]));
    const sign = tf.sign(errors);
    return tf.sub(tf.mul(tf.relu(sign), below), tf.mul(tf.relu(tf.neg(sign)), above));
  };
  return {
    kernel: 'pinball',
    parameters: (column) => slopes[column],
    minHessian: 0,
    unitHessian: true,
    derivatives: (y, raw) => ({ gradient: gradientOf(tf.sub(raw, y)), hessian: tf.onesLike(raw) }),
    values: (y, raw) => tf.mul(gradientOf(tf.sub(raw, y)), tf.sub(raw, y)),
  };
}

/** ½e² for an error e within ±δ, and δ·(|e| − ½δ) beyond. */
export function huber(deltas: readonly number[]): Loss {
  const clip = (errors: tf.Tensor): tf.Tensor => {
    const limits = tf.tensor2d(deltas.map((delta) => [delta]));
    return tf.minimum(tf.maximum(errors, tf.neg(limits)), limits);
  };
  return {
    kernel: 'huber',
    parameters: (column) => [deltas[column]],
    minHessian: 0,
    unitHessian: true,
    derivatives: (y, raw) => ({ gradient: clip(tf.sub(raw, y)), hessian: tf.onesLike(raw) }),
    values(y, raw) {
      const errors = tf.sub(raw, y);
      const clipped = clip(errors);
      return tf.mul(clipped, tf.sub(errors, tf.mul(clipped, 0.5)));
    },
  };
}

/** The lowest value with `level` of the weight at or below it. */
export function weightedQuantile(
  values: Float64Array,
  level: number,
  weights?: ArrayLike<number>,
): number {
  if (!weights) return values.slice().sort()[Math.max(Math.ceil(level * values.length) - 1, 0)];
  const order = indices(values.length).sort((a, b) => values[a] - values[b]);
  let position = 0;
  let wanted = level * sum(weights) - weights[order[0]];
  while (wanted > 0 && position + 1 < order.length) wanted -= weights[order[++position]];
  return values[order[position]];
}

/** A typical distance from `centre`: the median one or, if most values are at it, the mean. */
function deviation(values: Float64Array, centre: number, weights?: Float32Array): number {
  const distances = values.map((value) => Math.abs(value - centre));
  return weightedQuantile(distances, 0.5, weights) || weightedMean(distances, weights) || 1;
}

function robustObjective(
  columns: readonly Float64Array[],
  baseline: number[],
  units: readonly number[],
  scaling: 'own' | 'shared',
): Omit<Objective, 'loss'> {
  const own = columns.map((values, column) => {
    const spread = spreadAround(values, baseline[column]) || 1;
    return clamp(units[column], LEAST_SCALE * spread, spread);
  });
  const scales = scaling === 'own' ? own : own.map(() => largest(own));
  return {
    targets: scaledTargets(columns, baseline, scales),
    initialScores: columns.map(() => 0),
    baseline,
    scales,
  };
}

export function pinballObjective(
  columns: readonly Float64Array[],
  slopes: readonly Slopes[],
  weights: Float32Array | undefined,
  scaling: 'own' | 'shared',
): Objective {
  const baseline = slopes.map(([above, below], k) =>
    weightedQuantile(columns[k], above / (above + below), weights),
  );
  const units = columns.map((values, k) => deviation(values, baseline[k], weights));
  return { ...robustObjective(columns, baseline, units, scaling), loss: pinball(slopes) };
}

/** Also gives each column's δ in the units of y. */
export function huberObjective(
  columns: readonly Float64Array[],
  delta: number | undefined,
  weights: Float32Array | undefined,
  scaling: 'own' | 'shared',
): Objective & { deltas: number[] } {
  const medians = columns.map((values) => weightedQuantile(values, 0.5, weights));
  // No error is larger than the range of y, and a δ far beyond it would only cost digits.
  const deltas = columns.map((values, k) =>
    Math.min(
      delta ?? HUBER_FACTOR * deviation(values, medians[k], weights),
      4 * spreadAround(values, medians[k]) || 1,
    ),
  );
  const objective = robustObjective(columns, medians, deltas, scaling);
  const { scales } = objective;
  return {
    ...objective,
    loss: huber(deltas.map((own, k) => own / scales[k])),
    gradientUnits: scales,
    deltas,
  };
}
