import { flag, type WithDefaults } from '../../core/options.js';
import { CV_RULE, type Fold } from '../../data/cv-option.js';
import type { Estimator } from '../estimator.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

/** The options of `StackingRegressor`, which `StackingClassifier` also takes. */
export interface StackingOptions extends CommonOptions {
  /** The base estimators, whose predictions are the final estimator's features. */
  readonly estimators: readonly Estimator[];
  /**
   * The estimator that combines the base estimators' predictions. Default: `Ridge`, or
   * `LogisticRegression` on the logarithms of the probabilities.
   */
  readonly finalEstimator?: Estimator;
  /** A number of shuffled folds, stratified for a classifier, or the folds themselves. Default 5. */
  readonly cv?: number | readonly Fold[];
  /** Whether the final estimator also gets the original features. Default false. */
  readonly passthrough?: boolean;
}

/** The options of `StackingClassifier`. */
export interface StackingClassifierOptions extends StackingOptions, ClassifierOptions {}

export const DEFAULTS = { ...COMMON_DEFAULTS, cv: 5, passthrough: false };
export const RULES = { ...COMMON_RULES, cv: CV_RULE, passthrough: flag };

export type Resolved<Options extends StackingOptions> = WithDefaults<
  Options,
  keyof typeof DEFAULTS
>;
