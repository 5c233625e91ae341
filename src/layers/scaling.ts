import * as tf from '@tensorflow/tfjs';
import type { Matrix } from '../data/types.js';

/** An entry per column. */
export interface Scaling {
  readonly means: number[];
  readonly deviations: number[];
}

/** In deviations from the mean. An infinite feature would make every weight NaN. */
const FEATURE_LIMIT = 10;

/** Of each column's finite values. */
export function measureScaling({ data, shape: [rows, columns] }: Matrix): Scaling {
  const means: number[] = [];
  const deviations: number[] = [];
  for (let column = 0; column < columns; column++) {
    const values = Float64Array.from({ length: rows }, (_, row) => data[row * columns + column]);
    const finite = values.filter(Number.isFinite);
    // In units of the largest, so that no square overflows and a constant is exactly one.
    const unit = finite.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    const average = (term: (value: number) => number): number =>
      finite.reduce((total, value) => total + term(value / unit), 0) / (finite.length || 1);
    const mean = average((value) => value);
    means.push(mean * unit);
    deviations.push(Math.sqrt(average((value) => (value - mean) ** 2)) * unit || 1);
  }
  return { means, deviations };
}

/** A missing value becomes the mean. */
export function scale(
  x: Matrix,
  { means, deviations }: Scaling,
  limit = FEATURE_LIMIT,
): tf.Tensor2D {
  const scaled = Float32Array.from(x.data, (value, i) => {
    const column = i % means.length;
    return Math.max(-limit, Math.min(limit, (value - means[column]) / deviations[column] || 0));
  });
  return tf.tensor2d(scaled, [x.shape[0], x.shape[1]]);
}

/** The same on the backend. Call inside `tf.tidy`. */
export function scaleTensor(x: tf.Tensor, { means, deviations }: Scaling): tf.Tensor {
  const scaled = tf.clipByValue(
    tf.div(tf.sub(x, means), deviations),
    -FEATURE_LIMIT,
    FEATURE_LIMIT,
  );
  return tf.where(tf.isNaN(x), tf.zerosLike(scaled), scaled);
}

export function unscale(values: ArrayLike<number>, { means, deviations }: Scaling): Float64Array {
  return Float64Array.from(
    values,
    (value, i) => value * deviations[i % means.length] + means[i % means.length],
  );
}
