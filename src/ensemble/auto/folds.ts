import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { foldsOf, type RowFold } from '../dataset-folds.js';
import type { AutoOptions, Effort, Resolved } from './options.js';

const FOLDS: Record<Effort, number> = { quick: 4, normal: 8, best: 10 };
/** With more rows than this, fewer folds cost less and each still has enough to learn from. */
const ROWS_FOR_FEWER = 10_000;
const FEWER_FOLDS = 5;
/** With more rows than this, one held-out tenth judges the members well enough. */
const ROWS_FOR_HOLDOUT: Record<Effort, number> = { quick: 50_000, normal: 100_000, best: 300_000 };
const HOLDOUT_PARTS = 10;

/** No model could predict a class's only row without it, so that row is in every training part instead. */
function withoutLoneRows(folds: RowFold[], { target }: Dataset<AnyTarget>): RowFold[] {
  if (!isClassTarget(target)) return folds;
  const counts = new Int32Array(target.classes.length);
  for (const label of target.labels) counts[label]++;
  const isLone = (row: number): boolean => counts[target.labels[row]] === 1;
  const moved = folds
    .map(({ train, test }) => ({
      train: Int32Array.from([...train, ...test.filter(isLone)]),
      test: test.filter((row) => !isLone(row)),
    }))
    .filter(({ test }) => test.length > 0);
  return moved.length > 0 ? moved : folds;
}

export function chooseFolds(
  data: Dataset<AnyTarget>,
  { cv, effort, seed }: Resolved<AutoOptions>,
): RowFold[] {
  if (typeof cv === 'object')
    return foldsOf(data, cv, seed).filter(({ train, test }) => train.length > 0 && test.length > 0);
  const isLarge = cv === undefined && data.rows > ROWS_FOR_HOLDOUT[effort];
  const most = data.rows > ROWS_FOR_FEWER ? FEWER_FOLDS : Math.max(data.rows, 2);
  const count = cv ?? (isLarge ? HOLDOUT_PARTS : Math.min(FOLDS[effort], most));
  return withoutLoneRows(foldsOf(data, count, seed).slice(isLarge ? -1 : 0), data);
}
