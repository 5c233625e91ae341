// The `Encoder`'s coding for tensor input, in tfjs ops so that the data stays on its backend.
import * as tf from '@tensorflow/tfjs-core';
import { float32Codes } from './category-codes.js';
import { NEAR_ZERO, needsCoding, takesCodes } from './encoder.js';
import type { Feature, Label } from './types.js';

/** Returns each value's index in `categories`, or -1, by binary search: there may be very many. */
function lookUp(values: tf.Tensor, categories: readonly Label[]): tf.Tensor {
  const sorted = [...float32Codes(categories)].sort(([a], [b]) => a - b);
  if (sorted.length === 0) return tf.fill(values.shape, -1);
  const keys = tf.tensor1d(sorted.map(([value]) => value));
  const take = (from: tf.Tensor, at: tf.Tensor): tf.Tensor => tf.gather(from, tf.cast(at, 'int32'));
  let position = tf.zeros(values.shape);
  for (let step = 2 ** Math.floor(Math.log2(sorted.length)); step >= 1; step /= 2) {
    const probe = tf.minimum(tf.add(position, step), sorted.length - 1);
    position = tf.where(tf.lessEqual(take(keys, probe), values), probe, position);
  }
  const codes = take(tf.tensor1d(sorted.map(([, code]) => code)), position);
  return tf.where(tf.equal(take(keys, position), values), codes, tf.fill(values.shape, -1));
}

function codeColumn(values: tf.Tensor, feature: Feature): tf.Tensor {
  const { categories = [], zeroIsMissing } = feature;
  const replace = (where: tf.Tensor, by: number, rest: tf.Tensor): tf.Tensor =>
    tf.where(where, tf.fill(values.shape, by), rest);
  if (zeroIsMissing) return replace(tf.lessEqual(tf.abs(values), NEAR_ZERO), NaN, values);
  if (!takesCodes(feature)) return lookUp(values, categories);
  const last = categories.length - 1;
  const codes = replace(tf.less(values, 0), last, tf.minimum(tf.floor(values), last));
  return replace(tf.isNaN(values), -1, codes);
}

/** Returns the coded form of `x`. Call it inside `tf.tidy`. */
export function codeTensor(x: tf.Tensor2D, features: readonly Feature[]): tf.Tensor2D {
  const floats = x.dtype === 'float32' ? x : tf.cast(x, 'float32');
  if (!features.some(needsCoding)) return floats;
  const pieces: tf.Tensor[] = [];
  let copied = 0;
  const copyUpTo = (end: number): void => {
    if (end > copied) pieces.push(tf.slice(floats, [0, copied], [-1, end - copied]));
  };
  for (const [column, feature] of features.entries()) {
    if (!needsCoding(feature)) continue;
    copyUpTo(column);
    const values = tf.reshape(tf.slice(floats, [0, column], [-1, 1]), [-1]);
    pieces.push(tf.reshape(codeColumn(values, feature), [-1, 1]));
    copied = column + 1;
  }
  copyUpTo(features.length);
  return tf.reshape(tf.concat(pieces, 1), x.shape);
}

/**
 * Looks up a category column of the coded `x` in `table`, [categories + 1, width], whose last row is for
 * a missing value. Returns [rows, width].
 */
export function gatherByCode(table: tf.Tensor2D, x: tf.Tensor2D, column: number): tf.Tensor2D {
  const count = table.shape[0] - 1;
  const given = tf.reshape(tf.slice(x, [0, column], [-1, 1]), [-1]);
  const missing = tf.fill(given.shape, count);
  // Some GPUs compare NaN wrongly, so it goes first.
  const codes = tf.where(tf.isNaN(given), missing, given);
  const isCode = tf.equal(codes, tf.clipByValue(tf.floor(codes), 0, count));
  return tf.gather(table, tf.cast(tf.where(isCode, codes, missing), 'int32'));
}
