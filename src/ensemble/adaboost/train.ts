import { invalidData } from '../../core/errors.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../../data/targets.js';
import { plainTask } from '../../tree/plain-learner.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Trained } from '../algorithm.js';
import { Committee } from '../members/committee.js';
import type { FitSession } from '../session.js';
import { plainTreeOptions } from '../trees/decision-tree.js';
import { recipeOf } from '../trees/options.js';
import type { AdaBoostOptions, Resolved } from './index.js';
import { memberLearner, treeLearner } from './learners.js';
import { MedianPredictor } from './median-predictor.js';
import { adaBoost } from './rounds.js';

export async function train(
  data: Dataset<AnyTarget>,
  options: Resolved<AdaBoostOptions>,
  session: FitSession,
): Promise<Trained> {
  const { target, encoder } = data;
  const width = targetWidth(target);
  const hard = isClassTarget(target);
  if (!hard && width > 1)
    throw invalidData(`AdaBoostRegressor predicts one output, but y has ${width} columns.`);
  const settings = { ...options, classes: hard ? width : undefined };

  const tree = plainTreeOptions(options.estimator);
  if (!tree) {
    const { learned, ...summary } = await adaBoost(
      memberLearner(options.estimator, data, options.seed, session),
      settings,
      session,
    );
    return {
      summary,
      predictor: new Committee(
        learned,
        width,
        { hard, weights: summary.estimatorWeights },
        hard ? 'mean' : 'median',
      ),
    };
  }
  const recipe = recipeOf(tree, encoder.features.length);
  const { learned, ...summary } = await session.forMember(tree).withTrainer(
    data,
    { columns: 1, leaves: Math.min(recipe.maxLeaves, 2 ** recipe.maxDepth) },
    (table) => plainTask(table, target, recipe, data.weights),
    (trainer, task) =>
      adaBoost(
        treeLearner(trainer, task, data, recipe, options.seed, session.signal),
        settings,
        session,
      ),
  );
  const weights = summary.estimatorWeights;
  return {
    summary,
    predictor: hard
      ? AdditivePredictor.voting(learned, { hard, weights }, encoder.features)
      : new MedianPredictor(learned, weights, encoder.features),
  };
}
