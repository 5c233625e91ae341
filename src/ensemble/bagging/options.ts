import { EnsembleError } from '../../core/errors.js';
import { MAX_MEMBERS } from '../../core/limits.js';
import { flag, integer, oneOf, type Rules } from '../../core/options.js';
import type { Estimator } from '../estimator.js';
import { CLASSIFIER_RULES, type ClassifierOptions, type CommonOptions } from '../options.js';
import {
  AMOUNT,
  type Amount,
  type DecisionTreeOptions,
  FEATURE_AMOUNT,
  type FeatureAmount,
} from '../trees/options.js';

export interface SamplingOptions {
  /** The number of members. Default 100 in a forest, and 10 in bagging. */
  readonly nEstimators?: number;
  /** Whether rows are drawn with replacement. Default true, but false for extra trees. */
  readonly bootstrap?: boolean;
  /** Rows drawn for each member. Default: as many as there are. */
  readonly maxSamples?: Amount;
  /** Features drawn for each member. Default `'all'`. */
  readonly maxFeaturesPerEstimator?: FeatureAmount;
  /** Whether to score each row by the members that did not train on it. Default false. */
  readonly oob?: boolean;
}

export interface VoteOptions extends ClassifierOptions {
  /** `'hard'` (the default) counts each member's likeliest class; `'soft'` averages probabilities. */
  readonly voting?: 'hard' | 'soft';
}

/** The options of `RandomForestRegressor` and `ExtraTreesRegressor`. */
export interface ForestOptions extends DecisionTreeOptions, SamplingOptions {}

/** The options of `RandomForestClassifier` and `ExtraTreesClassifier`. */
export interface ForestClassifierOptions extends ForestOptions, VoteOptions {}

/** The options of `BaggingRegressor`, which `BaggingClassifier` also takes. */
export interface BaggingOptions extends CommonOptions, SamplingOptions {
  /** The estimator that each member is a clone of. Default: a decision tree. */
  readonly estimator?: Estimator;
}

/** The options of `BaggingClassifier`. */
export interface BaggingClassifierOptions extends BaggingOptions, VoteOptions {}

export const SAMPLING_RULES: Rules<SamplingOptions> = {
  nEstimators: integer(1, MAX_MEMBERS),
  bootstrap: flag,
  maxSamples: AMOUNT,
  maxFeaturesPerEstimator: FEATURE_AMOUNT,
  oob: flag,
};

export const VOTE_RULES: Rules<VoteOptions> = {
  ...CLASSIFIER_RULES,
  voting: oneOf('hard', 'soft'),
};

export function checkSampling({ oob, bootstrap, maxSamples = 1 }: SamplingOptions): void {
  if (!oob || bootstrap || maxSamples !== 1) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    'Option oob needs rows left out of the bag: set bootstrap, or maxSamples below 1.',
  );
}
