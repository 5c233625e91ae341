import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { nonNegative, positive, rule, type WithDefaults } from '../core/options.js';
import type { AnyTarget } from '../data/targets.js';
import type { Label } from '../data/types.js';
import type { Algorithm } from './algorithm.js';
import { VOTE_RULES, type VoteOptions } from './bagging/options.js';
import { type AnyClassifier, Classifier } from './classifier.js';
import { checkHasEstimators, type Estimator, estimatorsRule } from './estimator.js';
import { Member } from './members/member.js';
import { VotingPredictor } from './members/voting-predictor.js';
import { COMMON_DEFAULTS, COMMON_RULES, type CommonOptions } from './options.js';
import { type AnyRegressor, type RegressionValue, Regressor } from './regressor.js';

export interface VotingOptions extends CommonOptions {
  readonly estimators: readonly Estimator[];
  /** One per estimator. Default: equal. */
  readonly weights?: readonly number[];
}

export interface VotingClassifierOptions extends VotingOptions, VoteOptions {}

type RegressorOptions = WithDefaults<VotingOptions, keyof typeof COMMON_DEFAULTS>;
type ClassifierOptions = WithDefaults<
  VotingClassifierOptions,
  keyof typeof COMMON_DEFAULTS | 'voting'
>;

const RULES = {
  ...COMMON_RULES,
  weights: rule(
    'an array of numbers of at least 0, not all 0',
    (value) =>
      Array.isArray(value) && value.every(nonNegative.accepts) && positive.accepts(sum(value)),
  ),
};

const shared: Omit<
  Algorithm<RegressorOptions & VoteOptions, AnyTarget>,
  'name' | 'rules' | 'defaults'
> = {
  check({ estimators, weights }) {
    checkHasEstimators(estimators);
    if (!weights || weights.length === estimators.length) return;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option weights must have one for each of ${estimators.length} estimators; received ${weights.length}.`,
    );
  },
  members: ({ estimators }) => estimators,
  async train(data, { estimators, weights, voting = 'soft' }, session, { validation }) {
    const { EnsembleBuilder } = await import('./members/ensemble-builder.js');
    const ensemble = new EnsembleBuilder(data, voting, session, validation);
    for (const [index, template] of estimators.entries()) {
      await ensemble.add(
        await Member.fit(template, `estimators[${index}]`, data, session),
        weights?.[index],
      );
      await ensemble.report(estimators.length);
    }
    return { predictor: ensemble.predictor };
  },
  read: VotingPredictor.read,
};

/** The weighted vote of several classifiers. */
export class VotingClassifier<L extends Label = Label> extends Classifier<L, ClassifierOptions> {
  constructor(options: VotingClassifierOptions) {
    const rules = { ...RULES, ...VOTE_RULES, estimators: estimatorsRule('classification') };
    super(
      {
        ...shared,
        name: 'VotingClassifier',
        rules,
        defaults: { ...COMMON_DEFAULTS, voting: 'hard' },
      },
      options,
    );
  }

  get estimators(): AnyClassifier<L>[] {
    return [...(this.fitted.predictor.estimators ?? [])] as AnyClassifier<L>[];
  }
}

/** The weighted mean of several regressors. */
export class VotingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  RegressorOptions
> {
  constructor(options: VotingOptions) {
    const rules = { ...RULES, estimators: estimatorsRule('regression') };
    super({ ...shared, name: 'VotingRegressor', rules, defaults: COMMON_DEFAULTS }, options);
  }

  get estimators(): AnyRegressor<Y>[] {
    return [...(this.fitted.predictor.estimators ?? [])] as AnyRegressor<Y>[];
  }
}
