import {
  between,
  either,
  integer,
  nonNegative,
  oneOf,
  positive,
  type Rules,
  rule,
  type WithDefaults,
} from '../../core/options.js';
import { METRIC_RULE, type Metric } from '../../metrics/scorers.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';
import { FEATURE_AMOUNT, type FeatureAmount, FRACTION } from '../trees/options.js';

export interface GradientBoostingOptions extends CommonOptions {
  /** Rounds; each grows one tree per class or output. Default 100. */
  readonly nEstimators?: number;
  /** Default 0.1. */
  readonly learningRate?: number;
  /** Default 31. */
  readonly maxLeaves?: number;
  /** Splits from the root to a leaf. Default: no limit. */
  readonly maxDepth?: number;
  /** Default 20, or a twentieth of the rows if that is less. */
  readonly minSamplesLeaf?: number;
  /** λ in a leaf's value −G/(H+λ). Default 1 to classify and 0 to regress. */
  readonly l2?: number;
  /** A split must gain more than this in Σ G²/(H+λ). Default 0. */
  readonly minGain?: number;
  /** The chance that a row takes part in a round. Default 1. */
  readonly subsample?: number;
  /** Features drawn at each split, and for each tree. Default `'all'`. */
  readonly maxFeatures?: FeatureAmount;
  readonly maxFeaturesPerEstimator?: FeatureAmount;
  /** Lists of names or indices. A path from the root uses one list; unlisted features form another. */
  readonly interactionConstraints?: readonly (readonly (string | number)[])[];
  /** Stops after this many rounds with no better validation score, and keeps the best round. */
  readonly earlyStoppingRounds?: number;
  /** For validation. Default: the loss, as RMSE for the squared error. */
  readonly metric?: Metric;
  /** What early stopping holds out if `fit` gets no `validation`. Default 0.1. */
  readonly validationFraction?: number;
}

export interface GradientBoostingClassifierOptions
  extends GradientBoostingOptions,
    ClassifierOptions {
  readonly loss?: 'logLoss';
}

export interface GradientBoostingRegressorOptions extends GradientBoostingOptions {
  readonly loss?: 'squaredError' | 'poisson' | 'gamma' | 'tweedie';
  /** Between 1 (Poisson) and 2 (gamma). Default 1.5. */
  readonly tweediePower?: number;
}

export const DEFAULTS = {
  ...COMMON_DEFAULTS,
  nEstimators: 100,
  learningRate: 0.1,
  maxLeaves: 31,
  minGain: 0,
};

export type Resolved<Options extends GradientBoostingOptions> = WithDefaults<
  Options,
  keyof typeof DEFAULTS | 'l2'
>;

export const RULES: Rules<GradientBoostingOptions> = {
  ...COMMON_RULES,
  nEstimators: integer(1),
  learningRate: positive,
  maxLeaves: either(integer(2), oneOf(Infinity)),
  maxDepth: either(integer(1), oneOf(Infinity)),
  minSamplesLeaf: integer(1),
  l2: nonNegative,
  minGain: nonNegative,
  subsample: FRACTION,
  maxFeatures: FEATURE_AMOUNT,
  maxFeaturesPerEstimator: FEATURE_AMOUNT,
  interactionConstraints: rule(
    'an array of arrays of column names or indices',
    (value) => Array.isArray(value) && value.every(COMMON_RULES.categoricalFeatures.accepts),
  ),
  earlyStoppingRounds: integer(1),
  metric: METRIC_RULE,
  validationFraction: between(0, 1),
};
