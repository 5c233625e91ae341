// Estimators, loading, metrics, model selection and explanations, for Node and browsers.
export { EnsembleError, type ErrorCode } from './core/errors.js';
export type { Fold } from './data/cv-option.js';
export { kFold, timeSeriesSplit } from './data/folds.js';
export type {
  Batch,
  BatchSource,
  Cell,
  Columns,
  Feature,
  Input,
  Label,
  Matrix,
  SparseRows,
  Target,
  Task,
  Time,
} from './data/types.js';
export { calibrate } from './decide/calibrate.js';
export { conformalize } from './decide/conformalize.js';
export { tuneThreshold } from './decide/tune-threshold.js';
export type { EngineName } from './engine/engine.js';
export {
  AdaBoostClassifier,
  AdaBoostRegressor,
} from './ensemble/adaboost/index.js';
export type { AdaBoostClassifierOptions, AdaBoostOptions } from './ensemble/adaboost/options.js';
export type { LeaderboardEntry } from './ensemble/auto/auto-predictor.js';
export { AutoClassifier, AutoRegressor } from './ensemble/auto/index.js';
export type { AutoClassifierOptions, AutoOptions } from './ensemble/auto/options.js';
export { BaggingClassifier, BaggingRegressor } from './ensemble/bagging/bagging.js';
export {
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from './ensemble/bagging/forests.js';
export type {
  BaggingClassifierOptions,
  BaggingOptions,
  ForestClassifierOptions,
  ForestOptions,
} from './ensemble/bagging/options.js';
export type { AnyClassifier, Labelled } from './ensemble/classifier.js';
export { compact } from './ensemble/compact.js';
export {
  CalibratedClassifier,
  ConformalClassifier,
  ConformalRegressor,
  ThresholdClassifier,
} from './ensemble/decisions/index.js';
export type { Estimator } from './ensemble/estimator.js';
export type { TrainingInfo } from './ensemble/fitted.js';
export { fromJSON } from './ensemble/from-json.js';
export {
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
} from './ensemble/gradient-boosting/index.js';
export type {
  GradientBoostingClassifierOptions,
  GradientBoostingOptions,
  GradientBoostingRegressorOptions,
} from './ensemble/gradient-boosting/options.js';
export { IsolationForest, type IsolationForestOptions } from './ensemble/isolation/index.js';
export type { Coefficient } from './ensemble/linear/coefficients.js';
export {
  LogisticRegression,
  Ridge,
} from './ensemble/linear/index.js';
export type { LinearOptions, LogisticRegressionOptions } from './ensemble/linear/options.js';
export { loadModel } from './ensemble/load-model.js';
export type {
  CommonOptions,
  FitDatasetOptions,
  FitOptions,
  PredictOptions,
  Progress,
} from './ensemble/options.js';
export type { Prediction } from './ensemble/predictor.js';
export type { AnyRanker } from './ensemble/ranker.js';
export type { AnyModel } from './ensemble/rebuild.js';
export type { AnyRegressor } from './ensemble/regressor.js';
export {
  StackingClassifier,
  StackingRegressor,
} from './ensemble/stacking/index.js';
export type { StackingClassifierOptions, StackingOptions } from './ensemble/stacking/options.js';
export { DecisionTreeClassifier, DecisionTreeRegressor } from './ensemble/trees/decision-tree.js';
export type {
  DecisionTreeClassifierOptions,
  DecisionTreeOptions,
} from './ensemble/trees/options.js';
export {
  VotingClassifier,
  type VotingClassifierOptions,
  type VotingOptions,
  VotingRegressor,
} from './ensemble/voting.js';
export { drift, type FeatureDrift } from './explain/drift.js';
export { type FeatureImportance, featureImportances } from './explain/importances.js';
export { type PartialDependence, partialDependence } from './explain/partial-dependence.js';
export { type PermutationImportance, permutationImportance } from './explain/permutation.js';
export { type ShapValues, shapValues, shapValuesSync } from './explain/shap.js';
export type { Metadata, ModelJSON } from './format/model.js';
export type { CustomLoss } from './loss/custom.js';
export { accuracy, confusionMatrix, f1, precision, recall } from './metrics/labels.js';
export { averagePrecision, brier, logLoss, rocAuc } from './metrics/probabilities.js';
export { ndcg } from './metrics/ranking.js';
export { mae, pinball, poissonDeviance, r2, rmse } from './metrics/regression.js';
export type { Metric, Scorer } from './metrics/scorers.js';
export { crossValPredict } from './selection/cross-val-predict.js';
export { type CrossValidation, crossValidate } from './selection/cross-validate.js';
export { randomSearch, type SearchResult, type SearchSpace } from './selection/random-search.js';
export { trainTestSplit } from './selection/train-test-split.js';
export type { TreeNode } from './tree/inspect.js';
