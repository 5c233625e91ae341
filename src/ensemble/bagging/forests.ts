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

/** Trees on bootstrap samples, each split chosen among a random subset of the features. */
export class RandomForestClassifier<L extends Label = Label> extends BaggedClassifier<
  L,
  ClassifierOptions
> {
  constructor(options: ForestClassifierOptions = {}) {
    super(classification('RandomForest'), options);
  }
}

/** The mean of trees on bootstrap samples. */
export class RandomForestRegressor<Y extends RegressionValue = number> extends BaggedRegressor<
  Y,
  RegressorOptions
> {
  constructor(options: ForestOptions = {}) {
    super(regression('RandomForest'), options);
  }
}

/** Trees on all rows, each split the best of one random cut in each of a subset of the features. */
export class ExtraTreesClassifier<L extends Label = Label> extends BaggedClassifier<
  L,
  ClassifierOptions
> {
  constructor(options: ForestClassifierOptions = {}) {
    super(classification('ExtraTrees'), options);
  }
}

/** The mean of trees on all rows, each split the best of one random cut per feature. */
export class ExtraTreesRegressor<Y extends RegressionValue = number> extends BaggedRegressor<
  Y,
  RegressorOptions
> {
  constructor(options: ForestOptions = {}) {
    super(regression('ExtraTrees'), options);
  }
}
