import type { Label } from '../../data/types.js';
import type { Train } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import { CLASSIFIER_RULES } from '../options.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import { type Coefficient, coefficientsOf, interceptsOf } from './coefficients.js';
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

/**
 * Logistic regression, multinomial for more than two classes. It minimises Σ log loss + ½·l2·‖β‖²
 * by L-BFGS (Liu and Nocedal, 1989), on standardised numbers and one-hot categories.
 *
 * @example
 * ```js
 * const logistic = await new LogisticRegression({ l2: 0.1 }).fit(x, y);
 * const probabilities = await logistic.predictProba([{ age: 55, job: 'pilot' }]);
 * ```
 */
export class LogisticRegression<L extends Label = Label> extends Classifier<
  L,
  Resolved<LogisticRegressionOptions>
> {
  /** @param options `l2` sets the strength of the penalty. */
  constructor(options: LogisticRegressionOptions = {}) {
    super(
      { ...shared, name: 'LogisticRegression', rules: { ...RULES, ...CLASSIFIER_RULES } },
      options,
    );
  }

  /** The terms of the raw output, by feature and category. A missing number counts as its mean. */
  get coefficients(): Coefficient[] {
    return coefficientsOf(this.fitted);
  }

  /** Each raw output's value before any term is added. */
  get intercepts(): number[] {
    return interceptsOf(this.fitted);
  }
}

/**
 * Ridge regression (Hoerl and Kennard, 1970). It minimises Σ (y − ŷ)² + l2·‖β‖², on standardised
 * numbers and one-hot categories.
 *
 * @example
 * ```js
 * const salaries = rows.map(({ age }) => 1000 * age);
 * const ridge = await new Ridge({ l2: 0.1 }).fit(rows, salaries);
 * const predicted = await ridge.predict([{ age: 55, job: 'pilot' }]);
 * ```
 */
export class Ridge<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<LinearOptions>
> {
  /** @param options `l2` sets the strength of the penalty. */
  constructor(options: LinearOptions = {}) {
    super({ ...shared, name: 'Ridge', rules: RULES }, options);
  }

  /** The terms of the raw output, by feature and category. A missing number counts as its mean. */
  get coefficients(): Coefficient[] {
    return coefficientsOf(this.fitted);
  }

  /** Each raw output's value before any term is added. */
  get intercepts(): number[] {
    return interceptsOf(this.fitted);
  }
}
