import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  AutoClassifier,
  AutoRegressor,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from 'tfjs-ensemble';
import { engineOf } from './backends.js';

const ESTIMATORS = {
  boosting: { classification: GradientBoostingClassifier, regression: GradientBoostingRegressor },
  forest: { classification: RandomForestClassifier, regression: RandomForestRegressor },
  'extra-trees': { classification: ExtraTreesClassifier, regression: ExtraTreesRegressor },
  adaboost: { classification: AdaBoostClassifier, regression: AdaBoostRegressor },
  auto: { classification: AutoClassifier, regression: AutoRegressor },
};
const TREES = { classification: DecisionTreeClassifier, regression: DecisionTreeRegressor };

export function createModel({ task, features }, { family, rounds, maxDepth, effort, backend }) {
  const Estimator = ESTIMATORS[family][task];
  const engine = engineOf(backend);
  if (family === 'auto') return new Estimator({ effort, engine });
  // A date is of little use until its month, weekday and so on are derived from it.
  const derive = features.some(({ type }) => type === 'date') ? 'auto' : undefined;
  const trees = family === 'adaboost' ? { estimator: new TREES[task]({ maxDepth }) } : { maxDepth };
  return new Estimator({ nEstimators: rounds, engine, derive, ...trees });
}
