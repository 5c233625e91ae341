export { EnsembleError, type ErrorCode } from './core/errors.js';
export type { Cell, Columns, Feature, Input, Label, Matrix, Target, Task } from './data/types.js';
export type { EngineName } from './engine/engine.js';
export {
  type AnyClassifier,
  type AnyModel,
  type AnyRegressor,
  fromJSON,
} from './ensemble/from-json.js';
export {
  GradientBoostingClassifier,
  GradientBoostingRegressor,
} from './ensemble/gradient-boosting/index.js';
export type {
  GradientBoostingClassifierOptions,
  GradientBoostingRegressorOptions,
} from './ensemble/gradient-boosting/options.js';
export type { FitOptions, PredictOptions, Progress } from './ensemble/options.js';
export type { Prediction } from './ensemble/predictor.js';
export type { TrainingInfo } from './ensemble/session.js';
export type { ModelJSON } from './format/model.js';
export type { TreeNode } from './tree/inspect.js';
