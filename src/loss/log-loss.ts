// The log loss, boosted by Newton steps as in LogitBoost (Friedman, Hastie and Tibshirani, 2000).

import * as tf from '@tensorflow/tfjs-core';
import { sum } from '../core/math.js';
import type { ClassTarget } from '../data/targets.js';
import { CLASSIFIER_SCORERS } from '../metrics/scorers.js';
import type { LossEntry } from './entry.js';
import type { LinkName } from './link.js';
import { type Loss, MIN_LEAF_HESSIAN, MIN_ROW_HESSIAN, type Objective } from './loss.js';

/** Keeps the baseline finite for a class that no row has. */
const MIN_PRIOR = 1e-15;

/** The largest update, in log-odds. A confidently wrong leaf has H near 0, so −G/H would overshoot. */
const MAX_UPDATE = 10;

/** L = −ln p(y), where p = p(1) = sigmoid(raw). So g = p − y and h = p(1 − p). */
export const binaryLogLoss: Loss = {
  kernel: 'binaryLogLoss',
  minHessian: MIN_LEAF_HESSIAN,
  unitHessian: false,
  maxUpdate: MAX_UPDATE,
  derivatives(y, raw) {
    // With sign = ±1, the other class's probability keeps its digits where p − y would cancel.
    const sign = tf.sub(1, tf.mul(y, 2));
    const margin = tf.mul(sign, raw);
    const wrong = tf.sigmoid(margin);
    const hessian = tf.mul(wrong, tf.sigmoid(tf.neg(margin)));
    return { gradient: tf.mul(sign, wrong), hessian: tf.maximum(hessian, MIN_ROW_HESSIAN) };
  },
  values(y, raw) {
    const margin = tf.mul(tf.sub(1, tf.mul(y, 2)), raw);
    return tf.add(tf.relu(margin), tf.log1p(tf.exp(tf.neg(tf.abs(margin)))));
  },
};

/** Turns [1, rows] of class indices into [classes, rows]. */
export function oneHot(y: tf.Tensor, classes: number): tf.Tensor {
  return tf.cast(tf.equal(tf.reshape(tf.range(0, classes), [-1, 1]), y), 'float32');
}

/** Each row's largest score is taken off, so that no exponential overflows. */
function softmaxTerms(raw: tf.Tensor): Record<'shifted' | 'exp' | 'total', tf.Tensor> {
  // Reducing an axis would cost a GPU a workgroup for each row.
  const fold = (values: tf.Tensor, join: typeof tf.add): tf.Tensor =>
    tf.split(values, values.shape[0]).reduce((a, b) => join(a, b));
  const shifted = tf.sub(raw, fold(raw, tf.maximum));
  const exp = tf.exp(shifted);
  return { shifted, exp, total: fold(exp, tf.add) };
}

/** L = −ln p[y], where p = softmax(raw). So gₖ = pₖ − [k = y], and the hessian's diagonal is pₖ(1 − pₖ). */
export const softmaxLogLoss: Loss = {
  kernel: 'softmaxLogLoss',
  minHessian: MIN_LEAF_HESSIAN,
  unitHessian: false,
  maxUpdate: MAX_UPDATE,
  derivatives(y, raw) {
    const { exp, total } = softmaxTerms(raw);
    const p = tf.div(exp, total);
    return {
      gradient: tf.sub(p, oneHot(y, raw.shape[0])),
      hessian: tf.maximum(tf.mul(p, tf.sub(1, p)), MIN_ROW_HESSIAN),
    };
  },
  values(y, raw) {
    const { shifted, total } = softmaxTerms(raw);
    return tf.mul(oneHot(y, raw.shape[0]), tf.sub(tf.log(total), shifted));
  },
};

/** Scores start at the log priors. Two classes have one score column, and more have a column each. */
export function logLossObjective(
  { classes, labels }: ClassTarget,
  weights?: Float32Array,
): Objective {
  const totals = new Float64Array(classes.length);
  for (let row = 0; row < labels.length; row++) totals[labels[row]] += weights ? weights[row] : 1;
  const total = sum(totals);
  const logPriors = Array.from(totals, (weight) => Math.log(Math.max(weight / total, MIN_PRIOR)));
  const binary = classes.length === 2;
  const baseline = binary ? [logPriors[1] - logPriors[0]] : logPriors;
  return {
    loss: binary ? binaryLogLoss : softmaxLogLoss,
    targets: new Float32Array(labels),
    initialScores: baseline,
    baseline,
    scales: baseline.map(() => 1),
  };
}

export function logLossLink({ classes }: ClassTarget): LinkName {
  return classes.length === 2 ? 'logistic' : 'softmax';
}

export const logLossEntry: LossEntry<ClassTarget> = {
  setUp: ({ target, weights }) => ({
    objective: logLossObjective(target, weights),
    link: logLossLink(target),
    scorer: CLASSIFIER_SCORERS.logLoss,
    trainingScore: sum,
  }),
};
