import type { Tensor } from '@tensorflow/tfjs-core';

/** Below this, −G/H in a leaf of confidently wrong rows is unbounded. */
export const MIN_LEAF_HESSIAN = 1e-3;
/** A row with a hessian of 0 would count as out of the bag. */
export const MIN_ROW_HESSIAN = 1e-16;

/** A loss as engines see it: a tfjs form, and the name of its WebAssembly form. */
export interface Loss {
  readonly kernel: 'squaredError' | 'binaryLogLoss' | 'softmaxLogLoss' | 'tweedie';
  /** Of the Tweedie loss. */
  readonly power?: number;
  /** Bounds |G/H| for a loss whose Newton step can overshoot by far. */
  readonly maxStep?: number;
  /** The least hessian sum that a leaf may have, for rows of weight 1. */
  readonly minHessian: number;
  /** Whether each row's hessian is 1, so that a node's hessian sum is its weight. */
  readonly unitHessian: boolean;
  /**
   * First and second derivatives by `raw`, before weights. `raw` and both results are
   * [columns, rows]. `y` is [columns, rows] too, or [1, rows] of class indices.
   */
  derivatives(y: Tensor, raw: Tensor): { gradient: Tensor; hessian: Tensor };
}

/** A target made ready for float32 training. A column's score times its `scale` is a raw output. */
export interface Objective {
  readonly loss: Loss;
  /** Flat, shaped as `y` in `Loss.derivatives`. */
  readonly targets: Float32Array;
  /** [columns] the score of every row before the first tree. */
  readonly initialScores: readonly number[];
  /** [columns] the raw output that those scores stand for. */
  readonly baseline: readonly number[];
  /** [columns] */
  readonly scales: readonly number[];
}
