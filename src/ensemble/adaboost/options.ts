import { integer, positive, type WithDefaults } from '../../core/options.js';
import type { Estimator } from '../estimator.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

/** The options of `AdaBoostRegressor`, which `AdaBoostClassifier` also takes. */
export interface AdaBoostOptions extends CommonOptions {
  /**
   * The weak learner, which must take `sampleWeight`. Default: a decision tree of depth 1 in a
   * classifier, and of depth 3 in a regressor.
   */
  readonly estimator?: Estimator;
  /** The most rounds. A learner that is perfect or no better than chance stops sooner. Default 50. */
  readonly nEstimators?: number;
  /** Multiplies each learner's weight α. Default 1. */
  readonly learningRate?: number;
}

/** The options of `AdaBoostClassifier`. */
export interface AdaBoostClassifierOptions extends AdaBoostOptions, ClassifierOptions {}

export const DEFAULTS = { ...COMMON_DEFAULTS, nEstimators: 50, learningRate: 1 };
export const RULES = { ...COMMON_RULES, nEstimators: integer(1), learningRate: positive };

export type Resolved<Options extends AdaBoostOptions> = WithDefaults<
  Options,
  keyof typeof DEFAULTS | 'estimator'
>;
