import * as tf from '@tensorflow/tfjs-core';
import { sum } from '../core/math.js';
import type { ClassTarget } from '../data/targets.js';
import type { LinkName } from './link.js';
import { type Loss, MIN_LEAF_HESSIAN, MIN_ROW_HESSIAN, type Objective } from './loss.js';

/** Keeps the baseline finite for a class that no row has. */
const MIN_PRIOR = 1e-15;

/** −ln p(y), with p(1) = sigmoid(raw) */
export const binaryLogLoss: Loss = {
  kernel: 'binaryLogLoss',
  minHessian: MIN_LEAF_HESSIAN,
  unitHessian: false,
  derivatives(y, raw) {
    // With sign = ±1, the other class's probability keeps its digits where p − y would cancel.
    const sign = tf.sub(1, tf.mul(y, 2));
    const margin = tf.mul(sign, raw);
    const wrong = tf.sigmoid(margin);
    const hessian = tf.mul(wrong, tf.sigmoid(tf.neg(margin)));
    return { gradient: tf.mul(sign, wrong), hessian: tf.maximum(hessian, MIN_ROW_HESSIAN) };
  },
};

/** −ln softmax(raw)[y], with the diagonal of its hessian */
export const softmaxLogLoss: Loss = {
  kernel: 'softmaxLogLoss',
  minHessian: MIN_LEAF_HESSIAN,
  unitHessian: false,
  derivatives(y, raw) {
    const exp = tf.exp(tf.sub(raw, tf.max(raw, 0, true)));
    const p = tf.div(exp, tf.sum(exp, 0, true));
    const classes = tf.reshape(tf.range(0, raw.shape[0]), [-1, 1]);
    return {
      gradient: tf.sub(p, tf.cast(tf.equal(classes, y), 'float32')),
      hessian: tf.maximum(tf.mul(p, tf.sub(1, p)), MIN_ROW_HESSIAN),
    };
  },
};

/** One score column for two classes, and otherwise one per class. */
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
