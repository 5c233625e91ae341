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

/** The options of `VotingRegressor`, which `VotingClassifier` also takes. */
export interface VotingOptions extends CommonOptions {
  /** The estimators that vote. A clone of each is fitted on all the rows. */
  readonly estimators: readonly Estimator[];
  /** Each estimator's weight in the vote. Default: equal. */
  readonly weights?: readonly number[];
}

/** The options of `VotingClassifier`. */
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

/**
 * The weighted vote of several classifiers.
 *
 * @example
 * ```js
 * const estimators = [new RandomForestClassifier({ nEstimators: 20 }), new LogisticRegression()];
 * const vote = await new VotingClassifier({ estimators, voting: 'soft' }).fit(x, y);
 * await vote.predict([{ age: 55, job: 'pilot' }]); // [1]
 * ```
 */
export class VotingClassifier<L extends Label = Label> extends Classifier<L, ClassifierOptions> {
  /** @param options The estimators and their weights. */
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

  /** The fitted clones of option `estimators`, in the same order. */
  get estimators(): AnyClassifier<L>[] {
    return [...(this.fitted.predictor.estimators ?? [])] as AnyClassifier<L>[];
  }
}

/**
 * The weighted mean of several regressors.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const estimators = [new RandomForestRegressor({ nEstimators: 20 }), new Ridge()];
 * const mean = await new VotingRegressor({ estimators, weights: [2, 1] }).fit(x, ages);
 * const predicted = await mean.predict(x);
 * ```
 */
export class VotingRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  RegressorOptions
> {
  /** @param options The estimators and their weights. */
  constructor(options: VotingOptions) {
    const rules = { ...RULES, estimators: estimatorsRule('regression') };
    super({ ...shared, name: 'VotingRegressor', rules, defaults: COMMON_DEFAULTS }, options);
  }

  /** The fitted clones of option `estimators`, in the same order. */
  get estimators(): AnyRegressor<Y>[] {
    return [...(this.fitted.predictor.estimators ?? [])] as AnyRegressor<Y>[];
  }
}
