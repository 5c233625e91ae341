import { EnsembleError } from '../../core/errors.js';
import { between, positive } from '../../core/options.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { checkMetric } from '../../metrics/names.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm, Train } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import type { Fitted } from '../fitted.js';
import { inside } from '../lookups/lookup-predictor.js';
import { CLASSIFIER_RULES } from '../options.js';
import { Ranker } from '../ranker.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import {
  type BoostOptions,
  DEFAULTS,
  type GradientBoostingClassifierOptions,
  type GradientBoostingOptions,
  type GradientBoostingRegressorOptions,
  heldOutShare,
  lossRule,
  QUANTILE_RULE,
  REGRESSION_LOSSES,
  type Resolved,
  RULES,
  STEP_RULE,
} from './options.js';

type ClassifierOptions = Resolved<GradientBoostingClassifierOptions>;
type RegressorOptions = Resolved<GradientBoostingRegressorOptions>;
type RankerOptions = Resolved<GradientBoostingOptions>;

const train: Train<BoostOptions> = async (...args) => (await import('./boost.js')).boost(...args);
const shared = {
  resumes: 'replays' as const,
  boosts: true,
  heldOutShare,
  train,
  read: AdditivePredictor.read,
};

const classification: Algorithm<ClassifierOptions, AnyTarget> = {
  ...shared,
  name: 'GradientBoostingClassifier',
  rules: { ...RULES, ...CLASSIFIER_RULES, step: STEP_RULE, loss: lossRule('logLoss') },
  defaults: { ...DEFAULTS, step: 'newton', loss: 'logLoss', l2: 1 },
  check: ({ metric }) => checkMetric('classification', metric),
};

/**
 * The loss that reads each option. With another loss the option throws, rather than being ignored.
 */
const LOSS_OF_OPTION = { quantile: 'quantile', huberDelta: 'huber', tweediePower: 'tweedie' };

const regression: Algorithm<RegressorOptions, AnyTarget> = {
  ...shared,
  name: 'GradientBoostingRegressor',
  rules: {
    ...RULES,
    step: STEP_RULE,
    loss: lossRule(...REGRESSION_LOSSES),
    quantile: QUANTILE_RULE,
    huberDelta: positive,
    tweediePower: between(1, 2),
  },
  defaults: { ...DEFAULTS, step: 'newton', loss: 'squaredError', l2: 0 },
  check(options) {
    checkMetric('regression', options.metric);
    for (const [name, loss] of Object.entries(LOSS_OF_OPTION)) {
      if (name in options && options.loss !== loss)
        throw new EnsembleError('INVALID_OPTION', `Option ${name} needs loss: '${loss}'.`);
    }
  },
};

const ranking: Algorithm<RankerOptions, AnyTarget> = {
  ...shared,
  name: 'GradientBoostingRanker',
  rules: RULES,
  defaults: { ...DEFAULTS, l2: 0 },
  check: ({ metric }) => checkMetric('ranking', metric),
};

function roundsIn(fitted: Fitted): number {
  const { trees, groups } = (inside(fitted).inner as AdditivePredictor).model.forest;
  return trees.length / groups;
}

function stepSizesOf(fitted: Fitted): number[] {
  return [...(fitted.summary?.stepSizes ?? new Array<number>(roundsIn(fitted)).fill(1))];
}

/**
 * Gradient-boosted trees (Friedman, 2001) that minimise the log loss, or a loss of your own. Trees
 * grow best leaf first on histograms, as in LightGBM (Ke et al., 2017).
 *
 * @example
 * ```js
 * const booster = new GradientBoostingClassifier({ nEstimators: 50, learningRate: 0.2 });
 * await booster.fit(x, y);
 * const probabilities = await booster.predictProba([{ age: 55, job: 'pilot' }]);
 * ```
 */
export class GradientBoostingClassifier<L extends Label = Label> extends Classifier<
  L,
  ClassifierOptions
> {
  /**
   * @param options The number of rounds, the size of the trees, regularisation and early stopping.
   */
  constructor(options: GradientBoostingClassifierOptions = {}) {
    super(classification, options);
  }

  /** The number of rounds in the model. After early stopping, the last one is the best. */
  get bestIteration(): number {
    return roundsIn(this.fitted);
  }

  /** Each round's step size γ from the line search. It is 1 for a Newton step. */
  get stepSizes(): number[] {
    return stepSizesOf(this.fitted);
  }
}

/**
 * Gradient-boosted trees (Friedman, 2001) that predict a number. Trees grow best leaf first on
 * histograms, as in LightGBM (Ke et al., 2017). For a 2-D `y` or a list of quantiles, `Y` is
 * `number[]`.
 *
 * @example
 * ```js
 * const salaries = rows.map(({ age }) => 1000 * age);
 * const booster = await new GradientBoostingRegressor({ loss: 'huber' }).fit(rows, salaries);
 * const predicted = await booster.predict([{ age: 55, job: 'pilot' }]);
 * ```
 */
export class GradientBoostingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  RegressorOptions
> {
  /**
   * @param options The number of rounds, the size of the trees, regularisation and early stopping.
   */
  constructor(options: GradientBoostingRegressorOptions = {}) {
    super(regression, options);
  }

  /** The number of rounds in the model. After early stopping, the last one is the best. */
  get bestIteration(): number {
    return roundsIn(this.fitted);
  }

  /** Each round's step size γ from the line search. It is 1 for a Newton step. */
  get stepSizes(): number[] {
    return stepSizesOf(this.fitted);
  }
}

/**
 * LambdaMART (Burges, 2010): boosted trees whose scores order each query's rows for a high NDCG.
 *
 * @example
 * ```js
 * const queryIds = x.map((_, row) => row % 5);
 * const ranker = await new GradientBoostingRanker().fit(x, y, { group: queryIds });
 * const scores = await ranker.predict(x);
 * ```
 */
export class GradientBoostingRanker extends Ranker<RankerOptions> {
  /**
   * @param options The number of rounds, the size of the trees, regularisation and early stopping.
   */
  constructor(options: GradientBoostingOptions = {}) {
    super(ranking, options);
  }

  /** The number of rounds in the model. After early stopping, the last one is the best. */
  get bestIteration(): number {
    return roundsIn(this.fitted);
  }
}
