import { EnsembleError } from '../core/errors.js';
import { checkOptions, oneOf } from '../core/options.js';
import type { Label } from '../data/types.js';
import { readModel } from '../format/model.js';
import { restore } from './base.js';
import {
  GradientBoostingClassifier,
  GradientBoostingRegressor,
} from './gradient-boosting/index.js';
import type { RegressionValue } from './regressor.js';

export type AnyClassifier<L extends Label = Label> = GradientBoostingClassifier<L>;
export type AnyRegressor<Y extends RegressionValue = number> = GradientBoostingRegressor<Y>;
export type AnyModel = AnyClassifier | AnyRegressor<RegressionValue>;

const ESTIMATORS: Record<string, new (options: object) => AnyModel> = {
  GradientBoostingClassifier,
  GradientBoostingRegressor,
};

const RULES = { task: oneOf('classification', 'regression', 'ranking') };

function construct(estimator: string, options: object): AnyModel {
  try {
    return new ESTIMATORS[estimator](options);
  } catch (cause) {
    if (!(cause instanceof EnsembleError)) throw cause;
    throw new EnsembleError('INVALID_MODEL', `In the saved model: ${cause.message}`, { cause });
  }
}

/** Rebuilds a model from `toJSON()` or its text. `task` checks the result and narrows its type. */
export function fromJSON<L extends Label = Label>(
  json: unknown,
  options: { task: 'classification' },
): AnyClassifier<L>;
export function fromJSON<Y extends RegressionValue = number>(
  json: unknown,
  options: { task: 'regression' },
): AnyRegressor<Y>;
export function fromJSON(json: unknown, options?: { task?: AnyModel['task'] }): AnyModel;
export function fromJSON(json: unknown, options: { task?: AnyModel['task'] } = {}): AnyModel {
  const { task } = checkOptions('fromJSON', RULES, options);
  const saved = readModel(json, Object.keys(ESTIMATORS));
  const model = construct(saved.estimator, saved.options);
  if (task && task !== model.task) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `Expected a ${task} model, but this is a ${saved.estimator}.`,
    );
  }
  model[restore](saved);
  return model;
}
