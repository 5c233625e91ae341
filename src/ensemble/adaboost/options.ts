import { integer, positive, type WithDefaults } from '../../core/options.js';
import type { Estimator } from '../estimator.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

export interface AdaBoostOptions extends CommonOptions {
  /** It must take `sampleWeight`. Default: a stump to classify, and a tree of depth 3 to regress. */
  readonly estimator?: Estimator;
  /** Rounds, unless a learner is perfect or no better than chance first. Default 50. */
  readonly nEstimators?: number;
  /** Multiplies each α. Default 1. */
  readonly learningRate?: number;
}

export interface AdaBoostClassifierOptions extends AdaBoostOptions, ClassifierOptions {}

export const DEFAULTS = { ...COMMON_DEFAULTS, nEstimators: 50, learningRate: 1 };
export const RULES = { ...COMMON_RULES, nEstimators: integer(1), learningRate: positive };

export type Resolved<Options extends AdaBoostOptions> = WithDefaults<
  Options,
  keyof typeof DEFAULTS | 'estimator'
>;
