import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm, Train } from '../algorithm.js';
import { type AnyClassifier, Classifier } from '../classifier.js';
import { type Estimator, estimatorRule } from '../estimator.js';
import { readMembersOr } from '../members/voting-predictor.js';
import { CLASSIFIER_RULES } from '../options.js';
import { type AnyRegressor, Regressor } from '../regressor.js';
import {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  decisionTreeOptions,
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

const ownTree = ({
  estimator,
}: Resolved<AdaBoostOptions>): ReturnType<typeof decisionTreeOptions> =>
  decisionTreeOptions(estimator);
const members = ({ estimator }: Resolved<AdaBoostOptions>): Estimator[] => [estimator];

function classification(): Algorithm<Resolved<AdaBoostClassifierOptions>, AnyTarget> {
  return {
    name: 'AdaBoostClassifier',
    rules: { ...RULES, ...CLASSIFIER_RULES, estimator: estimatorRule('classification') },
    defaults: { ...DEFAULTS, estimator: new DecisionTreeClassifier({ maxDepth: 1 }) },
    members,
    ownTree,
    resumes: 'replays',
    train,
    read: readMembersOr(AdditivePredictor.read),
  };
}

function regression(): Algorithm<Resolved<AdaBoostOptions>, AnyTarget> {
  return {
    name: 'AdaBoostRegressor',
    rules: { ...RULES, estimator: estimatorRule('regression') },
    defaults: { ...DEFAULTS, estimator: new DecisionTreeRegressor({ maxDepth: 3 }) },
    members,
    ownTree,
    resumes: 'replays',
    train,
    read: readMembersOr(MedianPredictor.read),
  };
}

/**
 * AdaBoost (Freund and Schapire, 1997), extended to many classes as SAMME (Zhu et al., 2009). Each
 * round fits a weak learner with more weight on the rows that earlier rounds got wrong.
 * `predictProba` gives each class's share of the weighted vote.
 *
 * @example
 * ```js
 * const boosted = await new AdaBoostClassifier({ nEstimators: 20 }).fit(x, y);
 * await boosted.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export class AdaBoostClassifier<L extends Label = Label> extends Classifier<
  L,
  Resolved<AdaBoostClassifierOptions>
> {
  /** @param options The weak learner, the number of rounds and the learning rate. */
  constructor(options: AdaBoostClassifierOptions = {}) {
    super(classification(), options);
  }

  /** The fitted weak learners, one per round. */
  get estimators(): AnyClassifier<L>[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyClassifier<L>[];
  }

  /** Each round's weight in the vote, α = learningRate · ½ [ln((1 − ε)/ε) + ln(classes − 1)]. */
  get estimatorWeights(): number[] {
    return [...(this.fitted.summary?.estimatorWeights ?? [])];
  }

  /** Each round's error ε, the weighted share of the rows that its learner got wrong. */
  get estimatorErrors(): number[] {
    return [...(this.fitted.summary?.estimatorErrors ?? [])];
  }
}

/**
 * AdaBoost.R2 with the linear loss (Drucker, 1997), which predicts the weighted median of its weak
 * learners. It reweights the rows, where the paper resamples them.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const boosted = await new AdaBoostRegressor({ nEstimators: 20 }).fit(x, ages);
 * const predicted = await boosted.predict(x);
 * ```
 */
export class AdaBoostRegressor extends Regressor<number, Resolved<AdaBoostOptions>> {
  /** @param options The weak learner, the number of rounds and the learning rate. */
  constructor(options: AdaBoostOptions = {}) {
    super(regression(), options);
  }

  /** The fitted weak learners, one per round. */
  get estimators(): AnyRegressor[] {
    return fittedMembers(this.fitted, this.options.estimator) as AnyRegressor[];
  }

  /** Each round's weight in the median, α = learningRate · ln((1 − ε)/ε). */
  get estimatorWeights(): number[] {
    return [...(this.fitted.summary?.estimatorWeights ?? [])];
  }

  /** Each round's error ε, its weighted mean absolute error divided by its largest. */
  get estimatorErrors(): number[] {
    return [...(this.fitted.summary?.estimatorErrors ?? [])];
  }
}
