// Rebuilds a fitted estimator from its saved form.
import { EnsembleError } from '../core/errors.js';
import { oneOf } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import { readModel } from '../format/model.js';
import { invalidModel, readChoice, SavedEstimator } from '../format/values.js';
import type { AnyClassifier } from './classifier.js';
import type { Estimator } from './estimator.js';
import type { AnyRanker } from './ranker.js';
import type { AnyRegressor } from './regressor.js';
import { readFitted } from './saved-estimator.js';

/**
 * A model of any class, such as a loaded one. Narrow it by its `task` or with `instanceof`. `L` is the
 * type of a classifier's labels.
 */
export type AnyModel<L extends Label = Label> =
  AnyClassifier<L> | AnyRegressor<number | number[]> | AnyRanker;

/** The estimators' classes, by their saved names. */
type Classes = Readonly<Record<string, abstract new (options: never) => unknown>>;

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
function construct(classes: Classes, name: string, options: object): AnyModel {
  const revive = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(revive);
    if (!(value instanceof SavedEstimator)) return value;
    return value.name === null ? unsavedEstimator() : construct(classes, value.name, value.options);
  };
  const given = Object.fromEntries(
    Object.entries(options).map(([key, value]) => [key, revive(value)]),
  );
  try {
    return Reflect.construct(classes[readChoice(name, 'estimator', Object.keys(classes))], [given]);
  } catch (cause) {
    if (!(cause instanceof EnsembleError) || cause.code === 'INVALID_MODEL') throw cause;
    throw new EnsembleError('INVALID_MODEL', `In the saved model: ${cause.message}`, { cause });
  }
}

function load(classes: Classes, json: unknown, depth: number): AnyModel {
  if (depth > MAX_NESTING)
    throw invalidModel('members', `nested at most ${MAX_NESTING} deep`, json);
  const saved = readModel(json, Object.keys(classes));
  const model = construct(classes, saved.estimator, saved.options);
  return model.withFitted(readFitted(model, saved, (member) => load(classes, member, depth + 1)));
}

/** Throws if `task` is given, and is not the model's. */
export function rebuild(classes: Classes, json: unknown, task?: Task): AnyModel {
  const model = load(classes, json, 0);
  if (!task || task === model.task) return model;
  throw new EnsembleError(
    'INVALID_MODEL',
    `Expected a ${task} model, but this is a ${model.algorithm.name}.`,
  );
}
