import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { backendIsOnHost } from '../backend.js';

/** Stock ops on GPUs do integer arithmetic in float32, which is exact up to here. */
export const MAX_INDEX = 2 ** 24;

/** The most elements that one op should work on. */
export const ELEMENTS_PER_OP = 2 ** 22;

export function checkIndexable(what: string, size: number, limit = MAX_INDEX): void {
  if (size <= limit) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `The model has ${size} ${what}, but the tensor engine's limit is ${limit}.`,
  );
}

/** `table[indices]` on the first axis. `tf.gather` checks each index in JavaScript, which is slow. */
export function take(table: tf.Tensor, indices: tf.Tensor): tf.Tensor {
  const taken = tf.gatherND(table, tf.reshape(indices, [-1, 1]));
  return tf.reshape(taken, [...indices.shape, ...table.shape.slice(1)]);
}

export function ints(values: Int32Array | readonly number[], shape = [values.length]): tf.Tensor {
  return tf.tensor(Int32Array.from(values), shape, 'int32');
}

/** 0, step, 2·step, … in the given shape. */
export function multiples(step: number, shape: number[]): tf.Tensor {
  const length = tf.util.sizeFromShape(shape);
  return ints(
    Int32Array.from({ length }, (_, index) => index * step),
    shape,
  );
}

/** The first index of the largest along the last axis. `tf.argMax` breaks ties by backend. */
export function firstMax(values: tf.Tensor): { value: tf.Tensor; index: tf.Tensor } {
  const length = values.shape[values.rank - 1];
  const value = tf.max(values, -1, true);
  const isLess = tf.cast(tf.less(values, value), 'float32');
  const index = tf.min(tf.add(tf.mul(isLess, length), tf.range(0, length)), -1);
  return { value: tf.squeeze(value, [values.rank - 1]), index: tf.cast(index, 'int32') };
}

/** Each element of the last axis moved up by `places`, or down if that is negative, with zeros let in. */
export function shift(values: tf.Tensor, places: number): tf.Tensor {
  const gap = Math.abs(places);
  const rest = values.shape[values.rank - 1] - gap;
  const [low, high] = tf.split(values, places > 0 ? [rest, gap] : [gap, rest], -1);
  return tf.concat(places > 0 ? [tf.zerosLike(high), low] : [high, tf.zerosLike(low)], -1);
}

/** Running sums along the last axis, from its start (direction 1) or its end (−1). */
export function runningSums(values: tf.Tensor, direction: 1 | -1): tf.Tensor {
  if (backendIsOnHost()) return tf.cumsum(values, values.rank - 1, false, direction < 0);
  // On GPUs tf.cumsum truncates pow(2, i) to get its strides, and on some drivers that is 2ⁱ − 1.
  return tf.tidy(() => {
    let sums = values;
    for (let stride = 1; stride < values.shape[values.rank - 1]; stride *= 2) {
      sums = tf.add(sums, shift(sums, direction * stride));
    }
    return sums;
  });
}
