// Losses that grow only linearly with a large error, so that outliers pull little.

import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { clamp, indices, largest, sum } from '../core/math.js';
import type { Dataset } from '../data/dataset.js';
import type { NumericTarget } from '../data/targets.js';
import { type LossEntry, type LossOptions, type LossSetup, mean, meanLoss } from './entry.js';
import { type Loss, type Objective, scaledTargets } from './loss.js';
import { spreadAround, weightedMean } from './squared-error.js';

/** The loss per unit of y above the prediction, and per unit below it. */
type Slopes = readonly [above: number, below: number];

/** The median absolute deviation times this is 1.345 σ of normal data: Huber's choice of δ. */
const HUBER_FACTOR = 1.345 / 0.6745;
/** The least scale, as a share of the spread of y. No scaled target exceeds the inverse of this number. */
const LEAST_SCALE = 1e-9;

const levelOf = ([above, below]: Slopes): number => above / (above + below);

/** Slopes (τ, 1 − τ) give the quantile loss (Koenker and Bassett, 1978), and (1, 1) the absolute error. */
export function pinball(slopes: readonly Slopes[]): Loss {
  const gradientOf = (errors: tf.Tensor): tf.Tensor => {
    const [above, below] = [0, 1].map((side) => slopes.map((pair) => [pair[side]]));
    const sign = tf.sign(errors);
    return tf.sub(tf.mul(tf.relu(sign), below), tf.mul(tf.relu(tf.neg(sign)), above));
  };
  return {
    kernel: 'pinball',
    parameters: slopes,
    leafRule: { kind: 'quantile', levels: slopes.map(levelOf) },
    minHessian: 0,
    unitHessian: true,
    derivatives: (y, raw) => ({ gradient: gradientOf(tf.sub(raw, y)), hessian: tf.onesLike(raw) }),
    values: (y, raw) => tf.mul(gradientOf(tf.sub(raw, y)), tf.sub(raw, y)),
  };
}

/** L = ½e² for an error e within ±δ, and δ·(|e| − ½δ) beyond (Huber, 1964). */
export function huber(deltas: readonly number[]): Loss {
  const clip = (errors: tf.Tensor): tf.Tensor => {
    const limits = tf.tensor2d(deltas.map((delta) => [delta]));
    return tf.minimum(tf.maximum(errors, tf.neg(limits)), limits);
  };
  return {
    kernel: 'huber',
    parameters: deltas.map((delta) => [delta]),
    leafRule: { kind: 'huber', deltas },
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

/** The median distance from `centre` or, if most values are at the centre, the mean distance. */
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

function setUpPinball(
  { target: { columns }, weights }: Dataset<NumericTarget>,
  slopes: readonly Slopes[],
  { scaling }: LossOptions,
): LossSetup {
  const baseline = slopes.map((pair, k) => weightedQuantile(columns[k], levelOf(pair), weights));
  const units = columns.map((values, k) => deviation(values, baseline[k], weights));
  const objective = robustObjective(columns, baseline, units, scaling);
  return {
    objective: { ...objective, loss: pinball(slopes) },
    link: 'identity',
    scorer: meanLoss(
      (y, predicted, k) => (y > predicted ? slopes[k][0] : -slopes[k][1]) * (y - predicted),
    ),
    trainingScore: (means) => mean(means.map((value, k) => value * objective.scales[k])),
  };
}

export const absoluteErrorEntry: LossEntry = {
  setUp(data, options) {
    const slopes = data.target.columns.map((): Slopes => [1, 1]);
    return setUpPinball(data, slopes, options);
  },
};

export const quantileEntry: LossEntry = {
  checkDomain({ target: { columns } }, { quantile }) {
    if (typeof quantile !== 'object') return;
    if (columns.length === quantile.length && columns.every((each) => each === columns[0])) return;
    throw new EnsembleError(
      'INVALID_OPTION',
      'A list of quantiles has more outputs than y, so it cannot be used inside an ensemble or a search.',
    );
  },

  setUp(data, options) {
    const { quantile = 0.5 } = options;
    const isList = typeof quantile === 'object';
    const levels = isList ? quantile : data.target.columns.map(() => quantile);
    const slopes = levels.map((level): Slopes => [level, 1 - level]);
    return { ...setUpPinball(data, slopes, options), link: isList ? 'sorted' : 'identity' };
  },
};

export const huberEntry: LossEntry = {
  setUp({ target: { columns }, weights }, { huberDelta, scaling }) {
    const medians = columns.map((values) => weightedQuantile(values, 0.5, weights));
    // No error is larger than the range of y, and a δ far beyond that range would only cost digits.
    const deltas = columns.map((values, k) =>
      Math.min(
        huberDelta ?? HUBER_FACTOR * deviation(values, medians[k], weights),
        4 * spreadAround(values, medians[k]) || 1,
      ),
    );
    const objective = robustObjective(columns, medians, deltas, scaling);
    const { scales } = objective;
    const loss = huber(deltas.map((delta, k) => delta / scales[k]));
    return {
      objective: { ...objective, loss, gradientUnits: scales },
      link: 'identity',
      scorer: meanLoss((y, predicted, k) => {
        const clipped = Math.min(Math.abs(y - predicted), deltas[k]);
        return clipped * (Math.abs(y - predicted) - clipped / 2);
      }),
      trainingScore: (means) => mean(means.map((value, k) => value * scales[k] ** 2)),
    };
  },
};
