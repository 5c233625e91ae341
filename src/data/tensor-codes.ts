import * as tf from '@tensorflow/tfjs-core';
import { float32Codes } from './category-codes.js';
import { hasNumericCategories } from './encoder.js';
import type { Feature, Label } from './types.js';

/** Each value's index in `categories`, or -1. A binary search, since there may be very many. */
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

/** The coded form of a tensor, computed on its backend. Call inside `tf.tidy`. */
export function codeTensor(x: tf.Tensor2D, features: readonly Feature[]): tf.Tensor2D {
  const floats = x.dtype === 'float32' ? x : tf.cast(x, 'float32');
  if (!features.some(hasNumericCategories)) return floats;
  const pieces: tf.Tensor[] = [];
  let copied = 0;
  const copyUpTo = (end: number): void => {
    if (end > copied) pieces.push(tf.slice(floats, [0, copied], [-1, end - copied]));
  };
  for (const [column, feature] of features.entries()) {
    if (!hasNumericCategories(feature)) continue;
    copyUpTo(column);
    const values = tf.reshape(tf.slice(floats, [0, column], [-1, 1]), [-1]);
    pieces.push(tf.reshape(lookUp(values, feature.categories ?? []), [-1, 1]));
    copied = column + 1;
  }
  copyUpTo(features.length);
  return tf.reshape(tf.concat(pieces, 1), x.shape);
}
