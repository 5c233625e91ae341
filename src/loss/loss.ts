import { onesLike, type Tensor } from '@tensorflow/tfjs-core';

/** Below this, −G/H in a leaf of confidently wrong rows is unbounded. */
export const MIN_LEAF_HESSIAN = 1e-3;
/** A row with a hessian of 0 would count as out of the bag. */
export const MIN_ROW_HESSIAN = 1e-16;

/** A loss as engines see it: a tfjs form, and the name of its WebAssembly form if it has one. */
export interface Loss {
  readonly kernel?:
    | 'squaredError'
    | 'binaryLogLoss'
    | 'softmaxLogLoss'
    | 'tweedie'
    | 'pinball'
    | 'huber'
    | 'given';
  /** The one or two numbers that the kernel needs for a column. */
  parameters?(column: number): readonly number[];
  /** Bounds |G/H| for a loss whose Newton step can overshoot by far. */
  readonly maxStep?: number;
  /** The same after the learning rate, so that a small rate is not slowed further. */
  readonly maxUpdate?: number;
  /** The least hessian sum that a leaf may have, for rows of weight 1. */
  readonly minHessian: number;
  /** Whether each row's hessian is 1, so that a node's hessian sum is its weight. */
  readonly unitHessian: boolean;
  /**
   * First and second derivatives by `raw`, before weights. `raw` and both results are
   * [columns, rows]. `y` is [columns, rows] too, or [1, rows] of class indices.
   */
  derivatives(y: Tensor, raw: Tensor): { gradient: Tensor; hessian: Tensor };
  /** [columns, rows] terms that add up to each row's loss, or differ from it by a constant. */
  values(y: Tensor, raw: Tensor): Tensor;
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
  /** [columns] what a gradient of 1 is in the user's units. Default 1. */
  readonly gradientUnits?: readonly number[];
}

/** The same loss, whose trees fit its negative gradient by least squares. */
export function withUnitHessian(loss: Loss): Loss {
  return {
    ...loss,
    maxStep: undefined,
    maxUpdate: undefined,
    minHessian: 0,
    unitHessian: true,
    derivatives: (y, raw) => ({
      gradient: loss.derivatives(y, raw).gradient,
      hessian: onesLike(raw),
    }),
  };
}

/** Flat [columns, rows], in float32 only after the centre and scale are taken out. */
export function scaledTargets(
  columns: readonly Float64Array[],
  centres: readonly number[],
  scales: readonly number[],
): Float32Array {
  const rows = columns[0].length;
  const targets = new Float32Array(columns.length * rows);
  for (const [column, values] of columns.entries()) {
    for (let row = 0; row < rows; row++)
      targets[column * rows + row] = (values[row] - centres[column]) / scales[column];
  }
  return targets;
}
