import * as tf from '@tensorflow/tfjs-core';
import { argMax } from '../core/math.js';
import type { Matrix } from '../data/types.js';

/** Maps [rows, raw outputs] to predictions, on the host (`apply`) or on tensors (`applyTensor`). */
export interface Link {
  /** The number of raw outputs that the link requires, if it is fixed. */
  readonly rawWidth?: number;
  /** The number of columns in the result. */
  width(rawWidth: number): number;
  /** May overwrite `raw`. */
  apply(raw: Matrix): Matrix;
  applyTensor(raw: tf.Tensor2D): tf.Tensor2D;
}

const identity: Link = { width: (raw) => raw, apply: (raw) => raw, applyTensor: (raw) => raw };

/** Maps the second class's log-odds z to [1 − p, p], where p = 1 / (1 + exp(−z)). */
const logistic: Link = {
  rawWidth: 1,
  width: () => 2,
  apply({ data: raw, shape: [rows] }) {
    const data = new Float64Array(2 * rows);
    for (let row = 0; row < rows; row++) {
      // The less likely class's odds are at most 1, so `exp` cannot overflow.
      const odds = Math.exp(-Math.abs(raw[row]));
      const likely = raw[row] > 0 ? 1 : 0;
      data[2 * row + likely] = 1 / (1 + odds);
      data[2 * row + 1 - likely] = odds / (1 + odds);
    }
    return { data, shape: [rows, 2] };
  },
  applyTensor: (raw) => tf.sigmoid(tf.mul<tf.Tensor2D>(raw, [[-1, 1]])),
};

/** pₖ = exp(zₖ) / Σⱼ exp(zⱼ). The row's largest z is subtracted first, so `exp` cannot overflow. */
const softmax: Link = {
  width: (raw) => raw,
  apply(raw) {
    const { data } = raw;
    const width = raw.shape[1];
    for (let start = 0; start < data.length; start += width) {
      const top = data[start + argMax(data, start, width)];
      let total = 0;
      for (let i = start; i < start + width; i++) {
        data[i] = Math.exp(data[i] - top);
        total += data[i];
      }
      for (let i = start; i < start + width; i++) data[i] /= total;
    }
    return raw;
  },
  applyTensor: (raw) => tf.softmax(raw),
};

function elementwise(
  onHost: (raw: number, column: number) => number,
  applyTensor: Link['applyTensor'],
): Link {
  return {
    width: (raw) => raw,
    apply: ({ data, shape }) => ({ data: data.map((raw, i) => onHost(raw, i % shape[1])), shape }),
    applyTensor,
  };
}

const exponential = elementwise(Math.exp, (raw) => tf.exp(raw));

/**
 * Sorts each row of quantiles, which keeps them from crossing and never raises their total loss
 * (Chernozhukov, Fernández-Val and Galichon, 2010).
 */
const sorted: Link = {
  width: (raw) => raw,
  apply(raw) {
    const { data, shape } = raw;
    for (let start = 0; start < data.length; start += shape[1])
      data.subarray(start, start + shape[1]).sort();
    return raw;
  },
  applyTensor(raw) {
    // An odd-even transposition sort, since tfjs's sorting ops download the data on some GPUs.
    const columns = tf.split<tf.Tensor2D>(raw, raw.shape[1], 1);
    for (let pass = 0; pass < columns.length; pass++) {
      for (let i = pass % 2; i + 1 < columns.length; i += 2) {
        const [a, b] = [columns[i], columns[i + 1]];
        columns.splice(i, 2, tf.minimum(a, b), tf.maximum(a, b));
      }
    }
    return tf.concat(columns, 1);
  },
};

// The remaining links are for imported models.

const sigmoid = elementwise(
  (raw) => 1 / (1 + Math.exp(-raw)),
  (raw) => tf.sigmoid(raw),
);

/** softplus(z) = ln(1 + exp(z)), in a form that cannot overflow. */
const logOnePlusExp = (raw: number): number =>
  Math.max(raw, 0) + Math.log1p(Math.exp(-Math.abs(raw)));
const softplus = elementwise(logOnePlusExp, (raw) => tf.softplus(raw));

const signedSquare = elementwise(
  (raw) => raw * Math.abs(raw),
  (raw) => tf.mul(raw, tf.abs(raw)),
);

const step = elementwise(
  (raw) => Number(raw > 0),
  (raw) => tf.cast(tf.greater<tf.Tensor2D>(raw, 0), 'float32'),
);

/** Gives probability 1 to the second class if the raw output is above 0, or else to the first. */
const hinge: Link = {
  rawWidth: 1,
  width: () => 2,
  apply({ data: raw, shape: [rows] }) {
    const data = new Float64Array(2 * rows);
    for (let row = 0; row < rows; row++) data[2 * row + Number(raw[row] > 0)] = 1;
    return { data, shape: [rows, 2] };
  },
  applyTensor: (raw) => tf.add(tf.mul(step.applyTensor(raw), [[-1, 1]]), [[1, 0]]),
};

/** Maps [mean, ln σ] to [mean, σ²]. */
const meanVariance: Link = {
  rawWidth: 2,
  ...elementwise(
    (raw, column) => (column === 0 ? raw : Math.exp(2 * raw)),
    (raw) => {
      const [mean, logDeviation] = tf.split<tf.Tensor2D>(raw, 2, 1);
      return tf.concat([mean, tf.exp(tf.mul<tf.Tensor2D>(logDeviation, 2))], 1);
    },
  ),
};

export const LEAST_INCREMENT = 1e-6;

/** Increasing outputs: y₀ = z₀, and yₖ = yₖ₋₁ + `LEAST_INCREMENT` + softplus(zₖ). */
const increments: Link = {
  width: (raw) => raw,
  apply(raw) {
    const { data, shape } = raw;
    for (let i = 0; i < data.length; i++)
      if (i % shape[1] > 0) data[i] = data[i - 1] + LEAST_INCREMENT + logOnePlusExp(data[i]);
    return raw;
  },
  applyTensor(raw) {
    const columns = tf.split<tf.Tensor2D>(raw, raw.shape[1], 1);
    for (let k = 1; k < columns.length; k++)
      columns[k] = tf.add(columns[k - 1], tf.add(tf.softplus(columns[k]), LEAST_INCREMENT));
    return tf.concat(columns, 1);
  },
};

export const LINKS = {
  identity,
  exponential,
  logistic,
  softmax,
  sorted,
  sigmoid,
  softplus,
  signedSquare,
  step,
  hinge,
  meanVariance,
  increments,
};
export type LinkName = keyof typeof LINKS;
