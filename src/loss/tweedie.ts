// The Tweedie family (Jørgensen, 1987), for targets that cannot be negative. The mean is μ = e^raw and
// the variance is in proportion to μ^p. A power p of 1 gives the Poisson loss, 2 gives the gamma loss,
// and the powers between suit totals that are often 0.

import * as tf from '@tensorflow/tfjs-core';
import { invalidData } from '../core/errors.js';
import { inputRow } from '../data/rows.js';
import { type LossEntry, type LossOptions, mean, meanLoss } from './entry.js';
import { type Loss, MIN_LEAF_HESSIAN, MIN_ROW_HESSIAN, scaledTargets } from './loss.js';
import { weightedMean } from './squared-error.js';

/** Scores are clipped to this, so that their exponentials stay inside float32. */
export const MAX_LOG_SCORE = 40;
/** A Newton step is about y/μ − 1 or 1 − μ/y, where the exact step is only ln(y/μ). */
const MAX_STEP = 2;

/** μ^(2−p)/(2−p) − y·μ^(1−p)/(1−p), or its limit at p = 1 or 2. */
export function tweedieValue(power: number, y: number, mu: number): number {
  const integral = (exponent: number): number =>
    exponent === 0 ? Math.log(mu) : mu ** exponent / exponent;
  return integral(2 - power) - (y === 0 ? 0 : y * integral(1 - power));
}

/** g = μ^(2−p) − y·μ^(1−p), and h = (2−p)·μ^(2−p) − (1−p)·y·μ^(1−p). */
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
    parameters: [[power]],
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

export function tweedieEntry(powerOf: (options: LossOptions) => number): LossEntry {
  return {
    checkDomain({ target, kept }, options) {
      const isGamma = powerOf(options) === 2;
      for (const values of target.columns) {
        const position = values.findIndex((value) => value < 0 || (isGamma && value === 0));
        if (position < 0) continue;
        throw invalidData(
          `For this loss, row ${inputRow(kept, position)} of y must be ${isGamma ? 'above' : 'at least'} 0; received ${values[position]}.`,
        );
      }
    },

    setUp({ target: { columns }, weights }, options) {
      const power = powerOf(options);
      // Targets are divided by their mean, so that scores start at 0 whatever the unit.
      const units = columns.map((values) => weightedMean(values, weights));
      if (units.includes(0)) throw invalidData('For this loss, y must not be 0 in every row.');
      const zeros = units.map(() => 0);
      // The score is the mean deviance: twice the excess over the loss of a perfect prediction.
      const perfect = (y: number): number => (y > 0 ? tweedieValue(power, y, y) : 0);
      const floors = columns.map((values, k) =>
        weightedMean(
          values.map((y) => perfect(y / units[k])),
          weights,
        ),
      );
      return {
        objective: {
          loss: tweedie(power),
          targets: scaledTargets(columns, zeros, units),
          initialScores: zeros,
          baseline: units.map(Math.log),
          scales: units.map(() => 1),
        },
        link: 'exponential',
        scorer: meanLoss((y, predicted) => 2 * (tweedieValue(power, y, predicted) - perfect(y))),
        trainingScore: (means) =>
          mean(means.map((value, k) => 2 * (value - floors[k]) * units[k] ** (2 - power))),
      };
    },
  };
}
