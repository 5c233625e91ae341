import { nonNegative, type WithDefaults } from '../../core/options.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

/** The options of `Ridge`, which `LogisticRegression` shares. */
export interface LinearOptions extends CommonOptions {
  /** The penalty on the coefficients of the standardised inputs. Default 1. */
  readonly l2?: number;
}

/** The options of `LogisticRegression`. */
export interface LogisticRegressionOptions extends LinearOptions, ClassifierOptions {}

export const DEFAULTS = { ...COMMON_DEFAULTS, l2: 1 };
export const RULES = { ...COMMON_RULES, l2: nonNegative };

export type Resolved<Options extends LinearOptions> = WithDefaults<Options, keyof typeof DEFAULTS>;
