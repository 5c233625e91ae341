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
/** The fold models are the result, so with times only this share of the rows is tested, and each model sees the rest. */
const LATER_SHARE = 0.3;

/** No model could predict a class's only row without it, so that row is in every training part instead. */
function withoutLoneRows(folds: RowFold[], { target }: Dataset<AnyTarget>): RowFold[] {
  if (!isClassTarget(target) || target.groups) return folds;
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
  const { groups, times } = data.target;
  const units = Math.max(groups ? new Set(groups).size : data.rows, 2);
  const usual = data.rows > ROWS_FOR_FEWER ? Math.min(FOLDS[effort], FEWER_FOLDS) : FOLDS[effort];
  const count = cv ?? Math.min(isLarge ? HOLDOUT_PARTS : usual, units);
  // The fold that has seen the most comes first, since a time limit may drop the others.
  if (times)
    return foldsOf(data, count, seed, LATER_SHARE)
      .reverse()
      .slice(0, isLarge ? 1 : count);
  return withoutLoneRows(foldsOf(data, count, seed).slice(isLarge ? -1 : 0), data);
}
