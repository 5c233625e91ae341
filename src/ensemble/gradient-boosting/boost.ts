import { EnsembleError } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import type { BinnedTable } from '../../data/bins.js';
import type { Dataset } from '../../data/dataset.js';
import { typicalWeight } from '../../data/weights.js';
import { countCategories } from '../../format/forest.js';
import type { Objective } from '../../loss/loss.js';
import { assembleTree, weighLeaves } from '../../tree/assemble.js';
import type { SplitRules, TrainingTask } from '../../tree/contract.js';
import { type GrowthPolicy, growTrees } from '../../tree/grower.js';
import { type GrowingNode, leafParts } from '../../tree/growing-node.js';
import type { Forest, Tree } from '../../tree/tree.js';
import type { FitSession } from '../session.js';
import type { GradientBoostingOptions, Resolved } from './options.js';

/** Pulls rare categories to the middle of the order, so that they are not split off by chance. */
const CATEGORY_SMOOTHING = 10;
/** Scores are float32, and their squares are too. */
const MAX_STEP = 1e12;

type Options = Resolved<GradientBoostingOptions>;

function splitRules(
  { l2, minSamplesLeaf }: Options,
  data: Dataset<unknown>,
  { loss }: Objective,
): SplitRules {
  return {
    l2,
    minSamplesLeaf: minSamplesLeaf ?? clamp(Math.floor(data.rows / 20), 1, 20),
    minHessian: loss.minHessian * typicalWeight(data.weights),
    categorySmoothing: CATEGORY_SMOOTHING,
  };
}

/** Newton boosting: each round fits a tree per score column to the loss's first two derivatives. */
export function boost(
  data: Dataset<unknown>,
  objective: Objective,
  options: Options,
  session: FitSession,
): Promise<Forest> {
  const { nEstimators, learningRate, maxLeaves, maxDepth = Infinity, minGain, l2 } = options;
  const { scales } = objective;
  const rules = splitRules(options, data, objective);
  const policy: GrowthPolicy = {
    maxDepth,
    accepts: ({ gain, tree }) => gain > minGain / scales[tree] / scales[tree],
  };

  // F ← F + ν · −G/(H+λ)
  const step = ({ sums }: GrowingNode): number => {
    const value =
      (-learningRate * sums.gradients[0]) / Math.max(sums.hessian + l2, rules.minHessian);
    if (Math.abs(value) < MAX_STEP) return value;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Training diverged. Lower learningRate from ${learningRate}.`,
    );
  };

  const describe = (table: BinnedTable): TrainingTask => ({
    table,
    objective,
    weights: data.weights,
    leafWidth: 1,
    rules,
    maxLeaves,
  });
  const size = { columns: scales.length, leaves: Math.min(maxLeaves, 2 ** maxDepth) };
  return session.withTrainer(data, size, describe, async (trainer, task) => {
    const trees: Tree[] = [];
    for (let round = 1; round <= nEstimators; round++) {
      const roots = await growTrees(trainer, task, policy, session.signal);
      const leafWeight = await weighLeaves(trainer, task, roots);
      const parts = roots.flatMap(leafParts);
      await trainer.addToScores(
        parts.map(({ part, leaf }) => ({ node: part, values: [step(leaf)] })),
      );
      for (const root of roots) {
        const scale = scales[root.tree];
        // Adding 0 turns −0, which JSON would not keep, into 0.
        const value = (node: GrowingNode): number[] => [step(node) * scale + 0];
        trees.push(
          assembleTree(root, task, { value, gain: ({ gain }) => gain * scale * scale, leafWeight }),
        );
      }
      await session.report(round, nEstimators);
    }
    const categoryCounts = countCategories(data.encoder.features);
    return { trees, groups: scales.length, leafWidth: 1, categoryCounts };
  });
}
