import { onesLike, type Tensor } from '@tensorflow/tfjs-core';

/** Without this least H, the value −G/H of a leaf of confidently wrong rows would be unbounded. */
export const MIN_LEAF_HESSIAN = 1e-3;
/** A row with a hessian of 0 would count as out of the bag. */
export const MIN_ROW_HESSIAN = 1e-16;

/** [columns, rows] each, flat, before the rows' weights are applied. */
export interface Derivatives {
  readonly gradient: Float32Array;
  readonly hessian: Float32Array;
}

/** A loss that the host evaluates, as a function of all the scores, which are flat [columns, rows]. */
export interface HostLoss {
  derivatives(scores: Float32Array): Promise<Derivatives>;
  /** Returns each column's weighted sum over the rows. */
  totals(scores: Float32Array): Promise<number[]>;
}

/** What replaces a leaf's Newton step: a quantile of its residuals, or their Huber mean. [columns] each. */
export type LeafRule =
  | { readonly kind: 'quantile'; readonly levels: readonly number[] }
  | { readonly kind: 'huber'; readonly deltas: readonly number[] };

/** A loss as engines see it: its tfjs form, its kernel if it has one, and its limits. */
export interface Loss {
  /**
   * The loss's function in engine/simd/kernels/losses.ts and, for some, in engine/webgpu/shaders/losses.ts.
   * An engine that lacks it is given the derivatives.
   */
  readonly kernel?:
    | 'squaredError'
    | 'binaryLogLoss'
    | 'softmaxLogLoss'
    | 'tweedie'
    | 'pinball'
    | 'huber';
  /** [columns] the one or two numbers that the kernel reads for each column. */
  readonly parameters?: readonly (readonly number[])[];
  readonly leafRule?: LeafRule;
  /** Bounds |G/H|, for a loss whose Newton step can overshoot by far. */
  readonly maxStep?: number;
  /** Bounds the step after the learning rate is applied, so that a small rate is not slowed further. */
  readonly maxUpdate?: number;
  /** The least hessian sum that a leaf may have, for rows of weight 1. */
  readonly minHessian: number;
  /** Whether each row's hessian is 1, so that a node's hessian sum is its weight. */
  readonly unitHessian: boolean;
  /**
   * Returns the first and second derivatives by `raw`, before weights. `raw` and both results are
   * [columns, rows]. `y` is [columns, rows] too, or [1, rows] of class indices.
   */
  derivatives(y: Tensor, raw: Tensor): { gradient: Tensor; hessian: Tensor };
  /** Returns [columns, rows] terms that add up to each row's loss, or differ from it by a constant. */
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
  /** [columns] what a gradient of 1 is in the units of y. The default is 1. */
  readonly gradientUnits?: readonly number[];
}

/** Returns the loss for a line search, whose trees fit the negative gradient by least squares. */
export function withUnitHessian(loss: Loss): Loss {
  return {
    ...loss,
    leafRule: undefined,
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

/** Returns flat [columns, rows] of (y − centre) / scale, which is computed in float64. */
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
