import { between, oneOf } from '../../core/options.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { scorerFor } from '../../metrics/scorers.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import { CLASSIFIER_RULES } from '../options.js';
import type { Predictor } from '../predictor.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import { boost } from './boost.js';
import {
  DEFAULTS,
  type GradientBoostingClassifierOptions,
  type GradientBoostingRegressorOptions,
  type Resolved,
  RULES,
} from './options.js';

type ClassifierOptions = Resolved<GradientBoostingClassifierOptions>;
type RegressorOptions = Resolved<GradientBoostingRegressorOptions>;

const shared = { resumable: true, train: boost, read: AdditivePredictor.read };

const classification: Algorithm<ClassifierOptions, AnyTarget> = {
  ...shared,
  name: 'GradientBoostingClassifier',
  rules: { ...RULES, ...CLASSIFIER_RULES, loss: oneOf('logLoss') },
  defaults: { ...DEFAULTS, loss: 'logLoss', l2: 1 },
  check: ({ metric }) => scorerFor(true, metric),
};

const regression: Algorithm<RegressorOptions, AnyTarget> = {
  ...shared,
  name: 'GradientBoostingRegressor',
  rules: {
    ...RULES,
    loss: oneOf('squaredError', 'poisson', 'gamma', 'tweedie'),
    tweediePower: between(1, 2),
  },
  defaults: { ...DEFAULTS, loss: 'squaredError', l2: 0 },
  check: ({ metric }) => scorerFor(false, metric),
};

function roundsIn(predictor: Predictor): number {
  const { trees, groups } = (predictor as AdditivePredictor).model.forest;
  return trees.length / groups;
}

/** Histogram gradient boosting on the log loss. */
export class GradientBoostingClassifier<L extends Label = Label> extends Classifier<
  L,
  ClassifierOptions
> {
  constructor(options: GradientBoostingClassifierOptions = {}) {
    super(classification, options);
  }

  /** The number of rounds kept. */
  get bestIteration(): number {
    return roundsIn(this.fitted.predictor);
  }
}

/** Histogram gradient boosting of a mean. For a 2-D y, `Y` is `number[]`. */
export class GradientBoostingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  RegressorOptions
> {
  constructor(options: GradientBoostingRegressorOptions = {}) {
    super(regression, options);
  }

  /** The number of rounds kept. */
  get bestIteration(): number {
    return roundsIn(this.fitted.predictor);
  }
}
