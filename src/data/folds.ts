import { EnsembleError, invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_ROWS } from '../core/limits.js';
import { indices } from '../core/math.js';
import { checkOptions, flag, integer, perRow, type Rules, seedRule } from '../core/options.js';
import { randomStream } from '../core/random.js';
import type { Fold } from './cv-option.js';
import { groupRows, rowOrder } from './row-groups.js';
import { readQueries } from './targets.js';
import type { Label, Target } from './types.js';
import { openValuesSync } from './values.js';

export interface KFoldOptions {
  /** The number of folds, at least 2. Default 5. */
  readonly nSplits?: number;
  /** Whether to shuffle the rows first. Default true, since files are often sorted. */
  readonly shuffle?: boolean;
  /** A label per row. Each fold gets the same share of every label. */
  readonly stratify?: Target<Label | bigint>;
  /** An id per row. Rows with the same id stay in one fold. With `stratify`, the labels are balanced as far as that allows. */
  readonly group?: Target<Label | bigint>;
  /** Seeds the shuffle. Default 0. */
  readonly seed?: number;
}

export interface TimeSeriesSplitOptions {
  /** The number of folds. Default 5. */
  readonly nSplits?: number;
  /** The number of rows left out between each training part and its test part. Default 0. */
  readonly gap?: number;
}

const K_FOLD_RULES: Rules<KFoldOptions> = {
  nSplits: integer(2),
  shuffle: flag,
  stratify: perRow,
  group: perRow,
  seed: seedRule,
};
const TIME_SERIES_RULES: Rules<TimeSeriesSplitOptions> = { nSplits: integer(1), gap: integer(0) };

function checkEnough(count: number, what: string, needed: number): void {
  if (Number.isInteger(count) && count >= needed) return;
  throw invalidData(`These folds need at least ${needed} ${what}; received ${show(count)}.`);
}

function checkSize(rows: number, folds: number): void {
  checkLimit('These folds would list', rows * folds, 'rows', MAX_ROWS);
}

/** A stratified holdout: takes up to `testRows` from the groups' ends, in proportion to size. */
export function holdOut(
  groups: (number[] | Int32Array)[],
  rows: number,
  testRows: number,
): Record<keyof Fold, Int32Array> {
  const isTest = new Uint8Array(rows);
  // Rounding the running total gives each group its share to within a row, and the exact sum.
  let [seen, taken] = [0, 0];
  // Every group keeps a row to train on. Larger groups come later, and make up the shortfall.
  for (const group of groups.sort((a, b) => a.length - b.length)) {
    seen += group.length;
    const count = Math.min(Math.round((seen * testRows) / rows) - taken, group.length - 1);
    for (const row of group.slice(group.length - count)) isTest[row] = 1;
    taken += count;
  }
  const [train, test] = [0, 1].map((side) => indices(rows).filter((row) => isTest[row] === side));
  return { train, test };
}

/**
 * Returns each row's fold. The groups are sorted in place from the largest down, and each goes to the fold that holds the
 * least of its labels. `labels` is [rows] small whole numbers, which may all be 0.
 */
export function assignGroups(groups: number[][], folds: number, labels: Int32Array): Int32Array {
  const totals = new Float64Array(labels.reduce((most, label) => Math.max(most, label + 1), 0));
  for (const label of labels) totals[label]++;
  const held = Array.from({ length: folds }, () => new Float64Array(totals.length));
  const sizes = new Array<number>(folds).fill(0);
  const foldOf = new Int32Array(labels.length);
  for (const rows of groups.sort((a, b) => b.length - a.length)) {
    // This is how much the group would raise Σ (a fold's share of a label)², less what is the same for every fold.
    const costs = held.map((counts) =>
      rows.reduce((cost, row) => cost + counts[labels[row]] / totals[labels[row]] ** 2, 0),
    );
    const fold = costs.reduce(
      (best, cost, at) => ((cost - costs[best] || sizes[at] - sizes[best]) < 0 ? at : best),
      0,
    );
    sizes[fold] += rows.length;
    for (const row of rows) {
      held[fold][labels[row]]++;
      foldOf[row] = fold;
    }
  }
  return foldOf;
}

