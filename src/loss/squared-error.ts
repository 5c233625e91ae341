import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import type { Loss, Objective } from './loss.js';

/** ½ (raw − y)² */
export const squaredError: Loss = {
  kernel: 'squaredError',
  minHessian: 0,
  unitHessian: true,
  derivatives: (y, raw) => ({ gradient: tf.sub(raw, y), hessian: tf.onesLike(raw) }),
};

function weightedMean(values: Float64Array, weights?: Float32Array): number {
  // Summing offsets from one of the values makes the mean of a constant exact.
  const [origin] = values;
  let offset = 0;
  let total = 0;
  for (let row = 0; row < values.length; row++) {
    const share = (weights ? weights[row] : 1) / values.length;
    offset += share * (values[row] - origin);
    total += share;
  }
  return origin + offset / total;
}

/** Centres and scales in float64, so that float32 keeps its digits for the variation. */
export function squaredErrorObjective(
  columns: readonly Float64Array[],
  weights?: Float32Array,
): Objective {
  const rows = columns[0].length;
  const targets = new Float32Array(columns.length * rows);
  const baseline = columns.map((values) => weightedMean(values, weights));
  const scales = columns.map((values, column) => {
    const mean = baseline[column];
    let spread = 0;
    for (let row = 0; row < rows; row++) spread = Math.max(spread, Math.abs(values[row] - mean));
    if (!Number.isFinite(spread)) {
      throw new EnsembleError('LIMIT_EXCEEDED', 'The range of y overflows float64. Scale it down.');
    }
    const scale = spread || 1;
    for (let row = 0; row < rows; row++)
      targets[column * rows + row] = (values[row] - mean) / scale;
    return scale;
  });
  return { loss: squaredError, targets, initialScores: columns.map(() => 0), baseline, scales };
}
