import { EnsembleError } from '../core/errors.js';
import { checkOptions, oneOf } from '../core/options.js';
import { likeliestLabels, toRows } from '../data/matrix.js';
import { isClassTarget } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import type { Estimator } from '../ensemble/estimator.js';
import { createCrossValidator, FOLD_RULES, type FoldOptions } from './cross-validator.js';

/** What an estimator's `predict` gives for one row. */
type Predicted<Model> = Model extends { predictSync(x: Input): (infer Value)[] }
  ? Value
  : Label | number[];
type Output = 'value' | 'probability' | 'raw';
/** With times or a list of folds, some rows may be in no test part. */
type Untested<Options> = Options extends { time: object } | { cv: object } ? null : never;

/**
 * Predicts each row with a clone of the estimator that was fitted without it.
 *
 * @param estimator The estimator to clone, which is left unchanged.
 * @param x The rows.
 * @param y The label or value of each row.
 * @param options The folds, as for `crossValidate`. By default a row gets what `predict` gives. With `output`, it gets its
 *   row of `predictMatrix`: `'value'` (for a classifier also called `'probability'`), or `'raw'`.
 * @returns An entry for each row, which is null if no fold tests it, as with the earliest rows under `time`.
 * @example
 * ```js
 * const probabilities = await crossValPredict(new LogisticRegression(), x, y, { output: 'value' });
 * rocAuc(y, probabilities);
 * ```
 */
export async function crossValPredict<
  Model extends Estimator,
  Options extends FoldOptions & { readonly output?: Output } = FoldOptions,
>(
  estimator: Model,
  x: Input,
  y: Target<Label | bigint>,
  options?: Options,
): Promise<
  ((Options extends { output: Output } ? number[] : Predicted<Model>) | Untested<Options>)[]
> {
  const rules = { ...FOLD_RULES, output: oneOf('value', 'probability', 'raw') };
  const { output, ...rest } = checkOptions<FoldOptions & { output?: Output }>(
    'crossValPredict',
    rules,
    options ?? {},
  );
  const { rows, target, folds, predictFolds } = await createCrossValidator(estimator, x, y, rest);
  const tested = folds.flatMap(({ test }) => [...test]);
  if (new Set(tested).size < tested.length)
    throw new EnsembleError(
      'INVALID_OPTION',
      'crossValPredict needs folds that test each row at most once.',
    );
  const results = new Array(rows).fill(null);
  for await (const { test, values } of predictFolds(
    estimator,
    output === 'raw' ? 'raw' : 'value',
  )) {
    let predicted: ArrayLike<unknown> = values.data;
    if (isClassTarget(target) && !output) predicted = likeliestLabels(values, target.classes);
    else if (output || values.shape[1] > 1) predicted = toRows(values);
    for (const [at, row] of test.entries()) results[row] = predicted[at];
  }
  return results;
}
