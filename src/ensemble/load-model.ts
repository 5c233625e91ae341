import { checkOptions } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import { loadFrom, type ModelLocation } from '../format/io.js';
import type { AnyClassifier } from './classifier.js';
import { type AnyModel, fromJSON, LOAD_RULES } from './from-json.js';
import type { AnyRanker } from './ranker.js';
import type { AnyRegressor, RegressionValue } from './regressor.js';

/** Loads what `model.save` wrote. `task` checks the result and narrows its type. */
export function loadModel<L extends Label = Label>(
  source: ModelLocation,
  options: { task: 'classification' },
): Promise<AnyClassifier<L>>;
export function loadModel<Y extends RegressionValue = number>(
  source: ModelLocation,
  options: { task: 'regression' },
): Promise<AnyRegressor<Y>>;
export function loadModel(source: ModelLocation, options: { task: 'ranking' }): Promise<AnyRanker>;
export function loadModel(source: ModelLocation, options?: { task?: Task }): Promise<AnyModel>;
export async function loadModel(
  source: ModelLocation,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  checkOptions('loadModel', LOAD_RULES, options);
  return fromJSON(await loadFrom(source), options);
}
