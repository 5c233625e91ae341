import type { Tensor, Tensor2D } from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { isRecord, type Rule } from '../core/options.js';
import type { Label, Matrix, MatrixLike, PlainTarget, Task } from '../data/types.js';

/**
 * What an ensemble needs of a member. An estimator of your own gets `x` as a `Matrix` in which every
 * category is its index, and `y` as an array of labels, of numbers, or of rows of numbers.
 */
export interface Estimator {
  readonly task?: Task;
  /** The labels of its columns of probabilities. If absent, those of its `y`, ascending. */
  readonly classes?: readonly Label[];
  /** An unfitted copy. The given estimator is never fitted itself. */
  clone(): Estimator;
  fit(
    x: Matrix,
    y: PlainTarget,
    options: { sampleWeight?: ArrayLike<number>; signal?: AbortSignal },
  ): unknown;
  /** A column per class or output. */
  predictMatrix(x: Matrix): Promise<MatrixLike> | MatrixLike;
  predictTensor?(x: Tensor): Tensor2D;
  predictSync?(x: Matrix): ArrayLike<Label | number[]>;
  predictProbaSync?(x: Matrix): number[][];
  toJSON?(): unknown;
  dispose?(): void;
}

/** Readers of saved members, by `format`, from entries that the root may not import. */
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
  const firstFault = (list: unknown[]): number => list.findIndex((item) => !accepts(item));
  return {
    expects: `an array of one or more ${task} estimators, each with clone, fit and predictMatrix`,
    accepts: (value) => Array.isArray(value) && value.length > 0 && firstFault(value) < 0,
    describe: (value) =>
      Array.isArray(value) && value.length > 0
        ? `${describe(value[firstFault(value)])} at index ${firstFault(value)}`
        : show(value),
  };
}

export function checkHasEstimators(estimators?: readonly Estimator[]): void {
  if (!estimators) throw new EnsembleError('INVALID_OPTION', 'Option estimators is required.');
}
