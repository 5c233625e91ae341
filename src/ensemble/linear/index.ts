import { nonNegative, type WithDefaults } from '../../core/options.js';
import type { Label } from '../../data/types.js';
import type { Train } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import {
  CLASSIFIER_RULES,
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import { LinearPredictor } from './linear-predictor.js';

export interface LinearOptions extends CommonOptions {
  /** The penalty on the coefficients of the standardised inputs. Default 1. */
  readonly l2?: number;
}

export interface LogisticRegressionOptions extends LinearOptions, ClassifierOptions {}

const DEFAULTS = { ...COMMON_DEFAULTS, l2: 1 };
const RULES = { ...COMMON_RULES, l2: nonNegative };

export type Resolved<Options extends LinearOptions> = WithDefaults<Options, keyof typeof DEFAULTS>;

const train: Train<Resolved<LinearOptions>> = async (...args) =>
  (await import('./train.js')).train(...args);

const shared = { defaults: DEFAULTS, readsValues: () => true, train, read: LinearPredictor.read };

/** Minimises Σ log loss + ½·l2·‖β‖² on standardised inputs, with tfjs ops. */
export class LogisticRegression<L extends Label = Label> extends Classifier<
  L,
  Resolved<LogisticRegressionOptions>
> {
  constructor(options: LogisticRegressionOptions = {}) {
    super(
      { ...shared, name: 'LogisticRegression', rules: { ...RULES, ...CLASSIFIER_RULES } },
      options,
    );
  }
}

/** Minimises Σ (y − ŷ)² + l2·‖β‖² on standardised inputs, with tfjs ops. */
export class Ridge<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<LinearOptions>
> {
  constructor(options: LinearOptions = {}) {
    super({ ...shared, name: 'Ridge', rules: RULES }, options);
  }
}
