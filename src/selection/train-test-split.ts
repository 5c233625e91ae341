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
import { groupRows, holdOut, rowOrder } from '../data/folds.js';
import { isTensor } from '../data/matrix.js';
import type { ArrowTable, ArrowVector, Cell, Input, Label, Target } from '../data/types.js';
import { openValuesSync } from '../data/values.js';
import { type Amount, COUNT } from '../ensemble/trees/options.js';
import { countRows, takeRows } from './take-rows.js';

export interface TrainTestSplitOptions {
  /** A fraction below 1, rounded up, or `{ count }`. Default 0.25. */
  readonly testSize?: Amount;
  /** Default true. If false, the last rows are the test part. */
  readonly shuffle?: boolean;
  /** A label per row, or true for those of y; both parts get the same share of each. */
  readonly stratify?: boolean | Target<Label | bigint>;
  readonly seed?: number;
}

const RULES: Rules<TrainTestSplitOptions> = {
  testSize: either(between(0, 1), COUNT),
  shuffle: flag,
  stratify: either(flag, perRow),
  seed: seedRule,
};

/** New Arrow data cannot be made without an Arrow library. */
type Part<Data> = Data extends ArrowTable
  ? { columns: Record<string, ArrayLike<Cell>> }
  : Data extends ArrowVector<infer Value>
    ? ArrayLike<Value extends bigint ? number : Value>
    : Data;

/** Each part has the form that it was given in, unless that is Arrow, and keeps the order of its rows. */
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
  // A tensor's length is known without reading it back.
  openValuesSync(isTensor(y) ? { length: y.shape[0] } : y, 'y', rows);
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
