import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions } from '../core/options.js';
import type { EncodeOptions } from '../data/encoder.js';
import { downloadMatrixSync, isTensor } from '../data/matrix.js';
import { openSource } from '../data/source.js';
import type { Input, Matrix } from '../data/types.js';
import { selectThreads, treeShap, treeShapSync } from '../engine/select.js';
import { AdditivePredictor } from '../ensemble/additive-predictor.js';
import { inside } from '../ensemble/lookups/lookup-predictor.js';
import { ENCODE_RULES } from '../ensemble/options.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { checkNotCompact } from '../tree/leaf-values.js';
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

function additivePredictorOf(caller: string, snapshot: ModelSnapshot): AdditivePredictor {
  const { name } = snapshot;
  const predictor = inside(snapshot).inner;
  checkNotCompact(predictor.trees[0], caller);
  if (predictor instanceof AdditivePredictor) return predictor;
  throw new EnsembleError(
    'INVALID_MODEL',
    `${caller} takes a tree, a forest, gradient boosting, or an AdaBoostClassifier or bagging of ` +
      `trees; received ${name}, whose output is not a sum of its own trees.`,
  );
}

function checkSize({ model }: AdditivePredictor, { shape: [rows, features] }: Matrix): void {
  const outputs = model.baseline.length;
  if (rows * outputs * features <= MAX_VALUES) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `${rows} rows, ${outputs} outputs and ${features} features make more than ${MAX_VALUES} SHAP ` +
      'values. Explain fewer rows at a time.',
  );
}

function withBaseline(
  snapshot: ModelSnapshot,
  { model }: AdditivePredictor,
  { values: all, means }: ReturnType<typeof treeShapSync>,
): ShapValues {
  const { columns } = inside(snapshot);
  const derives = columns.length > snapshot.encoder.given.length;
  const values = derives ? all.map((row) => row.map((own) => sumBack(columns, own))) : all;
  return { values, baseValues: model.baseline.map((baseline, k) => baseline + means[k]) };
}

/**
 * Attributes each row's raw output to the features, by exact path-dependent TreeSHAP (Lundberg et
 * al., 2020). Runs on CPU threads, whichever engine the model uses.
 *
 * @param model A fitted tree, forest or booster, or an AdaBoostClassifier or bagging of trees.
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
  const predictor = additivePredictorOf('shapValues', snapshot);
  const coded = inside(snapshot).extend(await codeRows(snapshot, x, checked));
  checkSize(predictor, coded);
  const nodes = sum(predictor.trees.map(({ feature }) => feature.length));
  const size = (coded.shape[0] * nodes) / NODES_PER_TREE_VISIT;
  const threads = selectThreads(snapshot.request.threads, { kind: 'predict', size });
  const { signal } = checked;
  return withBaseline(
    snapshot,
    predictor,
    await treeShap(predictor.resident, coded, { threads, signal }),
  );
}

/**
 * Computes the same values as `shapValues`, synchronously on the calling thread.
 *
 * @param model A fitted tree, forest or booster, or an AdaBoostClassifier or bagging of trees.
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
  const predictor = additivePredictorOf('shapValuesSync', snapshot);
  const source = openSource(isTensor(x) ? downloadMatrixSync(x) : x);
  const coded = inside(snapshot).extend(snapshot.encoder.encodeSync(source, checked));
  checkSize(predictor, coded);
  return withBaseline(snapshot, predictor, treeShapSync(predictor.resident, coded));
}
