import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { readRecord } from '../../format/values.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm, Train } from '../algorithm.js';
import { type AnyClassifier, Classifier } from '../classifier.js';
import { type Estimator, estimatorRule } from '../estimator.js';
import { VotingPredictor } from '../members/voting-predictor.js';
import { CLASSIFIER_RULES } from '../options.js';
import { type AnyRegressor, Regressor } from '../regressor.js';
import {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  fittedMembers,
} from '../trees/decision-tree.js';
import { MedianPredictor } from './median-predictor.js';
import {
  type AdaBoostClassifierOptions,
  type AdaBoostOptions,
  DEFAULTS,
  type Resolved,
  RULES,
} from './options.js';

const train: Train<Resolved<AdaBoostOptions>> = async (...args) =>
  (await import('./train.js')).train(...args);

const members = ({ estimator }: Resolved<AdaBoostOptions>): Estimator[] => [estimator];

function classification(): Algorithm<Resolved<AdaBoostClassifierOptions>, AnyTarget> {
  return {
    name: 'AdaBoostClassifier',
    rules: { ...RULES, ...CLASSIFIER_RULES, estimator: estimatorRule('classification') },
    defaults: { ...DEFAULTS, estimator: new DecisionTreeClassifier({ maxDepth: 1 }) },
    members,
    resumes: 'replays',
    train,
    read: (json, context) =>
      (readRecord(json, 'model').members ? VotingPredictor : AdditivePredictor).read(json, context),
  };
}

function regression(): Algorithm<Resolved<AdaBoostOptions>, AnyTarget> {
  return {
    name: 'AdaBoostRegressor',
    rules: { ...RULES, estimator: estimatorRule('regression') },
    defaults: { ...DEFAULTS, estimator: new DecisionTreeRegressor({ maxDepth: 3 }) },
    members,
    resumes: 'replays',
    train,
    read: (json, context) =>
      (readRecord(json, 'model').members ? VotingPredictor : MedianPredictor).read(json, context),
  };
}

/** AdaBoost by reweighting. `predictProba` is each class's share of the α-weighted vote. */
export class AdaBoostClassifier<L extends Label = Label> extends Classifier<
  L,
  Resolved<AdaBoostClassifierOptions>
> {
  constructor(options: AdaBoostClassifierOptions = {}) {
    super(classification(), options);
  }

  get estimators(): AnyClassifier<L>[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyClassifier<L>[];
  }

  /** Each round's α. */
  get estimatorWeights(): number[] {
    return [...(this.fitted.summary?.estimatorWeights ?? [])];
  }

  /** Each round's weighted error ε. */
  get estimatorErrors(): number[] {
    return [...(this.fitted.summary?.estimatorErrors ?? [])];
  }
}

/** AdaBoost.R2 with the linear loss, by reweighting. It predicts its members' weighted median. */
export class AdaBoostRegressor extends Regressor<number, Resolved<AdaBoostOptions>> {
  constructor(options: AdaBoostOptions = {}) {
    super(regression(), options);
  }

  get estimators(): AnyRegressor[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyRegressor[];
  }

  /** Each round's learningRate · ln((1 − ε)/ε). */
  get estimatorWeights(): number[] {
    return [...(this.fitted.summary?.estimatorWeights ?? [])];
  }

  /** Each round's weighted mean of |error| over the largest. */
  get estimatorErrors(): number[] {
    return [...(this.fitted.summary?.estimatorErrors ?? [])];
  }
}
