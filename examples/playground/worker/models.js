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

/** A date is of little use until its month, weekday and so on are derived from it. */
export const wantsDerived = ({ features }, family) =>
  family === 'auto' || features.some(({ type }) => type === 'date');

export function createModel(problem, { family, rounds, maxDepth, effort, backend }) {
  const { task, datesAsCategory } = problem;
  const Estimator = ESTIMATORS[family][task];
  const engine = engineOf(backend);
  const derive = wantsDerived(problem, family) && !datesAsCategory ? 'auto' : 'none';
  if (family === 'auto') return new Estimator({ effort, engine, derive });
  const trees = family === 'adaboost' ? { estimator: new TREES[task]({ maxDepth }) } : { maxDepth };
  return new Estimator({ nEstimators: rounds, engine, derive, ...trees });
}
