import { checkOptions } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import { loadFrom, type ModelLocation } from '../format/io.js';
import type { AnyClassifier } from './classifier.js';
import { type AnyModel, fromJSON, LOAD_RULES } from './from-json.js';
import type { AnyRanker } from './ranker.js';
import type { AnyRegressor, RegressionValue } from './regressor.js';

/**
 * Loads a classifier that `model.save` wrote.
 *
 * @param source A URL such as `indexeddb://name`, or a `tf.io` handler.
 * @param options `task` narrows the result's type. A model of another task throws.
 * @example
 * ```js
 * await model.save('indexeddb://churn');
 * const loaded = await loadModel('indexeddb://churn', { task: 'classification' });
 * const predicted = await loaded.predict(x);
 * ```
 */
export function loadModel<L extends Label = Label>(
  source: ModelLocation,
  options: { task: 'classification' },
): Promise<AnyClassifier<L>>;
/**
 * Loads a regressor that `model.save` wrote.
 *
 * @param source A URL such as `indexeddb://name`, or a `tf.io` handler.
 * @param options `task` narrows the result's type. A model of another task throws.
 */
export function loadModel<Y extends RegressionValue = number>(
  source: ModelLocation,
  options: { task: 'regression' },
): Promise<AnyRegressor<Y>>;
/**
 * Loads a ranker that `model.save` wrote.
 *
 * @param source A URL such as `indexeddb://name`, or a `tf.io` handler.
 * @param options `task` narrows the result's type. A model of another task throws.
 */
export function loadModel(source: ModelLocation, options: { task: 'ranking' }): Promise<AnyRanker>;
/**
 * Loads a model of any task that `model.save` wrote.
 *
 * @param source A URL such as `indexeddb://name`, or a `tf.io` handler.
 * @param options If `task` is given, a model of another task throws.
 */
export function loadModel(source: ModelLocation, options?: { task?: Task }): Promise<AnyModel>;
export async function loadModel(
  source: ModelLocation,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  checkOptions('loadModel', LOAD_RULES, options);
  return fromJSON(await loadFrom(source), options);
}
