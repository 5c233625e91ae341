import * as tf from '@tensorflow/tfjs';
import { clamp } from '../core/math.js';
import type { Matrix } from '../data/types.js';

/** Each column's mean and standard deviation, for standardising: z = (x − mean) / deviation. */
export interface Scaling {
  readonly means: number[];
  readonly deviations: number[];
}

/** Features are clipped to ±10 deviations, since an infinite input would make every weight NaN. */
const FEATURE_LIMIT = 10;

/** Measures the mean and standard deviation of each column's finite values. */
export function fitScaling({ data, shape: [rows, columns] }: Matrix): Scaling {
  const means: number[] = [];
  const deviations: number[] = [];
  for (let column = 0; column < columns; column++) {
    const values = Float64Array.from({ length: rows }, (_, row) => data[row * columns + column]);
    const finite = values.filter(Number.isFinite);
    // Divide by the largest magnitude, so no square overflows and a constant has no rounding error.
    const unit = finite.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    const average = (term: (value: number) => number): number =>
      finite.reduce((total, value) => total + term(value / unit), 0) / (finite.length || 1);
    const mean = average((value) => value);
    means.push(mean * unit);
    deviations.push(Math.sqrt(average((value) => (value - mean) ** 2)) * unit || 1);
  }
  return { means, deviations };
}

/** Standardises `x` and clips it to ±`limit`. A missing value becomes 0, the mean. */
export function scale(
  x: Matrix,
  { means, deviations }: Scaling,
  limit = FEATURE_LIMIT,
): tf.Tensor2D {
  const scaled = Float32Array.from(x.data, (value, i) => {
    const column = i % means.length;
    return clamp((value - means[column]) / deviations[column] || 0, -limit, limit);
  });
  return tf.tensor2d(scaled, [x.shape[0], x.shape[1]]);
}

/** Does what `scale` does, on the backend. Call it inside `tf.tidy`. */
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
