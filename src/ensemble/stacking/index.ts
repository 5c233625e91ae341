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

/** A classifier fitted on other classifiers' out-of-fold probabilities. */
export class StackingClassifier<L extends Label = Label> extends Classifier<
  L,
  Resolved<StackingClassifierOptions>
> {
  constructor(options: StackingClassifierOptions) {
    const rules = {
      ...RULES,
      ...CLASSIFIER_RULES,
      estimators: estimatorsRule('classification'),
      finalEstimator: estimatorRule('classification'),
    };
    super({ ...shared, name: 'StackingClassifier', rules }, options);
  }

  /** Refitted on all rows. */
  get estimators(): AnyClassifier<L>[] {
    return [...(this.fitted.predictor as StackingPredictor).estimators] as AnyClassifier<L>[];
  }

  get finalEstimator(): AnyClassifier<L> {
    return (this.fitted.predictor as StackingPredictor).finalEstimator as AnyClassifier<L>;
  }
}

/** A regressor fitted on other regressors' out-of-fold predictions. */
export class StackingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<StackingOptions>
> {
  constructor(options: StackingOptions) {
    const rules = {
      ...RULES,
      estimators: estimatorsRule('regression'),
      finalEstimator: estimatorRule('regression'),
    };
    super({ ...shared, name: 'StackingRegressor', rules }, options);
  }

  /** Refitted on all rows. */
  get estimators(): AnyRegressor<Y>[] {
    return [...(this.fitted.predictor as StackingPredictor).estimators] as AnyRegressor<Y>[];
  }

  get finalEstimator(): AnyRegressor<Y> {
    return (this.fitted.predictor as StackingPredictor).finalEstimator as AnyRegressor<Y>;
  }
}
