import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from 'tfjs-ensemble';

/** `isLive` marks a model that reports its loss, and can predict, while it trains. */
export const MODELS = [
  {
    name: 'Gradient boosting',
    classification: GradientBoostingClassifier,
    regression: GradientBoostingRegressor,
    isLive: true,
  },
  {
    name: 'Random forest',
    classification: RandomForestClassifier,
    regression: RandomForestRegressor,
  },
  { name: 'Extra trees', classification: ExtraTreesClassifier, regression: ExtraTreesRegressor },
  {
    name: 'AdaBoost',
    classification: AdaBoostClassifier,
    regression: AdaBoostRegressor,
    member: { classification: DecisionTreeClassifier, regression: DecisionTreeRegressor },
  },
];

export function createModel({ family, rounds, maxDepth }, task, engine) {
  const trees = family.member ? { estimator: new family.member[task]({ maxDepth }) } : { maxDepth };
  return new family[task]({ nEstimators: rounds, engine, ...trees });
}
