import { EnsembleError } from '../core/errors.js';
import type { Fold } from '../data/cv-option.js';
import type { Dataset } from '../data/dataset.js';
import { checkFolds, kFold } from '../data/folds.js';
import { inputRow } from '../data/rows.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';

export type RowFold = Record<keyof Fold, Int32Array>;

/**
 * Returns folds of the dataset's rows. A caller's folds number the input's, some of which may be
 * dropped.
 */
export function foldsOf(
  data: Dataset<AnyTarget>,
  cv: number | readonly Fold[],
  seed: number,
): RowFold[] {
  const { target } = data;
  if (typeof cv === 'number')
    return kFold(data.rows, {
      nSplits: cv,
      seed,
      stratify: isClassTarget(target) ? target.labels : undefined,
    });
  const positions = new Int32Array(data.inputRows).fill(-1);
  for (let position = 0; position < data.rows; position++)
    positions[inputRow(data.kept, position)] = position;
  const kept = (rows: Int32Array): Int32Array =>
    rows.map((row) => positions[row]).filter((position) => position >= 0);
  const folds = checkFolds(cv, data.inputRows).map(({ train, test }) => ({
    train: kept(train),
    test: kept(test),
  }));
  if (folds.some(({ test }) => test.length > 0)) return folds;
  throw new EnsembleError('INVALID_OPTION', 'Every test row of option cv has weight 0.');
}
