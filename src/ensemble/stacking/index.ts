import type { Label } from '../../data/types.js';
import type { Train } from '../algorithm.js';
import { type AnyClassifier, Classifier } from '../classifier.js';
import { checkHasEstimators, type Estimator, estimatorRule, estimatorsRule } from '../estimator.js';
import { CLASSIFIER_RULES } from '../options.js';
import { type AnyRegressor, type RegressionValue, Regressor } from '../regressor.js';
import {
  DEFAULTS,
  type Resolved,
  RULES,
  type StackingClassifierOptions,
  type StackingOptions,
} from './options.js';
import { StackingPredictor } from './stacking-predictor.js';

const train: Train<Resolved<StackingOptions>> = async (...args) =>
  (await import('./train.js')).train(...args);

const shared = {
  defaults: DEFAULTS,
  check: ({ estimators }: StackingOptions): void => checkHasEstimators(estimators),
  members: ({ estimators }: StackingOptions): readonly Estimator[] => estimators,
  readsValues: ({ passthrough }: StackingOptions): boolean => Boolean(passthrough),
  train,
  read: StackingPredictor.read,
};

/**
 * Stacking (Wolpert, 1992): a final classifier fitted on other classifiers' out-of-fold probabilities.
 *
 * @example
 * ```js
 * const estimators = [new RandomForestClassifier({ nEstimators: 20 }), new LogisticRegression()];
 * const stack = await new StackingClassifier({ estimators, cv: 3 }).fit(x, y);
 * await stack.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export class StackingClassifier<L extends Label = Label> extends Classifier<
  L,
  Resolved<StackingClassifierOptions>
> {
  /** @param options The base estimators, the final estimator and the folds. */
  constructor(options: StackingClassifierOptions) {
    const rules = {
      ...RULES,
      ...CLASSIFIER_RULES,
      estimators: estimatorsRule('classification'),
      finalEstimator: estimatorRule('classification'),
    };
    super({ ...shared, name: 'StackingClassifier', rules }, options);
  }

  /** The base estimators, refitted on all the rows. */
  get estimators(): AnyClassifier<L>[] {
    return [...(this.fitted.predictor as StackingPredictor).estimators] as AnyClassifier<L>[];
  }

  /** The fitted estimator that combines the base estimators' predictions. */
  get finalEstimator(): AnyClassifier<L> {
    return (this.fitted.predictor as StackingPredictor).finalEstimator as AnyClassifier<L>;
  }
}

/**
 * Stacking (Wolpert, 1992): a final regressor fitted on other regressors' out-of-fold predictions.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const estimators = [new RandomForestRegressor({ nEstimators: 20 }), new Ridge()];
 * const stack = await new StackingRegressor({ estimators, cv: 3 }).fit(x, ages);
 * const predicted = await stack.predict(x);
 * ```
 */
export class StackingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<StackingOptions>
> {
  /** @param options The base estimators, the final estimator and the folds. */
  constructor(options: StackingOptions) {
    const rules = {
      ...RULES,
      estimators: estimatorsRule('regression'),
      finalEstimator: estimatorRule('regression'),
    };
    super({ ...shared, name: 'StackingRegressor', rules }, options);
  }

  /** The base estimators, refitted on all the rows. */
  get estimators(): AnyRegressor<Y>[] {
    return [...(this.fitted.predictor as StackingPredictor).estimators] as AnyRegressor<Y>[];
  }

  /** The fitted estimator that combines the base estimators' predictions. */
  get finalEstimator(): AnyRegressor<Y> {
    return (this.fitted.predictor as StackingPredictor).finalEstimator as AnyRegressor<Y>;
  }
}
