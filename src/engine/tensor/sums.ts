// Scatter-add, from which histograms are built: by blending on WebGL, and otherwise by tf.bincount.
import * as tf from '@tensorflow/tfjs-core';
import { blendsFloats } from '../device-health.js';
import { blendChannels } from './webgl/histogram.js';

function bincount(ids: tf.Tensor, values: tf.Tensor, size: number): tf.Tensor {
  return tf.bincount(tf.reshape<tf.Rank.R1>(ids, [-1]), tf.reshape<tf.Rank.R1>(values, [-1]), size);
}

/** [size] the sum of the `values` that have each id. Ids from `size` on are dropped. */
export function sumById(ids: tf.Tensor, values: tf.Tensor, size: number): tf.Tensor {
  if (!blendsFloats()) return bincount(ids, values, size);
  return tf.reshape(blendChannels(ids, tf.zerosLike(ids), [values], size), [size]);
}

/**
 * Returns [channels, size] sums: sums[c][ids[row][feature] + offsets[row]] += channels[c][row].
 * `ids` is [rows, features], and `offsets` and each channel are [rows, 1].
 */
export function sumChannels(
  ids: tf.Tensor,
  offsets: tf.Tensor,
  channels: readonly tf.Tensor[],
  size: number,
): tf.Tensor {
  if (blendsFloats()) return blendChannels(ids, offsets, channels, size);
  const places = tf.add(ids, offsets);
  const [, features] = ids.shape as [number, number];
  return tf.stack(
    channels.map((values) => tf.tidy(() => bincount(places, tf.tile(values, [1, features]), size))),
  );
}
