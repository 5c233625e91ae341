import type { Label } from '../../data/types.js';
import type { Train } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import { CLASSIFIER_RULES } from '../options.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import { LinearPredictor } from './linear-predictor.js';
import {
  DEFAULTS,
  type LinearOptions,
  type LogisticRegressionOptions,
  type Resolved,
  RULES,
} from './options.js';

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
