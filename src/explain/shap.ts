import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import type { EncodeOptions } from '../data/encoder.js';
import { downloadMatrixSync, isTensor } from '../data/matrix.js';
import { openSource } from '../data/source.js';
import type { Input, Matrix } from '../data/types.js';
import { selectThreads, treeShap, treeShapSync } from '../engine/select.js';
import { AdditivePredictor } from '../ensemble/additive-predictor.js';
import { inside } from '../ensemble/lookups/lookup-predictor.js';
import { ENCODE_RULES } from '../ensemble/options.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { type Attribution, attribute } from './attribute.js';
import { codeRows, type ModelSnapshot, snapshotOf, sumBack } from './snapshot.js';

/** SHAP values on the `'raw'` scale: raw output = base value + the sum of the row's values. */
export interface ShapValues {
  /** [row][output][feature] each feature's contribution to the raw output. */
  readonly values: number[][][];
  /** [output] the mean raw output, with each leaf counted by its training weight. */
  readonly baseValues: number[];
}

/** Options of `shapValues`. */
export interface ShapOptions extends EncodeOptions {
  /** Cancels the computation. Default: none. */
  readonly signal?: AbortSignal;
}

/** About 1 GiB with the arrays' overhead. Exhausting the JavaScript heap would end the process. */
const MAX_VALUES = 2 ** 26;
/** For choosing threads: explaining two nodes costs about as much as predicting with one tree. */
const NODES_PER_TREE_VISIT = 2;

function checkSize(snapshot: ModelSnapshot, { shape: [rows] }: Matrix): void {
  const { inner, columns } = inside(snapshot);
  const outputs = inner instanceof AdditivePredictor ? inner.model.baseline.length : inner.width;
  if (rows * outputs * columns.length <= MAX_VALUES) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `${rows} rows, ${outputs} outputs and ${columns.length} features make more than ${MAX_VALUES} SHAP ` +
      'values. Explain fewer rows at a time.',
  );
}

function* explain(caller: string, snapshot: ModelSnapshot, coded: Matrix): Attribution<ShapValues> {
  checkSize(snapshot, coded);
  const {
    predictor,
    name,
    encoder: { features, given },
  } = snapshot;
  const { base, values } = yield* attribute(predictor, coded, 'raw', {
    caller,
    part: `this ${name}`,
  });
  const derives = features.length > given.length;
  return {
    values: derives ? values.map((row) => row.map((own) => sumBack(features, own))) : values,
    baseValues: [...base],
  };
}

/**
 * Attributes each row's raw output to the features, by exact path-dependent TreeSHAP (Lundberg et
 * al., 2020). An ensemble combines its members' values, exactly where that is linear.
 * Runs on CPU threads, whichever engine the model uses.
 *
 * @param model A fitted model with no `AdaBoostRegressor` of trees or member of your own in it.
 * @param x The rows to explain.
 * @param options How to treat absent features, and an abort signal.
 * @example
 * ```js
 * const { values, baseValues } = await shapValues(model, [{ age: 55, job: 'pilot' }]);
 * const [age, job] = values[0][0];
 * const logOdds = baseValues[0] + age + job;
 * ```
 */
export async function shapValues(
  model: AnyModel,
  x: Input,
  options: ShapOptions = {},
): Promise<ShapValues> {
  const checked = checkOptions('shapValues', { ...ENCODE_RULES, signal: abortSignal }, options);
  const snapshot = snapshotOf('shapValues', model);
  const { signal } = checked;
  const work = explain('shapValues', snapshot, await codeRows(snapshot, x, checked));
  let step = work.next();
  while (!step.done) {
    const { trees, x: rows } = step.value;
    const nodes = sum(trees.trees.map(({ feature }) => feature.length));
    const size = (rows.shape[0] * nodes) / NODES_PER_TREE_VISIT;
    const threads = selectThreads(snapshot.request.threads, { kind: 'predict', size });
    await checkpoint(signal);
    step = work.next(await treeShap(trees.resident, rows, { threads, signal }));
  }
  return step.value;
}

/**
 * Computes the same values as `shapValues`, synchronously on the calling thread.
 *
 * @param model A fitted model with no `AdaBoostRegressor` of trees or member of your own in it.
 * @param x The rows to explain.
 * @param options How to treat absent features.
 * @example
 * ```js
 * const { values } = shapValuesSync(model, [{ age: 55, job: 'pilot' }]);
 * const [age, job] = values[0][0];
 * ```
 */
export function shapValuesSync(model: AnyModel, x: Input, options: EncodeOptions = {}): ShapValues {
  const checked = checkOptions('shapValuesSync', ENCODE_RULES, options);
  const snapshot = snapshotOf('shapValuesSync', model);
  const source = openSource(isTensor(x) ? downloadMatrixSync(x) : x);
  const work = explain('shapValuesSync', snapshot, snapshot.encoder.encodeSync(source, checked));
  let step = work.next();
  while (!step.done) step = work.next(treeShapSync(step.value.trees.resident, step.value.x));
  return step.value;
}
