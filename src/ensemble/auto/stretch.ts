// A mean of models is more cautious than it should be, so its predictions are moved away from the centre.
import * as tf from '@tensorflow/tfjs-core';
import type { Matrix } from '../../data/types.js';

/** Probabilities become pᶠ/Σpᶠ. Numbers become centre + f · (value − centre). */
export interface Stretch {
  readonly factor: number;
  /** [outputs] for a regressor. */
  readonly centres?: readonly number[];
}

export function stretched({ data: values, shape }: Matrix, { factor, centres }: Stretch): Matrix {
  const [, width] = shape;
  const data = new Float64Array(values.length);
  for (let start = 0; start < data.length; start += width) {
    let total = 0;
    for (let k = 0; k < width; k++) {
      const value = values[start + k];
      data[start + k] = centres
        ? centres[k] + factor * (value - centres[k])
        : Math.max(value, 0) ** factor;
      total += data[start + k];
    }
    for (let k = 0; !centres && k < width; k++) data[start + k] /= total;
  }
  return { data, shape };
}

export function stretchedTensor(values: tf.Tensor2D, { factor, centres }: Stretch): tf.Tensor2D {
  if (centres) return tf.add(tf.mul(tf.sub(values, [...centres]), factor), [...centres]);
  const powers = tf.pow(values, factor);
  return tf.div(powers, tf.sum(powers, 1, true));
}
