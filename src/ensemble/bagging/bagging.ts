import type { WithDefaults } from '../../core/options.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm } from '../algorithm.js';
import type { AnyClassifier } from '../classifier.js';
import { estimatorRule } from '../estimator.js';
import { readMembersOr } from '../members/voting-predictor.js';
import { COMMON_DEFAULTS, COMMON_RULES } from '../options.js';
import type { AnyRegressor, RegressionValue } from '../regressor.js';
import {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  decisionTreeOptions,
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
    ownTree: ({ estimator }) => decisionTreeOptions(estimator),
    resumes: 'adds',
    train: async (...args) => (await import('./bag.js')).bagMembers(...args),
    read: readMembersOr(AdditivePredictor.read),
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

/**
 * Bagging (Breiman, 1996): the vote of clones of any classifier, each fitted on a bootstrap sample.
 *
 * @example
 * ```js
 * const estimator = new DecisionTreeClassifier({ maxDepth: 3 });
 * const bagged = await new BaggingClassifier({ estimator, nEstimators: 20 }).fit(x, y);
 * await bagged.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export class BaggingClassifier<L extends Label = Label> extends BaggedClassifier<
  L,
  ClassifierOptions
> {
  /** @param options The estimator to clone, the number of clones, and how their samples are drawn. */
  constructor(options: BaggingClassifierOptions = {}) {
    super(classification(), options);
  }

  /** The fitted clones of option `estimator`. */
  get estimators(): AnyClassifier<L>[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyClassifier<L>[];
  }
}

/**
 * Bagging (Breiman, 1996): the mean of clones of any regressor, each fitted on a bootstrap sample.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const bagged = await new BaggingRegressor({ estimator: new Ridge() }).fit(x, ages);
 * const predicted = await bagged.predict(x);
 * ```
 */
export class BaggingRegressor<Y extends RegressionValue = number> extends BaggedRegressor<
  Y,
  RegressorOptions
> {
  /** @param options The estimator to clone, the number of clones, and how their samples are drawn. */
  constructor(options: BaggingOptions = {}) {
    super(regression(), options);
  }

  /** The fitted clones of option `estimator`. */
  get estimators(): AnyRegressor<Y>[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyRegressor<Y>[];
  }
}
