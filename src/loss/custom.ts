// Adapts a user's loss in tfjs ops to `Loss`. The user's functions see [rows, outputs] tensors in
// the target's own units, while engines keep [outputs, rows].
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, messageOf, show } from '../core/errors.js';
import { spans } from '../core/math.js';
import { isTensor } from '../data/matrix.js';
import { oneHot } from './log-loss.js';
import {
  type HostLoss,
  type Loss,
  MIN_LEAF_HESSIAN,
  MIN_ROW_HESSIAN,
  type Objective,
} from './loss.js';

/**
 * `yTrue` and `raw` are [rows, outputs]. A classifier's `yTrue` is 0 or 1 for two classes, and
 * otherwise one-hot.
 */
export type LossFunction = (yTrue: tf.Tensor2D, raw: tf.Tensor2D) => tf.Tensor;

/**
 * A loss for gradient boosting, in tfjs ops, with no sum or mean over the rows. Give one function,
 * which tfjs differentiates, or give the loss with its first and second derivatives by `raw`.
 */
export type CustomLoss =
  | LossFunction
  | {
      readonly loss: LossFunction;
      readonly gradient: LossFunction;
      readonly hessian: LossFunction;
    };

/** Runs a user's function, and reports what it throws as a fault of the option. */
function wrapErrors<Result>(name: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof EnsembleError) throw cause;
    throw new EnsembleError('INVALID_OPTION', `The custom ${name} failed: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** Calls a user's function, and checks that it gives [rows, outputs] or, for a loss, [rows, 1]. */
function call(name: string, custom: LossFunction, y: tf.Tensor2D, raw: tf.Tensor2D): tf.Tensor {
  const [rows, outputs] = raw.shape;
  const result: unknown = wrapErrors(name, () => custom(y, raw));
  const shapes = [
    [rows, outputs],
    ...(name === 'loss' || outputs === 1 ? [[rows], [rows, 1]] : []),
  ];
  if (isTensor(result) && shapes.some((shape) => tf.util.arraysEqual(shape, result.shape)))
    return tf.reshape(result.dtype === 'float32' ? result : tf.cast(result, 'float32'), [rows, -1]);
  const received = isTensor(result) ? `shape [${result.shape.join(', ')}]` : show(result);
  throw new EnsembleError(
    'INVALID_OPTION',
    `The custom ${name} must return a tensor of shape [${rows}, ${outputs}], with no sum or mean over the rows; received ${received}.`,
  );
}

function differentiate(loss: (at: tf.Tensor) => tf.Tensor, raw: tf.Tensor): tf.Tensor {
  try {
    return wrapErrors('loss', () => tf.grad(loss)(raw));
  } catch (error) {
    // tfjs frees the tensors on its tape only when it succeeds.
    tf.dispose(
      tf
        .engine()
        .state.activeTape?.splice(0)
        .flatMap((node) => node.saved ?? []),
    );
    throw error;
  }
}

export function customLoss(custom: CustomLoss): Loss {
  const loss = typeof custom === 'function' ? custom : custom.loss;
  const toUserLayout = (y: tf.Tensor, raw: tf.Tensor): tf.Tensor2D[] =>
    [y.shape[0] === raw.shape[0] ? y : oneHot(y, raw.shape[0]), raw].map((each) =>
      tf.transpose(each as tf.Tensor2D),
    );
  const derivatives: Loss['derivatives'] = (targets, scores) => {
    const [y, raw] = toUserLayout(targets, scores);
    if (typeof custom !== 'function') {
      return {
        gradient: tf.transpose(call('gradient', custom.gradient, y, raw)),
        hessian: tf.maximum(tf.transpose(call('hessian', custom.hessian, y, raw)), MIN_ROW_HESSIAN),
      };
    }
    const gradient = differentiate((at) => call('loss', loss, y, at as tf.Tensor2D), raw);
    return {
      gradient: tf.transpose(gradient),
      hessian: tf.onesLike(scores),
    };
  };
  return {
    minHessian: MIN_LEAF_HESSIAN,
    unitHessian: false,
    derivatives,
    values(targets, scores) {
      const [y, raw] = toUserLayout(targets, scores);
      const values = tf.transpose(call('loss', loss, y, raw));
      // A loss with one value per row is shared equally among the outputs.
      const shares = tf.mul(values, values.shape[0] / scores.shape[0]);
      // Adding 0 × the derivatives makes a non-finite one show in the loss, which is checked.
      const { gradient, hessian } = derivatives(targets, scores);
      return tf.add(shares, tf.mul(tf.add(gradient, hessian), 0));
    },
  };
}

/** Evaluates a loss's tfjs form, on the active backend, for scores that are on the host. */
export function toHostLoss(
  { loss, targets, initialScores }: Objective,
  weights?: Float32Array,
): HostLoss {
  const evaluate = async (
    scores: Float32Array,
    compute: (y: tf.Tensor, raw: tf.Tensor) => tf.Tensor[],
  ): Promise<Float32Array[]> => {
    const rows = scores.length / initialScores.length;
    const results = tf.tidy(() =>
      compute(tf.reshape(targets, [-1, rows]), tf.reshape(scores, [-1, rows])),
    );
    return Promise.all(results.map((each) => each.data<'float32'>())).finally(() =>
      tf.dispose(results),
    );
  };
  return {
    async derivatives(scores) {
      const [gradient, hessian] = await evaluate(scores, (y, raw) => {
        const pair = loss.derivatives(y, raw);
        return [pair.gradient, pair.hessian];
      });
      return { gradient, hessian };
    },
    async totals(scores) {
      const [values] = await evaluate(scores, (y, raw) => [loss.values(y, raw)]);
      return spans(values.length, values.length / initialScores.length).map((span) =>
        values
          .subarray(...span)
          .reduce((total, value, row) => total + value * (weights?.[row] ?? 1), 0),
      );
    },
  };
}
