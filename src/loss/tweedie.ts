// Losses for targets that cannot be negative, with the mean μ = e^raw. The variance is in proportion
// to μ^power: 1 is the Poisson loss, 2 the gamma loss, and between them are sums that are often 0.
import * as tf from '@tensorflow/tfjs-core';
import { invalidData } from '../core/errors.js';
import { inputRow, type RowSelection } from '../data/rows.js';
import {
  type Loss,
  MIN_LEAF_HESSIAN,
  MIN_ROW_HESSIAN,
  type Objective,
  scaledTargets,
} from './loss.js';
import { weightedMean } from './squared-error.js';

/** Scores are clipped to this, so that their exponentials stay inside float32. */
const MAX_LOG_SCORE = 40;
/** A Newton step is about y/μ − 1 or 1 − μ/y, where the right one is only ln(y/μ). */
const MAX_STEP = 2;

/** μ^(2−p)/(2−p) − y·μ^(1−p)/(1−p), or its limit at p = 1 or 2. */
export function tweedieValue(power: number, y: number, mean: number): number {
  const integral = (exponent: number): number =>
    exponent === 0 ? Math.log(mean) : mean ** exponent / exponent;
  return integral(2 - power) - (y === 0 ? 0 : y * integral(1 - power));
}

export function tweedie(power: number): Loss {
  const terms = (
    y: tf.Tensor,
    raw: tf.Tensor,
  ): Record<'score' | 'observed' | 'expected', tf.Tensor> => {
    const score = tf.clipByValue(raw, -MAX_LOG_SCORE, MAX_LOG_SCORE);
    return {
      score,
      observed: tf.mul(y, tf.exp(tf.mul(score, 1 - power))),
      expected: tf.exp(tf.mul(score, 2 - power)),
    };
  };
  return {
    kernel: 'tweedie',
    parameters: () => [power],
    maxStep: MAX_STEP,
    minHessian: MIN_LEAF_HESSIAN,
    unitHessian: false,
    derivatives(y, raw) {
      const { observed, expected } = terms(y, raw);
      const curvature = tf.sub(tf.mul(expected, 2 - power), tf.mul(observed, 1 - power));
      return {
        gradient: tf.sub(expected, observed),
        hessian: tf.maximum(curvature, MIN_ROW_HESSIAN),
      };
    },
    values(y, raw) {
      const { score, observed, expected } = terms(y, raw);
      return tf.sub(
        power === 2 ? score : tf.div(expected, 2 - power),
        power === 1 ? tf.mul(y, score) : tf.div(observed, 1 - power),
      );
    },
  };
}

export function checkTweedieDomain(
  power: number,
  columns: readonly Float64Array[],
  kept: RowSelection,
): void {
  for (const values of columns) {
    const position = values.findIndex((value) => value < 0 || (power === 2 && value === 0));
    if (position < 0) continue;
    throw invalidData(
      `For this loss, row ${inputRow(kept, position)} of y must be ${power === 2 ? 'above' : 'at least'} 0; received ${values[position]}.`,
    );
  }
}

/** Targets are divided by their mean, so that scores start at 0 whatever the unit. */
export function tweedieObjective(
  power: number,
  columns: readonly Float64Array[],
  weights?: Float32Array,
): Objective {
  const means = columns.map((values) => weightedMean(values, weights));
  if (means.includes(0)) throw invalidData('For this loss, y must not be 0 in every row.');
  const zeros = means.map(() => 0);
  return {
    loss: tweedie(power),
    targets: scaledTargets(columns, zeros, means),
    initialScores: zeros,
    baseline: means.map(Math.log),
    scales: means.map(() => 1),
  };
}
