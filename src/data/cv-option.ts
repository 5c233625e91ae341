// The `cv` option. It is apart from folds.ts, which a page that only predicts does not need.
import { either, integer, isRecord, rule } from '../core/options.js';
import { isList } from './matrix.js';

/** One split of a cross-validation: the row numbers to train on, and the row numbers to test on. */
export interface Fold {
  readonly train: ArrayLike<number>;
  readonly test: ArrayLike<number>;
}

export const CV_RULE = either(
  integer(2),
  rule(
    'an array of { train, test } row numbers',
    (value) =>
      Array.isArray(value) &&
      value.length > 0 &&
      value.every((fold) => isRecord(fold) && isList(fold.train) && isList(fold.test)),
  ),
);
