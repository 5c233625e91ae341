import * as tf from '@tensorflow/tfjs-core';
import { argMax } from '../core/math.js';
import type { Matrix } from '../data/types.js';

/** From raw outputs to values, on the host and on tensors. */
export interface Link {
  width(rawWidth: number): number;
  /** May overwrite `raw`. */
  apply(raw: Matrix): Matrix;
  applyTensor(raw: tf.Tensor2D): tf.Tensor2D;
}

const identity: Link = { width: (raw) => raw, apply: (raw) => raw, applyTensor: (raw) => raw };

/** The log-odds of the second class to both probabilities. */
const logistic: Link = {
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

const exponential: Link = {
  width: (raw) => raw,
  apply: ({ data, shape }) => ({ data: data.map(Math.exp), shape }),
  applyTensor: (raw) => tf.exp(raw),
};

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

export const LINKS = { identity, exponential, logistic, softmax, sorted };
export type LinkName = keyof typeof LINKS;
