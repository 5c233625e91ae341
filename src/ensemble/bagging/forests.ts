import type { WithDefaults } from '../../core/options.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm } from '../algorithm.js';
import type { RegressionValue } from '../regressor.js';
import { TREE_DEFAULTS, TREE_RULES } from '../trees/options.js';

import { BaggedClassifier, BaggedRegressor } from './bagged.js';
import {
  checkSampling,
  type ForestClassifierOptions,
  type ForestOptions,
  SAMPLING_RULES,
  VOTE_RULES,
} from './options.js';

type Defaulted = keyof typeof TREE_DEFAULTS | 'nEstimators' | 'bootstrap' | 'oob';
type RegressorOptions = WithDefaults<ForestOptions, Defaulted>;
type ClassifierOptions = WithDefaults<ForestClassifierOptions, Defaulted | 'voting'>;
type Kind = 'RandomForest' | 'ExtraTrees';

function regression(kind: Kind): Algorithm<RegressorOptions, AnyTarget> {
  const randomCuts = kind === 'ExtraTrees';
  return {
    name: `${kind}Regressor`,
    rules: { ...TREE_RULES, ...SAMPLING_RULES },
    defaults: { ...TREE_DEFAULTS, nEstimators: 100, bootstrap: !randomCuts, oob: false },
    check: checkSampling,
    resumes: 'adds',
    train: async (data, options, session, extras) =>
      (await import('./bag.js')).bagTrees(
        data,
        { ...options, randomCuts },
        options,
        session,
        extras,
      ),
    read: AdditivePredictor.read,
  };
}

function classification(kind: Kind): Algorithm<ClassifierOptions, AnyTarget> {
  const shared = regression(kind);
  return {
    ...shared,
    name: `${kind}Classifier`,
    rules: { ...shared.rules, ...VOTE_RULES },
    defaults: { ...shared.defaults, maxFeatures: 'sqrt', voting: 'hard' },
  };
}

/**
 * A random forest (Breiman, 2001): the vote of trees grown on bootstrap samples, with each split
 * chosen among a random subset of the features.
 *
 * @example
 * ```js
 * const forest = await new RandomForestClassifier({ nEstimators: 50, oob: true }).fit(x, y);
 * forest.oobScore; // accuracy, with each row judged by the trees that did not train on it
 * await forest.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export class RandomForestClassifier<L extends Label = Label> extends BaggedClassifier<
  L,
  ClassifierOptions
> {
  /** @param options The number and size of the trees, and how their samples are drawn. */
  constructor(options: ForestClassifierOptions = {}) {
    super(classification('RandomForest'), options);
  }
}

/**
 * A random forest (Breiman, 2001): the mean of trees grown on bootstrap samples. Each split
 * considers every feature unless `maxFeatures` is set.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const forest = await new RandomForestRegressor({ minSamplesLeaf: 5 }).fit(x, ages);
 * const predicted = await forest.predict(x);
 * ```
 */
export class RandomForestRegressor<Y extends RegressionValue = number> extends BaggedRegressor<
  Y,
  RegressorOptions
> {
  /** @param options The number and size of the trees, and how their samples are drawn. */
  constructor(options: ForestOptions = {}) {
    super(regression('RandomForest'), options);
  }
}

/**
 * Extremely randomised trees (Geurts et al., 2006): the vote of trees grown on all the rows. A split
 * draws one random threshold for each of a random subset of the features, and takes the best.
 *
 * @example
 * ```js
 * const forest = await new ExtraTreesClassifier({ nEstimators: 50 }).fit(x, y);
 * await forest.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export class ExtraTreesClassifier<L extends Label = Label> extends BaggedClassifier<
  L,
  ClassifierOptions
> {
  /** @param options The number and size of the trees, and how their samples are drawn. */
  constructor(options: ForestClassifierOptions = {}) {
    super(classification('ExtraTrees'), options);
  }
}

/**
 * Extremely randomised trees (Geurts et al., 2006): the mean of trees grown on all the rows. A split
 * draws one random threshold per feature, and takes the best.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const forest = await new ExtraTreesRegressor({ nEstimators: 50 }).fit(x, ages);
 * const predicted = await forest.predict(x);
 * ```
 */
export class ExtraTreesRegressor<Y extends RegressionValue = number> extends BaggedRegressor<
  Y,
  RegressorOptions
> {
  /** @param options The number and size of the trees, and how their samples are drawn. */
  constructor(options: ForestOptions = {}) {
    super(regression('ExtraTrees'), options);
  }
}
