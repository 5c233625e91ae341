import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { largest } from '../core/math.js';
import type { ClassTarget } from '../data/targets.js';
import { REGRESSOR_SCORERS } from '../metrics/scorers.js';
import { type LossEntry, mean } from './entry.js';
import { type Loss, type Objective, scaledTargets } from './loss.js';

/** L = ½(raw − y)², so g = raw − y and h = 1. */
export const squaredError: Loss = {
  kernel: 'squaredError',
  minHessian: 0,
  unitHessian: true,
  derivatives: (y, raw) => ({ gradient: tf.sub(raw, y), hessian: tf.onesLike(raw) }),
  values: (y, raw) => tf.mul(tf.squaredDifference(raw, y), 0.5),
};

export function weightedMean(values: Float64Array, weights?: Float32Array): number {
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

/** The largest distance of a value from `centre`. */
export function spreadAround(values: Float64Array, centre: number): number {
  let spread = 0;
  for (let row = 0; row < values.length; row++)
    spread = Math.max(spread, Math.abs(values[row] - centre));
  if (Number.isFinite(spread)) return spread;
  throw new EnsembleError('LIMIT_EXCEEDED', 'The range of y overflows float64. Scale it down.');
}

/**
 * Centres and scales in float64, so that float32 keeps its digits for the variation. Columns that
 * one tree fits together must share their scale, or their errors would be weighed differently.
 */
export function squaredErrorObjective(
  columns: readonly Float64Array[],
  weights?: Float32Array,
  scaling: 'own' | 'shared' = 'own',
): Objective {
  const baseline = columns.map((values) => weightedMean(values, weights));
  const spreads = columns.map((values, column) => spreadAround(values, baseline[column]));
  const scales = spreads.map((own) => (scaling === 'shared' ? largest(spreads) : own) || 1);
  const targets = scaledTargets(columns, baseline, scales);
  return {
    loss: squaredError,
    targets,
    initialScores: columns.map(() => 0),
    baseline,
    scales,
    gradientUnits: scales,
  };
}

export const squaredErrorEntry: LossEntry = {
  setUp({ target, weights }, { scaling }) {
    const objective = squaredErrorObjective(target.columns, weights, scaling);
    return {
      objective,
      link: 'identity',
      scorer: REGRESSOR_SCORERS.rmse,
      trainingScore: (means) =>
        mean(means.map((half, k) => objective.scales[k] * Math.sqrt(2 * half))),
    };
  },
};

/** The squared error on a column for each class, which is 1 in that class's rows. */
export function oneHotObjective({ classes, labels }: ClassTarget): Objective {
  const targets = new Float32Array(classes.length * labels.length);
  for (let row = 0; row < labels.length; row++) targets[labels[row] * labels.length + row] = 1;
  const zeros = classes.map(() => 0);
  return {
    loss: squaredError,
    targets,
    initialScores: zeros,
    baseline: zeros,
    scales: classes.map(() => 1),
  };
}
