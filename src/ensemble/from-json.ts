import { checkOptions } from '../core/options.js';
import type { Label } from '../data/types.js';
import { AdaBoostClassifier, AdaBoostRegressor } from './adaboost/index.js';
import { AutoClassifier, AutoRegressor } from './auto/index.js';
import { BaggingClassifier, BaggingRegressor } from './bagging/bagging.js';
import type { AnyClassifier } from './classifier.js';
import {
  CalibratedClassifier,
  ConformalClassifier,
  ConformalRegressor,
  ThresholdClassifier,
} from './decisions/index.js';
import { IsolationForest } from './isolation/index.js';
import { LogisticRegression, Ridge } from './linear/index.js';
import type { AnyRanker } from './ranker.js';
import { type AnyModel, LOAD_RULES, rebuild } from './rebuild.js';
import type { AnyRegressor, RegressionValue } from './regressor.js';
import { StackingClassifier, StackingRegressor } from './stacking/index.js';
import { TREE_ESTIMATORS } from './tree-estimators.js';
import { VotingClassifier, VotingRegressor } from './voting.js';

const ESTIMATORS = {
  AdaBoostClassifier,
  AdaBoostRegressor,
  AutoClassifier,
  AutoRegressor,
  BaggingClassifier,
  BaggingRegressor,
  CalibratedClassifier,
  ConformalClassifier,
  ConformalRegressor,
  ...TREE_ESTIMATORS,
  IsolationForest,
  LogisticRegression,
  Ridge,
  StackingClassifier,
  StackingRegressor,
  ThresholdClassifier,
  VotingClassifier,
  VotingRegressor,
};

/**
 * Rebuilds a saved classifier.
 *
 * @param json What `toJSON()` returned, or its JSON text.
 * @param options `task` narrows the result's type. A model of another task throws.
 * @example
 * ```js
 * const text = JSON.stringify(model);
 * const restored = fromJSON(text, { task: 'classification' });
 * const predicted = await restored.predict(x);
 * ```
 */
export function fromJSON<L extends Label = Label>(
  json: unknown,
  options: { task: 'classification' },
): AnyClassifier<L>;
/**
 * Rebuilds a saved regressor.
 *
 * @param json What `toJSON()` returned, or its JSON text.
 * @param options `task` narrows the result's type. A model of another task throws.
 */
export function fromJSON<Y extends RegressionValue = number>(
  json: unknown,
  options: { task: 'regression' },
): AnyRegressor<Y>;
/**
 * Rebuilds a saved ranker.
 *
 * @param json What `toJSON()` returned, or its JSON text.
 * @param options `task` narrows the result's type. A model of another task throws.
 */
export function fromJSON(json: unknown, options: { task: 'ranking' }): AnyRanker;
/**
 * Rebuilds a saved model of any task.
 *
 * @param json What `toJSON()` returned, or its JSON text.
 * @param options If `task` is given, a model of another task throws.
 */
export function fromJSON<L extends Label = Label>(
  json: unknown,
  options?: { task?: AnyModel['task'] },
): AnyModel<L>;
export function fromJSON(json: unknown, options: { task?: AnyModel['task'] } = {}): AnyModel {
  const { task } = checkOptions('fromJSON', LOAD_RULES, options);
  return rebuild(ESTIMATORS, json, task);
}
