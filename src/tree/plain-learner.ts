// A plain tree as the one learner sees it: the squared error at a score of 0, with vector leaves.
// On one-hot targets, its gain Σₖ Gₖ²/H is the fall in weighted Gini impurity.

import { sum } from '../core/math.js';
import { hashStream, sampleWithoutReplacement } from '../core/random.js';
import { type BinnedTable, binPlaces } from '../data/bins.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../data/targets.js';
import { oneHotObjective, squaredErrorObjective } from '../loss/squared-error.js';
import { assembleTree } from './assemble.js';
import type { Trainer, TrainingTask } from './contract.js';
import { type GrowthPolicy, growTrees } from './grower.js';
import type { GrowingNode } from './growing-node.js';
import type { ForestTask, TreeDraw, TreeRecipe } from './plain-tree.js';
import { createPurityTest } from './purity.js';
import type { Tree } from './tree.js';

/** Targets are within ±1, so a gain below this share of the node's weight may be rounding error. */
const DOUBTFUL_GAIN = 1e-9;

export function plainTask(
  table: BinnedTable,
  target: AnyTarget,
  recipe: TreeRecipe,
  weights?: Float32Array,
): TrainingTask {
  return {
    table,
    objective: isClassTarget(target)
      ? oneHotObjective(target)
      : squaredErrorObjective(target.columns, weights, 'shared'),
    weights: weights ?? new Float32Array(table.rows).fill(1),
    leafWidth: targetWidth(target),
    rules: { l2: 0, minSamplesLeaf: recipe.minSamplesLeaf, minHessian: 0, categorySmoothing: 0 },
    maxLeaves: recipe.maxLeaves,
    binPlaces: recipe.randomCuts ? binPlaces(table.features) : undefined,
  };
}

/** The weighted mean of a node's targets, in the objective's units. */
export function meanTarget({ sums }: GrowingNode): number[] {
  return sums.gradients.map((gradient) => 0 - gradient / sums.hessian);
}

function plainPolicy(
  { table }: TrainingTask,
  target: AnyTarget,
  recipe: TreeRecipe,
  draw: TreeDraw,
): GrowthPolicy {
  const isPure = createPurityTest(table, target, draw.weights);
  const policy: GrowthPolicy = {
    maxDepth: recipe.maxDepth,
    accepts: (node) => node.gain > DOUBTFUL_GAIN * node.sums.hessian || !isPure(node),
  };
  const { length } = table.features;
  if (recipe.featuresPerSplit >= length && draw.features.length === length && !recipe.randomCuts)
    return policy;

  const drawFeatures = ({ path }: GrowingNode, count: number): Uint8Array => {
    const random = hashStream(draw.seed ^ path);
    const features = new Uint8Array(length);
    for (const index of sampleWithoutReplacement(draw.features.length, count, random)) {
      features[draw.features[index]] = 1 + Math.floor(255 * random());
    }
    return features;
  };
  const count = Math.min(recipe.featuresPerSplit, draw.features.length);
  return {
    ...policy,
    features: (node) => drawFeatures(node, count),
    moreFeatures: (node) =>
      count < draw.features.length && !isPure(node)
        ? drawFeatures(node, draw.features.length)
        : undefined,
  };
}

/** Grows one tree on the trainer's present weights, which sum to `totalWeight` in the result. */
export async function growPlainTree(
  trainer: Trainer,
  task: TrainingTask,
  { target, recipe, signal }: Pick<ForestTask, 'target' | 'recipe' | 'signal'>,
  draw: TreeDraw,
  totalWeight?: number,
): Promise<{ root: GrowingNode; tree: Tree }> {
  const [root] = await growTrees(trainer, task, plainPolicy(task, target, recipe, draw), signal);
  const { baseline, scales } = task.objective;
  const unit = totalWeight ? totalWeight / root.sums.hessian : 1;
  const tree = assembleTree(root, task, {
    value(node) {
      const means = meanTarget(node);
      // Shares of classes are rounded one by one, and must still sum to 1.
      const total = isClassTarget(target) ? sum(means) || 1 : 1;
      return means.map((mean, k) => baseline[k] + (scales[k] * mean) / total);
    },
    gain: ({ gain }) => unit * gain * scales[0] * scales[0],
    leafWeight: ({ sums }) => unit * sums.hessian,
  });
  return { root, tree };
}

/** Grows a forest a tree at a time, on any engine's trainer. */
export async function* growForestWith(
  createTrainer: (task: TrainingTask) => Promise<Trainer>,
  forest: ForestTask,
): AsyncGenerator<Tree> {
  const task = plainTask(forest.table, forest.target, forest.recipe);
  const trainer = await createTrainer(task);
  try {
    for (let index = forest.first ?? 0; index < forest.trees; index++) {
      const draw = forest.draw(index);
      if (draw.weights) await trainer.setWeights(draw.weights);
      yield (await growPlainTree(trainer, task, forest, draw)).tree;
    }
  } finally {
    trainer.dispose();
  }
}
