// Maps a classifier's probabilities to calibrated ones, on the host and on tensors.
import * as tf from '@tensorflow/tfjs-core';
import { nonNegative, positive } from '../../core/options.js';
import type { Matrix } from '../../data/types.js';
import { invalidModel, readArray, readNumbers, readRecord } from '../../format/values.js';
import { LINKS } from '../../loss/link.js';

/** softmax(slope · ln(p + floor) + biases). For two classes this is Platt's sigmoid of the log-odds. */
export type Scaling = { floor: number; slope: number; biases: number[] };
/** A rising function through these points, which is flat beyond them. */
export type Curve = { inputs: number[]; outputs: number[] };
/** There is a curve for each class or, of two, for the second alone. */
export type Calibration = Scaling | { curves: Curve[] };

/** Keeps a calibrated probability above 0, and so its log loss finite. */
const LEAST = 1e-6;

export function readCalibration(json: unknown, width: number): Calibration {
  const path = 'model.calibration';
  const { curves, floor, slope, biases } = readRecord(json, path);
  if (curves === undefined) {
    return {
      floor: readNumbers([floor], `${path}.floor`, 1, positive.expects, positive.accepts)[0],
      slope: readNumbers([slope], `${path}.slope`, 1)[0],
      biases: readNumbers(biases, `${path}.biases`, width),
    };
  }
  const readCurve = (curve: unknown): Curve => {
    const saved = readRecord(curve, `${path}.curves`);
    const inputs = readNumbers(saved.inputs, `${path}.curves.inputs`, undefined);
    if (inputs.length === 0 || inputs.some((input, at) => input <= inputs[at - 1]))
      throw invalidModel(`${path}.curves.inputs`, 'ascending', saved.inputs);
    return {
      inputs,
      outputs: readNumbers(
        saved.outputs,
        `${path}.curves.outputs`,
        inputs.length,
        nonNegative.expects,
        nonNegative.accepts,
      ),
    };
  };
  return { curves: readArray(curves, `${path}.curves`, width === 2 ? 1 : width).map(readCurve) };
}

function interpolate({ inputs, outputs }: Curve, p: number): number {
  const next = inputs.findIndex((input) => input > p);
  if (next <= 0) return outputs[next < 0 ? outputs.length - 1 : 0];
  const share = (p - inputs[next - 1]) / (inputs[next] - inputs[next - 1]);
  return outputs[next - 1] + share * (outputs[next] - outputs[next - 1]);
}

export function calibrated({ data, shape }: Matrix, calibration: Calibration): Matrix {
  const [, width] = shape;
  const logarithms = Float64Array.from(data, (p, at) => {
    const k = at % width;
    if (!('curves' in calibration))
      return (
        calibration.slope * Math.log(Math.max(p, 0) + calibration.floor) + calibration.biases[k]
      );
    const { curves } = calibration;
    const value =
      width === 2 ? interpolate(curves[0], data[at - k + 1]) : interpolate(curves[k], p);
    return Math.log(Math.max(width === 2 && k === 0 ? 1 - value : value, LEAST));
  });
  return LINKS.softmax.apply({ data: logarithms, shape });
}

/** A curve is its first output plus a ramp for each of its pieces that rises. `p` is [rows, 1]. */
function interpolateTensor({ inputs, outputs }: Curve, p: tf.Tensor2D): tf.Tensor2D {
  const pieces = [...inputs.keys()].filter((at) => outputs[at + 1] > outputs[at]);
  const start = tf.add<tf.Tensor2D>(tf.zerosLike(p), outputs[0]);
  if (pieces.length === 0) return start;
  const widths = pieces.map((at) => Math.max(inputs[at + 1] - inputs[at], 1e-30));
  const ramps = tf.clipByValue(
    tf.div(
      tf.sub(
        p,
        pieces.map((at) => inputs[at]),
      ),
      widths,
    ),
    0,
    1,
  );
  return tf.add(
    start,
    tf.sum(
      tf.mul(
        ramps,
        pieces.map((at) => outputs[at + 1] - outputs[at]),
      ),
      1,
      true,
    ),
  );
}

export function calibratedTensor(values: tf.Tensor2D, calibration: Calibration): tf.Tensor2D {
  if (!('curves' in calibration)) {
    const { slope, floor, biases } = calibration;
    return LINKS.softmax.applyTensor(tf.add(tf.mul(tf.log(tf.add(values, floor)), slope), biases));
  }
  const { curves } = calibration;
  const isPair = values.shape[1] === 2;
  const columns = curves.map((curve, k) =>
    interpolateTensor(curve, tf.slice(values, [0, isPair ? 1 : k], [-1, 1])),
  );
  const shares = tf.maximum(
    tf.concat(isPair ? [tf.sub(1, columns[0]), columns[0]] : columns, 1),
    LEAST,
  );
  return tf.div(shares, tf.sum(shares, 1, true));
}
