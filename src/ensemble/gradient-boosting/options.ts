import {
  between,
  callback,
  either,
  flag,
  integer,
  isRecord,
  nonNegative,
  oneOf,
  positive,
  type Rule,
  type Rules,
  rule,
  type WithDefaults,
} from '../../core/options.js';
import type { CustomLoss } from '../../loss/custom.js';
import { METRIC_RULE } from '../../metrics/names.js';
import type { Metric } from '../../metrics/scorers.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';
import { FEATURE_AMOUNT, type FeatureAmount, FRACTION } from '../trees/options.js';

/** The options of `GradientBoostingRanker`, which the classifier and the regressor share. */
export interface GradientBoostingOptions extends CommonOptions {
  /** The number of rounds. Each grows one tree per class or output. Default 100. */
  readonly nEstimators?: number;
  /** The shrinkage factor that multiplies each tree's values. Default 0.1. */
  readonly learningRate?: number;
  /** The most leaves in a tree. Default 31. */
  readonly maxLeaves?: number;
  /** The most splits on a path from the root to a leaf. Default: no limit. */
  readonly maxDepth?: number;
  /** The fewest rows in a leaf. Default 20, or a twentieth of the rows if that is less. */
  readonly minSamplesLeaf?: number;
  /**
   * The L2 penalty λ in a leaf's value −G/(H+λ), where G and H sum its rows' gradients and
   * hessians. Default 1 for the classifier, and otherwise 0.
   */
  readonly l2?: number;
  /** The L1 penalty α, by which a leaf's |G| first shrinks towards 0. Default 0. */
  readonly l1?: number;
  /**
   * For each feature, by position or name: 1 if the output may only rise with it, −1 if the output
   * may only fall, and 0 for no constraint.
   */
  readonly monotoneConstraints?: readonly number[] | Readonly<Record<string, number>>;
  /** A split must gain more than this in Σ G²/(H+λ). Default 0. */
  readonly minGain?: number;
  /** The chance that a row takes part in a round. Default 1. */
  readonly subsample?: number;
  /** How many of its tree's features each split draws. Default `'all'`, or under `derive` a fifth, and at least 5. */
  readonly maxFeatures?: FeatureAmount;
  /** Whether a split tries one random cut of each feature, as in extra trees, and not all. Default false. */
  readonly randomCuts?: boolean;
  /** How many features each tree draws. Default `'all'`. */
  readonly maxFeaturesPerEstimator?: FeatureAmount;
  /**
   * Groups of features, by name or index. The splits on a path from the root stay within one group.
   * Unlisted features form one more group.
   */
  readonly interactionConstraints?: readonly (readonly (string | number)[])[];
  /** Stops after this many rounds with no better validation score, and keeps the best round. */
  readonly earlyStoppingRounds?: number;
  /** The score on the validation rows. Default: the loss, given as RMSE for the squared error. */
  readonly metric?: Metric;
  /**
   * The fraction of rows that early stopping holds out if `fit` gets no `validation`. Default 0.1.
   */
  readonly validationFraction?: number;
}

interface StepOption {
  /** `'newton'` (the default), or `'lineSearch'`, which a loss given as a function always uses. */
  readonly step?: 'newton' | 'lineSearch';
}

/** The options of `GradientBoostingClassifier`. */
export interface GradientBoostingClassifierOptions
  extends GradientBoostingOptions,
    StepOption,
    ClassifierOptions {
  /** The loss to minimise: `'logLoss'` (the default), or one of your own. */
  readonly loss?: 'logLoss' | CustomLoss;
}

export const REGRESSION_LOSSES = [
  'squaredError',
  'absoluteError',
  'huber',
  'quantile',
  'poisson',
  'gamma',
  'tweedie',
] as const;

/** The options of `GradientBoostingRegressor`. */
export interface GradientBoostingRegressorOptions extends GradientBoostingOptions, StepOption {
  /** The loss to minimise: a name, or a loss of your own. Default `'squaredError'`. */
  readonly loss?: (typeof REGRESSION_LOSSES)[number] | CustomLoss;
  /**
   * The quantile that `loss: 'quantile'` predicts. Default 0.5. An ascending list gives an output
   * for each, and the outputs never cross.
   */
  readonly quantile?: number | readonly number[];
  /** The error at which Huber's loss turns linear. Default: 1.345 robust deviations of y. */
  readonly huberDelta?: number;
  /** The variance power of `loss: 'tweedie'`, between 1 (Poisson) and 2 (gamma). Default 1.5. */
  readonly tweediePower?: number;
}

/** The options of any booster. A loaded model that was trained on a user's loss has `'custom'`. */
export type BoostOptions = Resolved<Omit<GradientBoostingRegressorOptions, 'loss'>> & {
  readonly loss?: GradientBoostingRegressorOptions['loss'] | 'logLoss' | 'custom';
};

export function usesLineSearch({ step, loss }: BoostOptions): boolean {
  return step === 'lineSearch' || typeof loss === 'function';
}

export function heldOutShare({
  earlyStoppingRounds,
  validationFraction = 0.1,
}: GradientBoostingOptions): number {
  return earlyStoppingRounds ? validationFraction : 0;
}

export const STEP_RULE = oneOf('newton', 'lineSearch');

export function lossRule(...names: string[]): Rule {
  const custom = (value: unknown): boolean =>
    isRecord(value)
      ? ['loss', 'gradient', 'hessian'].every((name) => callback.accepts(value[name]))
      : callback.accepts(value) || value === 'custom';
  return either(oneOf(...names), rule('a function, or { loss, gradient, hessian }', custom));
}

const LEVEL = between(0, 1);
export const QUANTILE_RULE = either(
  LEVEL,
  rule(
    'an ascending array of them',
    (value) =>
      Array.isArray(value) &&
      value.length > 0 &&
      value.every((level, index) => LEVEL.accepts(level) && !(level <= value[index - 1])),
  ),
);

export const DEFAULTS = {
  ...COMMON_DEFAULTS,
  nEstimators: 100,
  learningRate: 0.1,
  maxLeaves: 31,
  minGain: 0,
  l1: 0,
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
  l1: nonNegative,
  l2: nonNegative,
  monotoneConstraints: rule(
    'an array or a record of -1, 0 or 1',
    (value) =>
      (Array.isArray(value) || (isRecord(value) && !(value instanceof Map))) &&
      Object.values(value).every(oneOf(-1, 0, 1).accepts),
  ),
  minGain: nonNegative,
  subsample: FRACTION,
  maxFeatures: FEATURE_AMOUNT,
  randomCuts: flag,
  maxFeaturesPerEstimator: FEATURE_AMOUNT,
  interactionConstraints: rule(
    'an array of arrays of column names or indices',
    (value) => Array.isArray(value) && value.every(COMMON_RULES.categoricalFeatures.accepts),
  ),
  earlyStoppingRounds: integer(1),
  metric: METRIC_RULE,
  validationFraction: between(0, 1),
};
