import { flag, type WithDefaults } from '../../core/options.js';
import { CV_RULE, type Fold } from '../../data/folds.js';
import type { Label } from '../../data/types.js';
import type { Train } from '../algorithm.js';
import { type AnyClassifier, Classifier } from '../classifier.js';
import { checkHasEstimators, type Estimator, estimatorRule, estimatorsRule } from '../estimator.js';
import {
  CLASSIFIER_RULES,
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';
import { type AnyRegressor, type RegressionValue, Regressor } from '../regressor.js';
import { Stack } from './stack.js';

export interface StackingOptions extends CommonOptions {
  readonly estimators: readonly Estimator[];
  /** Default: `Ridge`, or `LogisticRegression` on the logarithms of the probabilities. */
  readonly finalEstimator?: Estimator;
  /** A number of shuffled folds, stratified for a classifier, or the folds themselves. Default 5. */
  readonly cv?: number | readonly Fold[];
  /** Whether the final estimator also gets the original features. Default false. */
  readonly passthrough?: boolean;
}

export interface StackingClassifierOptions extends StackingOptions, ClassifierOptions {}

const DEFAULTS = { ...COMMON_DEFAULTS, cv: 5, passthrough: false };
const RULES = { ...COMMON_RULES, cv: CV_RULE, passthrough: flag };

export type Resolved<Options extends StackingOptions> = WithDefaults<
  Options,
  keyof typeof DEFAULTS
>;

const train: Train<Resolved<StackingOptions>> = async (...args) =>
  (await import('./train.js')).train(...args);

const shared = {
  defaults: DEFAULTS,
  check: ({ estimators }: StackingOptions): void => checkHasEstimators(estimators),
  members: ({ estimators }: StackingOptions): readonly Estimator[] => estimators,
  readsValues: ({ passthrough }: StackingOptions): boolean => Boolean(passthrough),
  train,
  read: Stack.read,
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
    return [...(this.fitted.predictor as Stack).estimators] as AnyClassifier<L>[];
  }

  get finalEstimator(): AnyClassifier<L> {
    return (this.fitted.predictor as Stack).finalEstimator as AnyClassifier<L>;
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
    return [...(this.fitted.predictor as Stack).estimators] as AnyRegressor<Y>[];
  }

  get finalEstimator(): AnyRegressor<Y> {
    return (this.fitted.predictor as Stack).finalEstimator as AnyRegressor<Y>;
  }
}
