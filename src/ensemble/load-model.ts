import { checkOptions, isRecord } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import { loadFrom, type ModelLocation } from '../format/io.js';
import type { ModelFile } from '../format/model-bytes.js';
import { readTreesAhead } from '../format/read-ahead.js';
import type { AnyClassifier } from './classifier.js';
import type { AnyRanker } from './ranker.js';
import { type AnyModel, LOAD_RULES, rebuild } from './rebuild.js';
import type { AnyRegressor, RegressionValue } from './regressor.js';
import { TREE_ESTIMATORS } from './tree-estimators.js';

/**
 * Loads a classifier that `model.save` or `saveModelFile` wrote.
 *
 * @param source A file's URL, `Blob` or bytes; a URL such as `indexeddb://name`; or a `tf.io` handler.
 * @param options `task` narrows the result's type. A model of another task throws.
 * @example
 * ```js
 * await model.save('indexeddb://churn');
 * const loaded = await loadModel('indexeddb://churn', { task: 'classification' });
 * const predicted = await loaded.predict(x);
 * ```
 */
export function loadModel<L extends Label = Label>(
  source: ModelLocation | ModelFile,
  options: { task: 'classification' },
): Promise<AnyClassifier<L>>;
/**
 * Loads a regressor that `model.save` or `saveModelFile` wrote.
 *
 * @param source A file's URL, `Blob` or bytes; a URL such as `indexeddb://name`; or a `tf.io` handler.
 * @param options `task` narrows the result's type. A model of another task throws.
 */
export function loadModel<Y extends RegressionValue = number>(
  source: ModelLocation | ModelFile,
  options: { task: 'regression' },
): Promise<AnyRegressor<Y>>;
/**
 * Loads a ranker that `model.save` or `saveModelFile` wrote.
 *
 * @param source A file's URL, `Blob` or bytes; a URL such as `indexeddb://name`; or a `tf.io` handler.
 * @param options `task` narrows the result's type. A model of another task throws.
 */
export function loadModel(
  source: ModelLocation | ModelFile,
  options: { task: 'ranking' },
): Promise<AnyRanker>;
/**
 * Loads a model of any task that `model.save` or `saveModelFile` wrote.
 *
 * @param source A file's URL, `Blob` or bytes; a URL such as `indexeddb://name`; or a `tf.io` handler.
 * @param options If `task` is given, a model of another task throws.
 */
export function loadModel<L extends Label = Label>(
  source: ModelLocation | ModelFile,
  options?: { task?: Task },
): Promise<AnyModel<L>>;
export async function loadModel(
  source: ModelLocation | ModelFile,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  const { task } = checkOptions('loadModel', LOAD_RULES, options);
  const json = await loadFrom(source);
  await readTreesAhead(json);
  if (isRecord(json) && Object.hasOwn(TREE_ESTIMATORS, String(json.estimator)))
    return rebuild(TREE_ESTIMATORS, json, task);
  return (await import('./other-estimators.js')).fromJSON(json, { task });
}
