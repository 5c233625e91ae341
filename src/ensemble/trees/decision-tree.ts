import type { WithDefaults } from '../../core/options.js';
import type { ClassTarget, NumericTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Algorithm, Train } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import type { Estimator } from '../estimator.js';
import type { Fitted } from '../fitted.js';
import { inside, LookupPredictor } from '../lookups/lookup-predictor.js';
import { CLASSIFIER_RULES } from '../options.js';
import type { OwnEstimator } from '../registry.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import {
  type DecisionTreeClassifierOptions,
  type DecisionTreeOptions,
  TREE_DEFAULTS,
  TREE_RULES,
} from './options.js';

type Resolved<Options extends DecisionTreeOptions> = WithDefaults<
  Options,
  keyof typeof TREE_DEFAULTS
>;

const train: Train<Resolved<DecisionTreeOptions>> = async (...args) =>
  (await import('./train.js')).train(...args);

const shared = { defaults: TREE_DEFAULTS, train, read: AdditivePredictor.read };

const classification: Algorithm<Resolved<DecisionTreeClassifierOptions>, ClassTarget> = {
  ...shared,
  name: 'DecisionTreeClassifier',
  rules: { ...TREE_RULES, ...CLASSIFIER_RULES },
};

const regression: Algorithm<Resolved<DecisionTreeOptions>, NumericTarget> = {
  ...shared,
  name: 'DecisionTreeRegressor',
  rules: TREE_RULES,
};

/**
 * A CART classification tree (Breiman et al., 1984). It splits by weighted Gini impurity, and a
 * leaf predicts the fraction of each class among its rows.
 *
 * @example
 * ```js
 * const tree = await new DecisionTreeClassifier({ maxDepth: 3 }).fit(x, y);
 * const predicted = await tree.predict([{ age: 55, job: 'pilot' }]);
 * const [root] = tree.tree(0);
 * ```
 */
export class DecisionTreeClassifier<L extends Label = Label> extends Classifier<
  L,
  Resolved<DecisionTreeClassifierOptions>
> {
  /** @param options Limits on the tree's size. By default it grows until its leaves are pure. */
  constructor(options: DecisionTreeClassifierOptions = {}) {
    super(classification, options);
  }
}

/**
 * A CART regression tree (Breiman et al., 1984). It splits by variance, and a leaf predicts the
 * mean target of its rows.
 *
 * @example
 * ```js
 * const salaries = rows.map(({ age }) => 1000 * age);
 * const tree = await new DecisionTreeRegressor({ maxDepth: 3 }).fit(rows, salaries);
 * const predicted = await tree.predict([{ age: 55, job: 'pilot' }]);
 * ```
 */
export class DecisionTreeRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<DecisionTreeOptions>
> {
  /** @param options Limits on the tree's size. By default it grows until its leaves are pure. */
  constructor(options: DecisionTreeOptions = {}) {
    super(regression, options);
  }
}

/**
 * Returns the options of a member that is a decision tree with no subclass or class weights, or
 * else undefined. An ensemble grows such members together in one engine, and keeps them as one
 * forest.
 */
export function decisionTreeOptions(
  estimator: Estimator,
): Resolved<DecisionTreeOptions> | undefined {
  const isTree =
    estimator.constructor === DecisionTreeClassifier ||
    estimator.constructor === DecisionTreeRegressor;
  if (!isTree) return undefined;
  const { options } = estimator as DecisionTreeClassifier;
  return options.classWeight ? undefined : options;
}

/**
 * Returns an ensemble's fitted members. A forest's trees are each wrapped in a clone of `template`.
 */
export function fittedMembers(fitted: Fitted, template: Estimator): Estimator[] {
  const { encoder, outputs } = fitted;
  const { inner, lookups, columns } = inside(fitted);
  if (inner.estimators) return [...inner.estimators];
  return inner.trees.map((tree) => {
    const own = AdditivePredictor.ofTree(tree, columns);
    // The trees may split on the ensemble's statistics, so each needs them too.
    const predictor = lookups.length > 0 ? new LookupPredictor(lookups, own) : own;
    return (template as OwnEstimator).clone().withFitted({ encoder, outputs, predictor });
  });
}
