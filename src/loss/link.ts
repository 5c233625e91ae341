import * as tf from '@tensorflow/tfjs-core';
import { argMax } from '../core/math.js';
import type { Matrix } from '../data/types.js';

/** From raw outputs to values, on the host and on tensors. */
export interface Link {
  /** The only number of raw outputs that it takes, if there is one. */
  readonly rawWidth?: number;
  width(rawWidth: number): number;
  /** May overwrite `raw`. */
  apply(raw: Matrix): Matrix;
  applyTensor(raw: tf.Tensor2D): tf.Tensor2D;
}

const identity: Link = { width: (raw) => raw, apply: (raw) => raw, applyTensor: (raw) => raw };

/** The log-odds of the second class to both probabilities. */
const logistic: Link = {
  rawWidth: 1,
  width: () => 2,
  apply({ data: raw, shape: [rows] }) {
    const data = new Float64Array(2 * rows);
    for (let row = 0; row < rows; row++) {
      const odds = Math.exp(-Math.abs(raw[row]));
      const likely = raw[row] > 0 ? 1 : 0;
      data[2 * row + likely] = 1 / (1 + odds);
      data[2 * row + 1 - likely] = odds / (1 + odds);
    }
    return { data, shape: [rows, 2] };
  },
  applyTensor: (raw) => tf.sigmoid(tf.mul<tf.Tensor2D>(raw, [[-1, 1]])),
};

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

function cellwise(
  onHost: (raw: number, column: number) => number,
  applyTensor: Link['applyTensor'],
): Link {
  return {
    width: (raw) => raw,
    apply: ({ data, shape }) => ({ data: data.map((raw, i) => onHost(raw, i % shape[1])), shape }),
    applyTensor,
  };
}

const exponential = cellwise(Math.exp, (raw) => tf.exp(raw));

/** Sorting a row of quantiles keeps them from crossing, and never raises their total loss. */
const sorted: Link = {
  width: (raw) => raw,
  apply(raw) {
    const { data, shape } = raw;
    for (let start = 0; start < data.length; start += shape[1])
      data.subarray(start, start + shape[1]).sort();
    return raw;
  },
  applyTensor(raw) {
    // An odd-even network of comparisons, since sorting ops read back from some GPUs.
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

// The rest serve imported models.

const sigmoid = cellwise(
  (raw) => 1 / (1 + Math.exp(-raw)),
  (raw) => tf.sigmoid(raw),
);

const logOnePlusExp = (raw: number): number =>
  Math.max(raw, 0) + Math.log1p(Math.exp(-Math.abs(raw)));
const softplus = cellwise(logOnePlusExp, (raw) => tf.softplus(raw));

const signedSquare = cellwise(
  (raw) => raw * Math.abs(raw),
  (raw) => tf.mul(raw, tf.abs(raw)),
);

const step = cellwise(
  (raw) => Number(raw > 0),
  (raw) => tf.cast(tf.greater<tf.Tensor2D>(raw, 0), 'float32'),
);

/** All of the probability goes to the second class if the output is above 0, or else to the first. */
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

/** A mean and the logarithm of a standard deviation, to the mean and the variance. */
const meanVariance: Link = {
  rawWidth: 2,
  ...cellwise(
    (raw, column) => (column === 0 ? raw : Math.exp(2 * raw)),
    (raw) => {
      const [mean, logDeviation] = tf.split<tf.Tensor2D>(raw, 2, 1);
      return tf.concat([mean, tf.exp(tf.mul<tf.Tensor2D>(logDeviation, 2))], 1);
    },
  ),
};

export const LEAST_INCREMENT = 1e-6;

/** Each output after the first is the one before, plus `LEAST_INCREMENT` and its own softplus. */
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
