// The estimators that are made of their own trees alone. A page that loads one fetches no other's code.
import {
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from './bagging/forests.js';
import {
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
} from './gradient-boosting/index.js';
import { DecisionTreeClassifier, DecisionTreeRegressor } from './trees/decision-tree.js';

export const TREE_ESTIMATORS = {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
};
