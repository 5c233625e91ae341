import { oneOf } from '../../core/options.js';
import type { ClassTarget, NumericTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { logLossLink, logLossObjective } from '../../loss/log-loss.js';
import { squaredErrorObjective } from '../../loss/squared-error.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import { CLASSIFIER_RULES } from '../options.js';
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

const classification: Algorithm<ClassifierOptions, ClassTarget> = {
  name: 'GradientBoostingClassifier',
  rules: { ...RULES, ...CLASSIFIER_RULES, loss: oneOf('logLoss') },
  defaults: { ...DEFAULTS, loss: 'logLoss', l2: 1 },
  async train(data, options, session) {
    const objective = logLossObjective(data.target, data.weights);
    const forest = await boost(data, objective, options, session);
    const link = logLossLink(data.target);
    return { predictor: new AdditivePredictor({ forest, baseline: objective.baseline, link }) };
  },
  read: AdditivePredictor.read,
};

const regression: Algorithm<RegressorOptions, NumericTarget> = {
  name: 'GradientBoostingRegressor',
  rules: { ...RULES, loss: oneOf('squaredError') },
  defaults: { ...DEFAULTS, loss: 'squaredError', l2: 0 },
  async train(data, options, session) {
    const objective = squaredErrorObjective(data.target.columns, data.weights);
    const forest = await boost(data, objective, options, session);
    return {
      predictor: new AdditivePredictor({ forest, baseline: objective.baseline, link: 'identity' }),
    };
  },
  read: AdditivePredictor.read,
};

/** Histogram gradient boosting on the log loss. */
export class GradientBoostingClassifier<L extends Label = Label> extends Classifier<
  L,
  ClassifierOptions
> {
  constructor(options: GradientBoostingClassifierOptions = {}) {
    super(classification, options);
  }
}

/** Histogram gradient boosting on the squared error. For a 2-D y, `Y` is `number[]`. */
export class GradientBoostingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  RegressorOptions
> {
  constructor(options: GradientBoostingRegressorOptions = {}) {
    super(regression, options);
  }
}
