import { EnsembleError } from '../core/errors.js';
import type { Fold } from '../data/cv-option.js';
import type { Dataset } from '../data/dataset.js';
import { checkFolds, kFold } from '../data/folds.js';
import { inputRow } from '../data/rows.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';
import { forwardFolds, placesInTime } from '../data/time-order.js';

export type RowFold = Record<keyof Fold, Int32Array>;

/** Folds that keep groups whole and balance classes. With times, their test parts divide the latest `laterShare` of the rows. */
export function drawFolds(
  target: AnyTarget,
  rows: number,
  count: number,
  seed: number,
  laterShare = count / (count + 1),
): RowFold[] {
  const { times, groups } = target;
  if (times) return forwardFolds(placesInTime(times, groups), count, laterShare);
  return kFold(rows, {
    nSplits: count,
    seed,
    group: groups,
    stratify: isClassTarget(target) ? target.labels : undefined,
  });
}

/**
 * Returns folds of the dataset's rows. A caller's folds number the input's, some of which may be
 * dropped.
 */
export function foldsOf(
  data: Dataset<AnyTarget>,
  cv: number | readonly Fold[],
  seed: number,
  laterShare?: number,
): RowFold[] {
  if (typeof cv === 'number') return drawFolds(data.target, data.rows, cv, seed, laterShare);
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
