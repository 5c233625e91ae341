// The estimator that each --model stands for.
import { EnsembleError } from '../core/errors.js';
import type { Task } from '../data/types.js';
import * as library from '../index.js';
import type { ModelName } from './flags.js';
import { flagOf, invalidOption } from './wording.js';

export type Options = Record<string, unknown>;
type Model = library.AnyModel;

const ESTIMATORS: Record<ModelName, Partial<Record<Task, new (options: never) => unknown>>> = {
  boosting: {
    classification: library.GradientBoostingClassifier,
    regression: library.GradientBoostingRegressor,
    ranking: library.GradientBoostingRanker,
  },
  auto: { classification: library.AutoClassifier, regression: library.AutoRegressor },
  forest: {
    classification: library.RandomForestClassifier,
    regression: library.RandomForestRegressor,
  },
  'extra-trees': {
    classification: library.ExtraTreesClassifier,
    regression: library.ExtraTreesRegressor,
  },
  tree: {
    classification: library.DecisionTreeClassifier,
    regression: library.DecisionTreeRegressor,
  },
  bagging: { classification: library.BaggingClassifier, regression: library.BaggingRegressor },
  adaboost: { classification: library.AdaBoostClassifier, regression: library.AdaBoostRegressor },
  voting: { classification: library.VotingClassifier, regression: library.VotingRegressor },
  stacking: { classification: library.StackingClassifier, regression: library.StackingRegressor },
  linear: { classification: library.LogisticRegression, regression: library.Ridge },
};

/**
 * The members of voting and stacking. All are tree models, so that the ensemble can train on a
 * stream.
 */
export const DEFAULT_MEMBERS: readonly ModelName[] = ['boosting', 'forest', 'extra-trees'];

export const tasksOf = (name: ModelName): Task[] => Object.keys(ESTIMATORS[name]) as Task[];

export function defaultModel(name: ModelName, task: Task): Model {
  const estimator = ESTIMATORS[name][task];
  if (!estimator) throw invalidOption(`--model ${name} cannot do ${task}; boosting can.`);
  if (name !== 'voting' && name !== 'stacking') return Reflect.construct(estimator, [{}]);
  const estimators = DEFAULT_MEMBERS.map((member) => defaultModel(member, task));
  // The hard votes of three members would leave only four probabilities.
  const soft = name === 'voting' && task === 'classification' && { voting: 'soft' };
  return Reflect.construct(estimator, [{ estimators, ...soft }]);
}

/** Runs `attempt`, and gives undefined if the library says that this model does not allow it. */
export async function ifSupported<Result>(
  attempt: () => Result | Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof EnsembleError && error.code === 'INVALID_MODEL') return undefined;
    throw error;
  }
}

/** Throws for an option that the model lacks, and names a task for which it has the option, if any. */
export function refuseOption(option: string, name: ModelName, task: Task): never {
  const other = tasksOf(name).find((each) => option in defaultModel(name, each).algorithm.rules);
  const advice = other ? ` It needs --task ${other}.` : ' See train --help.';
  throw invalidOption(`${flagOf(option)} does not apply to --model ${name} for ${task}.${advice}`);
}

/** Checks that `--group` is given if, and only if, the model is a ranker. */
export function checkQueries({ task }: Model, group?: string): void {
  if ((task === 'ranking') === (group !== undefined)) return;
  throw invalidOption(
    task === 'ranking'
      ? "A ranker needs --group, the column of each row's query."
      : `--group is for a ranker, and this is a ${task} model.`,
  );
}
