import { EnsembleError } from '../core/errors.js';
import {
  between,
  checkOptions,
  either,
  flag,
  perRow,
  type Rules,
  seedRule,
} from '../core/options.js';
import { randomStream } from '../core/random.js';
import { holdOut } from '../data/folds.js';
import { isTensor } from '../data/matrix.js';
import { groupRows, rowOrder } from '../data/row-groups.js';
import type { ArrowTable, ArrowVector, Cell, Input, Label, Target } from '../data/types.js';
import { openValuesSync } from '../data/values.js';
import { type Amount, COUNT } from '../ensemble/trees/options.js';
import { countRows, takeRows } from './take-rows.js';

export interface TrainTestSplitOptions {
  /**
   * The test part's size: a fraction below 1, rounded up to whole rows, or `{ count }`. Default
   * 0.25.
   */
  readonly testSize?: Amount;
  /** Whether to draw the test rows at random. If false, they are the last rows. Default true. */
  readonly shuffle?: boolean;
  /** A label per row, or true to use y. Both parts then get the same share of each label. */
  readonly stratify?: boolean | Target<Label | bigint>;
  /** Seeds the shuffle. Default 0. */
  readonly seed?: number;
}

const RULES: Rules<TrainTestSplitOptions> = {
  testSize: either(between(0, 1), COUNT),
  shuffle: flag,
  stratify: either(flag, perRow),
  seed: seedRule,
};

/** Parts of Arrow data are ordinary arrays, since making Arrow data would need an Arrow library. */
type Part<Data> = Data extends ArrowTable
  ? { columns: Record<string, ArrayLike<Cell>> }
  : Data extends ArrowVector<infer Value>
    ? ArrayLike<Value extends bigint ? number : Value>
    : Data;

/**
 * Splits rows into a training part and a test part. Each part keeps the order of its rows and the
 * form of its input, except that Arrow data becomes ordinary arrays.
 *
 * @param x The rows.
 * @param y The label or value of each row.
 * @param options The size of the test part, and how its rows are drawn.
 * @example
 * ```js
 * const { xTrain, xTest, yTrain, yTest } = trainTestSplit(x, y, { testSize: 0.2, stratify: true });
 * xTest.length; // 12
 * ```
 */
export function trainTestSplit<X extends Input, Y extends Target<Label | bigint>>(
  x: X,
  y: Y,
  options: TrainTestSplitOptions = {},
): { xTrain: Part<X>; xTest: Part<X>; yTrain: Part<Y>; yTest: Part<Y> } {
  const {
    testSize = 0.25,
    shuffle = true,
    stratify,
    seed = 0,
  } = checkOptions('trainTestSplit', RULES, options);
  const rows = countRows(x);
  // This checks the length of y, which for a tensor needs no readback.
  openValuesSync(isTensor(y) ? { length: y.shape[0] } : y, 'y', rows);
  // The nudge keeps 0.07 · 100 from rounding up to 8.
  const testRows =
    typeof testSize === 'number' ? Math.ceil(testSize * rows - 1e-9) : testSize.count;
  if (testRows < 1 || testRows >= rows) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option testSize asks for ${testRows} of ${rows} rows, which leaves a part empty.`,
    );
  }

  const order = rowOrder(rows, shuffle ? randomStream(seed, 'split') : undefined);
  const groups = stratify
    ? groupRows(order, stratify === true ? y : stratify, 'stratify')
    : [order];
  const { train, test } = holdOut(groups, rows, testRows);
  if (test.length < testRows) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option stratify has ${groups.length} distinct labels, too many for ${rows - testRows} training rows.`,
    );
  }
  return {
    xTrain: takeRows(x, train) as Part<X>,
    xTest: takeRows(x, test) as Part<X>,
    yTrain: takeRows(y, train) as Part<Y>,
    yTest: takeRows(y, test) as Part<Y>,
  };
}
