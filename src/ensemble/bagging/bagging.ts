import type { WithDefaults } from '../../core/options.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { readRecord } from '../../format/values.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm } from '../algorithm.js';
import type { AnyClassifier } from '../classifier.js';
import { estimatorRule } from '../estimator.js';
import { VotingPredictor } from '../members/voting-predictor.js';
import { COMMON_DEFAULTS, COMMON_RULES } from '../options.js';
import type { AnyRegressor, RegressionValue } from '../regressor.js';
import {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  fittedMembers,
} from '../trees/decision-tree.js';

import { BaggedClassifier, BaggedRegressor } from './bagged.js';
import {
  type BaggingClassifierOptions,
  type BaggingOptions,
  checkSampling,
  SAMPLING_RULES,
  VOTE_RULES,
} from './options.js';

const DEFAULTS = { ...COMMON_DEFAULTS, nEstimators: 10, bootstrap: true, oob: false };

type Defaulted = keyof typeof DEFAULTS | 'estimator';
type RegressorOptions = WithDefaults<BaggingOptions, Defaulted>;
type ClassifierOptions = WithDefaults<BaggingClassifierOptions, Defaulted | 'voting'>;

function regression(): Algorithm<RegressorOptions, AnyTarget> {
  return {
    name: 'BaggingRegressor',
    rules: { ...COMMON_RULES, ...SAMPLING_RULES, estimator: estimatorRule('regression') },
    defaults: { ...DEFAULTS, estimator: new DecisionTreeRegressor() },
    check: checkSampling,
    members: ({ estimator }) => [estimator],
    resumes: 'adds',
    train: async (...args) => (await import('./bag.js')).bagMembers(...args),
    read: (json, context) =>
      (readRecord(json, 'model').members ? VotingPredictor : AdditivePredictor).read(json, context),
  };
}

function classification(): Algorithm<ClassifierOptions, AnyTarget> {
  const shared = regression();
  return {
    ...shared,
    name: 'BaggingClassifier',
    rules: { ...shared.rules, ...VOTE_RULES, estimator: estimatorRule('classification') },
    defaults: { ...DEFAULTS, estimator: new DecisionTreeClassifier(), voting: 'hard' },
  };
}

/** The vote of any estimator's clones, each fitted on a bootstrap sample. */
export class BaggingClassifier<L extends Label = Label> extends BaggedClassifier<
  L,
  ClassifierOptions
> {
  constructor(options: BaggingClassifierOptions = {}) {
    super(classification(), options);
  }

  get estimators(): AnyClassifier<L>[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyClassifier<L>[];
  }
}

/** The mean of any estimator's clones, each fitted on a bootstrap sample. */
export class BaggingRegressor<Y extends RegressionValue = number> extends BaggedRegressor<
  Y,
  RegressorOptions
> {
  constructor(options: BaggingOptions = {}) {
    super(regression(), options);
  }

  get estimators(): AnyRegressor<Y>[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyRegressor<Y>[];
  }
}
