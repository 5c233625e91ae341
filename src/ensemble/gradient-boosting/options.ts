import {
  either,
  integer,
  nonNegative,
  oneOf,
  positive,
  type Rules,
  type WithDefaults,
} from '../../core/options.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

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
}

export interface GradientBoostingClassifierOptions
  extends GradientBoostingOptions,
    ClassifierOptions {
  readonly loss?: 'logLoss';
}

export interface GradientBoostingRegressorOptions extends GradientBoostingOptions {
  readonly loss?: 'squaredError';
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
};
