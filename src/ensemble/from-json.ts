import { EnsembleError } from '../core/errors.js';
import { checkOptions, oneOf } from '../core/options.js';
import type { Label } from '../data/types.js';
import { readModel } from '../format/model.js';
import { invalidModel, readChoice, SavedEstimator } from '../format/values.js';
import { AdaBoostClassifier, AdaBoostRegressor } from './adaboost/index.js';
import { BaggingClassifier, BaggingRegressor } from './bagging/bagging.js';
import {
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from './bagging/forests.js';
import type { AnyClassifier } from './classifier.js';
import type { Estimator } from './estimator.js';
import {
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
} from './gradient-boosting/index.js';
import { LogisticRegression, Ridge } from './linear/index.js';
import type { AnyRanker } from './ranker.js';
import type { AnyRegressor, RegressionValue } from './regressor.js';
import { readFitted } from './saved-estimator.js';
import { StackingClassifier, StackingRegressor } from './stacking/index.js';
import { DecisionTreeClassifier, DecisionTreeRegressor } from './trees/decision-tree.js';
import { VotingClassifier, VotingRegressor } from './voting.js';

/** A model of any class, such as a loaded one. Narrow it by its `task` or with `instanceof`. */
export type AnyModel = AnyClassifier | AnyRegressor<number | number[]> | AnyRanker;

const ESTIMATORS = {
  AdaBoostClassifier,
  AdaBoostRegressor,
  BaggingClassifier,
  BaggingRegressor,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
  LogisticRegression,
  RandomForestClassifier,
  RandomForestRegressor,
  Ridge,
  StackingClassifier,
  StackingRegressor,
  VotingClassifier,
  VotingRegressor,
};
const NAMES = Object.keys(ESTIMATORS) as (keyof typeof ESTIMATORS)[];
export const LOAD_RULES = { task: oneOf('classification', 'regression', 'ranking') };
const MAX_NESTING = 20;

/** Stands in for a user's own estimator among saved options: its code was not saved. */
function unsavedEstimator(): Estimator {
  const refuse = (): never => {
    throw new EnsembleError(
      'INVALID_OPTION',
      'A member was an estimator of your own, whose code is not saved. To fit again, pass it to clone.',
    );
  };
  return { clone: refuse, fit: refuse, predictMatrix: refuse };
}

/**
 * Creates an unfitted estimator from its saved name and options, which may hold other estimators.
 */
function construct(name: string, options: object): AnyModel {
  const revive = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(revive);
    if (!(value instanceof SavedEstimator)) return value;
    return value.name === null ? unsavedEstimator() : construct(value.name, value.options);
  };
  const given = Object.fromEntries(
    Object.entries(options).map(([key, value]) => [key, revive(value)]),
  );
  try {
    return Reflect.construct(ESTIMATORS[readChoice(name, 'estimator', NAMES)], [given]);
  } catch (cause) {
    if (!(cause instanceof EnsembleError) || cause.code === 'INVALID_MODEL') throw cause;
    throw new EnsembleError('INVALID_MODEL', `In the saved model: ${cause.message}`, { cause });
  }
}

function load(json: unknown, depth: number): AnyModel {
  if (depth > MAX_NESTING)
    throw invalidModel('members', `nested at most ${MAX_NESTING} deep`, json);
  const saved = readModel(json, NAMES);
  const model = construct(saved.estimator, saved.options);
  return model.withFitted(readFitted(model, saved, (member) => load(member, depth + 1)));
}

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
export function fromJSON(json: unknown, options?: { task?: AnyModel['task'] }): AnyModel;
export function fromJSON(json: unknown, options: { task?: AnyModel['task'] } = {}): AnyModel {
  const { task } = checkOptions('fromJSON', LOAD_RULES, options);
  const model = load(json, 0);
  if (!task || task === model.task) return model;
  throw new EnsembleError(
    'INVALID_MODEL',
    `Expected a ${task} model, but this is a ${model.algorithm.name}.`,
  );
}