/**
 * Splits row numbers for k-fold cross-validation. Each row is in the test part of exactly one fold.
 *
 * @param nRows The number of rows to split.
 * @param options The number of folds, and how to shuffle, stratify or group the rows.
 * @returns Each fold's training and test row numbers, ascending. The option `cv` takes this list.
 * @example
 * ```js
 * const cv = kFold(x.length, { nSplits: 3, stratify: y });
 * cv.map(({ test }) => test.length); // [20, 20, 20]
 * await crossValidate(new DecisionTreeClassifier(), x, y, { cv });
 * ```
 */
export function kFold(
  nRows: number,
  options: KFoldOptions = {},
): { train: Int32Array; test: Int32Array }[] {
  const {
    nSplits = 5,
    shuffle = true,
    stratify,
    group,
    seed = 0,
  } = checkOptions('kFold', K_FOLD_RULES, options);
  checkEnough(nRows, 'rows', nSplits);
  checkSize(nRows, nSplits);
  const order = rowOrder(nRows, shuffle ? randomStream(seed, 'folds') : undefined);
  let foldOf: Int32Array = new Int32Array(nRows);
  if (group) {
    const groups = groupRows(order, group, 'group');
    checkEnough(groups.length, 'groups', nSplits);
    const labels = stratify
      ? readQueries(openValuesSync(stratify, 'stratify', nRows), { count: nRows })
      : foldOf;
    foldOf = assignGroups(groups, nSplits, labels);
  } else if (stratify) {
    for (const [turn, row] of groupRows(order, stratify, 'stratify').flat().entries())
      foldOf[row] = turn % nSplits;
  } else
    for (const [turn, row] of order.entries()) foldOf[row] = Math.floor((turn * nSplits) / nRows);

  const rows = indices(nRows);
  return Array.from({ length: nSplits }, (_, fold) => ({
    train: rows.filter((row) => foldOf[row] !== fold),
    test: rows.filter((row) => foldOf[row] === fold),
  }));
}

/**
 * Splits rows that are in time order, so that each fold trains only on rows before its test part.
 *
 * @param nRows The number of rows to split.
 * @param options The number of folds, and the gap between each training part and its test part.
 * @returns Each fold's training and test row numbers, ascending. The option `cv` takes this list.
 * @example
 * ```js
 * const [first] = timeSeriesSplit(8, { nSplits: 2, gap: 1 });
 * Array.from(first.train); // [0, 1, 2]
 * Array.from(first.test); // [4, 5]
 * ```
 */
export function timeSeriesSplit(
  nRows: number,
  options: TimeSeriesSplitOptions = {},
): { train: Int32Array; test: Int32Array }[] {
  const { nSplits = 5, gap = 0 } = checkOptions('timeSeriesSplit', TIME_SERIES_RULES, options);
  checkEnough(nRows, 'rows', nSplits + 1);
  checkSize(nRows, nSplits);
  const size = Math.floor(nRows / (nSplits + 1));
  const firstTest = nRows - nSplits * size;
  checkEnough(firstTest, 'rows before the first test part', gap + 1);
  const rows = indices(nRows);
  return Array.from({ length: nSplits }, (_, fold) => {
    const start = firstTest + fold * size;
    return { train: rows.slice(0, start - gap), test: rows.slice(start, start + size) };
  });
}

/** Checks that a caller's folds name valid rows, and that no fold tests a row that it trains on. */
export function checkFolds(
  folds: readonly Fold[],
  rows: number,
): { train: Int32Array; test: Int32Array }[] {
  return folds.map((fold, index) => {
    const refuse = (fault: string): never => {
      throw new EnsembleError('INVALID_OPTION', `Fold ${index} of option cv ${fault}.`);
    };
    const [train, test] = [fold.train, fold.test].map((part) => {
      if (part.length === 0) refuse('has an empty part');
      return Int32Array.from(part, (row) =>
        Number.isInteger(row) && row >= 0 && row < rows
          ? row
          : refuse(`names row ${show(row)}, but x has ${rows} rows`),
      );
    });
    const trained = new Uint8Array(rows);
    for (const row of train) trained[row] = 1;
    for (const row of test) if (trained[row]) refuse(`has row ${row} in both its parts`);
    return { train, test };
  });
}
