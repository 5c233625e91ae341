import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { backendIsOnHost } from '../backend.js';
import { activeWebGL } from '../device-health.js';

/** The largest safe index. tfjs's GPU backends do integer arithmetic in float32, exact up to 2²⁴. */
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

/**
 * The length to give an axis of `count` items, where the count changes from step to step. WebGL
 * compiles each op again for each shape, so there it is a power of two, and at least `least`.
 */
export function paddedLength(count: number, least = 1): number {
  return activeWebGL() ? Math.max(2 ** Math.ceil(Math.log2(count)), least) : count;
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

/**
 * The maximum along the last axis, and its first index. `tf.argMax` breaks ties differently by
 * backend.
 */
export function firstMax(values: tf.Tensor): { value: tf.Tensor; index: tf.Tensor } {
  const length = values.shape[values.rank - 1];
  const value = tf.max(values, -1, true);
  const isLess = tf.cast(tf.less(values, value), 'float32');
  const index = tf.min(tf.add(tf.mul(isLess, length), tf.range(0, length)), -1);
  return { value: tf.squeeze(value, [values.rank - 1]), index: tf.cast(index, 'int32') };
}

/** Shifts the last axis towards its end by `places`, and fills the start with zeros. */
function shift(values: tf.Tensor, places: number): tf.Tensor {
  const gaps = values.shape.map((_, axis) => (axis === values.rank - 1 ? places : 0));
  const kept = tf.slice(
    values,
    0,
    values.shape.map((size, axis) => size - gaps[axis]),
  );
  return tf.pad(
    kept,
    gaps.map((gap) => [gap, 0]),
  );
}

/**
 * Returns the inclusive prefix sums and the exclusive suffix sums along the last axis. A suffix is
 * not computed as total − prefix, which would lose a small sum beside an outlier.
 */
export function prefixAndSuffixSums(values: tf.Tensor): [upTo: tf.Tensor, after: tf.Tensor] {
  const axis = values.rank - 1;
  if (backendIsOnHost()) return [tf.cumsum(values, axis), tf.cumsum(values, axis, true, true)];
  // On GPUs tf.cumsum truncates pow(2, i) to get its strides, and on some drivers that is 2ⁱ − 1.
  // This is the same scan (Hillis and Steele, 1986): sums[j] += sums[j − stride].
  let sums = tf.concat([values, tf.reverse(values, axis)]);
  for (let stride = 1; stride < values.shape[axis]; stride *= 2) {
    const before = sums;
    sums = tf.tidy(() => tf.add(before, shift(before, stride)));
    before.dispose();
  }
  const [upTo, fromEnd] = tf.split(sums, 2);
  return [upTo, tf.reverse(shift(fromEnd, 1), axis)];
}
