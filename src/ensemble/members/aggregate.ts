// Aggregates several voters' outputs into one, by weighted vote or median, on the host and on tensors.
import * as tf from '@tensorflow/tfjs-core';
import { argMax, indices, sum } from '../../core/math.js';
import type { Matrix } from '../../data/types.js';
import type { Votes } from '../../tree/tree.js';

/** Adds one voter's weighted vote, from row `from` of `values`, to row `row` of `sums`. */
export function addVote(
  sums: Matrix,
  row: number,
  values: Matrix,
  from: number,
  weight: number,
  hard: boolean,
): void {
  const width = sums.shape[1];
  if (hard) sums.data[row * width + argMax(values.data, from * width, width)] += weight;
  else
    for (let k = 0; k < width; k++)
      sums.data[row * width + k] += weight * values.data[from * width + k];
}

/** Aggregates voters' [rows, width] outputs, which arrive one voter at a time. */
export interface Aggregator {
  add(values: Matrix, weight: number): void;
  /** Call it only after a voter of positive weight has been added. */
  result(): Matrix;
}

/** The soft vote Σ wₘ·hₘ(x) / Σ wₘ. In a hard vote, hₘ(x) is one-hot at voter m's likeliest class. */
export function runningVote(hard: boolean): Aggregator {
  let sums: Matrix;
  let total = 0;
  return {
    add(values, weight) {
      const { data, shape } = values;
      sums ??= { data: new Float64Array(data.length), shape };
      for (let row = 0; row < shape[0]; row++) addVote(sums, row, values, row, weight, hard);
      total += weight;
    },
    result: () => ({ ...sums, data: sums.data.map((value) => value / total) }),
  };
}

/** Marks the first maximum of each row with a 1. `tf.argMax` would break ties by backend. */
function oneHotArgMax(values: tf.Tensor2D): tf.Tensor2D {
  const width = values.shape[1];
  const rank = tf.mul(
    tf.cast(tf.equal(values, tf.max(values, 1, true)), 'float32'),
    tf.sub(width, tf.range(0, width)),
  );
  return tf.cast(tf.equal<tf.Tensor2D>(rank, tf.max(rank, 1, true)), 'float32');
}

export function voteTensor(parts: readonly tf.Tensor2D[], { hard, weights }: Votes): tf.Tensor2D {
  const terms = parts.map((values, voter) =>
    tf.mul(hard ? oneHotArgMax(values) : values, weights[voter]),
  );
  return tf.div(
    terms.reduce((a, b) => tf.add(a, b)),
    sum(weights),
  );
}

/**
 * Each row's weighted median, min { y : Σ wₘ·[hₘ(x) ≤ y] ≥ ½ Σ wₘ } (Drucker, 1997). Column m holds
 * hₘ(x), and columns beyond `weights.length` are ignored.
 */
export function weightedMedian(
  { data, shape: [rows, width] }: Matrix,
  weights: readonly number[],
): Matrix {
  const half = sum(weights) / 2;
  const medians = new Float64Array(rows);
  const order = indices(weights.length);
  for (let row = 0; row < rows; row++) {
    const start = row * width;
    order.sort((a, b) => data[start + a] - data[start + b]);
    let position = 0;
    for (let below = weights[order[0]]; below < half; below += weights[order[position]]) position++;
    medians[row] = data[start + order[position]];
  }
  return { data: medians, shape: [rows, 1] };
}

export function weightedMedianTensor(all: tf.Tensor2D, weights: readonly number[]): tf.Tensor2D {
  const values = tf.slice(all, [0, 0], [-1, weights.length]);
  const share = tf.tensor1d(weights.map((weight) => weight / sum(weights)));
  const highest = tf.max(values, 1, true);
  // Each column is tested in turn as the median, since tfjs's sorting ops read back from some GPUs.
  return tf.split<tf.Tensor2D>(values, weights.length, 1).reduce(
    (lowest, column) =>
      tf.tidy(() => {
        const below = tf.sum(
          tf.mul(tf.cast(tf.lessEqual(values, column), 'float32'), share),
          1,
          true,
        );
        return tf.where(
          tf.greaterEqual(below, 0.5),
          tf.minimum<tf.Tensor2D>(lowest, column),
          lowest,
        );
      }),
    highest as tf.Tensor2D,
  );
}
