import type { Tensor, Tensor2D } from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { isRecord, type Rule } from '../core/options.js';
import type { Label, Matrix, MatrixLike, PlainTarget, Task } from '../data/types.js';

/**
 * What an ensemble needs of a member. An estimator of your own gets `x` as a `Matrix` in which every
 * category is its index, and `y` as an array of labels, of numbers, or of rows of numbers.
 */
export interface Estimator {
  /** The kind of target that it predicts. An ensemble refuses a member of another task. */
  readonly task?: Task;
  /** The label of each column of probabilities. The default is the labels of its `y`, ascending. */
  readonly classes?: readonly Label[];
  /** Returns an unfitted copy. An ensemble fits only copies of the estimator that it is given. */
  clone(): Estimator;
  /** Trains in place. A returned promise is awaited. */
  fit(
    x: Matrix,
    y: PlainTarget,
    options: { sampleWeight?: ArrayLike<number>; signal?: AbortSignal },
  ): unknown;
  /** Returns [rows, columns], with a column per class or output. */
  predictMatrix(x: Matrix): Promise<MatrixLike> | MatrixLike;
  /** Needed only for the ensemble's `predictTensor`. */
  predictTensor?(x: Tensor): Tensor2D;
  /**
   * Needed only for the ensemble's synchronous methods, as is a classifier's `predictProbaSync`.
   */
  predictSync?(x: Matrix): ArrayLike<Label | number[]>;
  predictProbaSync?(x: Matrix): number[][];
  /** Needed only for saving. It must return one of this library's models. */
  toJSON?(): unknown;
  dispose?(): void;
}

/**
 * Readers of saved members, keyed by `format`. Entry points that the root entry may not import,
 * such as `layers`, register theirs here.
 */
export const memberFormats = new Map<
  unknown,
  (saved: Record<string, unknown>, nFeatures: number, width: number) => Estimator
>();

export function isEstimator(value: unknown): value is Estimator {
  return (
    isRecord(value) &&
    ['clone', 'fit', 'predictMatrix'].every((name) => typeof value[name] === 'function')
  );
}

export function estimatorRule(task: Task): Rule {
  return {
    expects: `a ${task} estimator, with clone, fit and predictMatrix`,
    accepts: (value) => isEstimator(value) && (value.task ?? task) === task,
    describe: (value) => (isEstimator(value) ? `a ${value.task} estimator` : show(value)),
  };
}

export function estimatorsRule(task: Task): Rule {
  const { accepts, describe = show } = estimatorRule(task);
  const firstInvalid = (list: unknown[]): number => list.findIndex((item) => !accepts(item));
  return {
    expects: `an array of one or more ${task} estimators, each with clone, fit and predictMatrix`,
    accepts: (value) => Array.isArray(value) && value.length > 0 && firstInvalid(value) < 0,
    describe: (value) =>
      Array.isArray(value) && value.length > 0
        ? `${describe(value[firstInvalid(value)])} at index ${firstInvalid(value)}`
        : show(value),
  };
}

export function checkHasEstimators(estimators?: readonly Estimator[]): void {
  if (!estimators) throw new EnsembleError('INVALID_OPTION', 'Option estimators is required.');
}
