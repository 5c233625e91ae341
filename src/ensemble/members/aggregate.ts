// How several voters' outputs become one, on the host and on tensors.
import * as tf from '@tensorflow/tfjs-core';
import { argMax, indices, sum } from '../../core/math.js';
import type { Matrix } from '../../data/types.js';
import type { Votes } from '../../tree/tree.js';

/** Adds `weight` times one voter's row of `values` to a row of `tally`. */
export function addVote(
  tally: Matrix,
  row: number,
  values: Matrix,
  from: number,
  weight: number,
  hard: boolean,
): void {
  const width = tally.shape[1];
  if (hard) tally.data[row * width + argMax(values.data, from * width, width)] += weight;
  else
    for (let k = 0; k < width; k++)
      tally.data[row * width + k] += weight * values.data[from * width + k];
}

/** The weighted mean or, if `hard`, the weighted share of votes. */
export function vote(parts: readonly Matrix[], { hard, weights }: Votes): Matrix {
  const { shape } = parts[0];
  const tally = { data: new Float64Array(shape[0] * shape[1]), shape };
  for (const [voter, values] of parts.entries()) {
    for (let row = 0; row < shape[0]; row++) addVote(tally, row, values, row, weights[voter], hard);
  }
  const total = sum(weights);
  return { data: tally.data.map((value) => value / total), shape };
}

/** One-hot rows for the first largest of each row. `tf.argMax` breaks ties by backend. */
function firstLargest(values: tf.Tensor2D): tf.Tensor2D {
  const width = values.shape[1];
  const rank = tf.mul(
    tf.cast(tf.equal(values, tf.max(values, 1, true)), 'float32'),
    tf.sub(width, tf.range(0, width)),
  );
  return tf.cast(tf.equal<tf.Tensor2D>(rank, tf.max(rank, 1, true)), 'float32');
}

export function voteTensor(parts: readonly tf.Tensor2D[], { hard, weights }: Votes): tf.Tensor2D {
  const terms = parts.map((values, voter) =>
    tf.mul(hard ? firstLargest(values) : values, weights[voter]),
  );
  return tf.div(
    terms.reduce((a, b) => tf.add(a, b)),
    sum(weights),
  );
}

/** In each row, of its first `weights.length` values, the lowest with half the weight at or below it. */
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
  // A column at a time, since sorting ops read back from some GPUs.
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
